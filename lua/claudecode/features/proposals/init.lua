---The binary's calls about reviews: a proposal arrives, is shown, and goes.
local buffers = require("claudecode.buffers")
local config = require("claudecode.config")
local gestures = require("claudecode.review.gestures")
local idle = require("claudecode.review.idle")
local layout = require("claudecode.review.layout")
local link = require("claudecode.link")
local registry = require("claudecode.review.registry")
local rescue = require("claudecode.review.rescue")
local say = require("claudecode.say")
local scratch = require("claudecode.review.scratch")
local settle = require("claudecode.review.settle")
local sync = require("claudecode.review.sync")

local M = { calls = {} }

---After the binary has gone, a Claude that still runs gets this long to write what was accepted.
local WRITE_GRACE_MS = 1000

link.on("down", function(crashed)
  if vim.v.exiting ~= vim.NIL then
    return rescue.save_unwritten()
  end
  for _, review in ipairs(registry.list()) do
    settle.withdraw(review, crashed and "server crashed" or "server stopped")
  end
  vim.defer_fn(rescue.report_unwritten, WRITE_GRACE_MS)
end)

---@param proposal claudecode.Proposal
---@return claudecode.Review
local function create(proposal)
  local review = proposal --[[@as claudecode.Review]]
  review.layout = proposal.heavy and "unified" or config.get().diff_opts.layout
  review.group = vim.api.nvim_create_augroup(("claudecode.review.%d"):format(review.id), {})
  review.undo, review.seen, review.waiting, review.tick, review.hunks_tick = {}, {}, {}, 0, 0
  for _, buf in ipairs(review.merged and buffers.of(review.path) or {}) do
    review.merged_from = require("claudecode.wire").buffer_text(buf)
  end

  ---@param suffix string
  ---@param buftype "acwrite"|"nofile"
  local function buffer(suffix, buftype)
    local buf = scratch.create(("%s (%s)"):format(review.tab_name, suffix), buftype)
    registry.defer(review, function()
      scratch.wipe(buf)
    end)
    return buf
  end
  local is_unified = review.layout == "unified"
  review.guard = buffer("write guard", "acwrite")
  review.old_buf = not is_unified and buffer("on disk", "nofile") or nil
  review.buf = buffer(is_unified and "unified diff" or review.is_new and "NEW FILE - proposed" or "proposed", "acwrite")
  review.name = vim.api.nvim_buf_get_name(review.buf)
  registry.add(review)
  return review
end

---@param review claudecode.Review
local function present(review)
  -- Typing in some other terminal is typing too.
  local in_other_terminal = vim.api.nvim_get_mode().mode == "t"
    and vim.api.nvim_get_current_buf() ~= require("claudecode.terminal").get_active_terminal_bufnr()
  review.unfocused = review.unfocused or review.waited or in_other_terminal

  -- Set first: autosave recipes look at these as soon as the buffer is entered.
  local variables = vim.b[review.buf]
  variables.claudecode_diff_tab_name, variables.claudecode_inline_diff = review.tab_name, not review.old_buf or nil
  -- Before diff mode, which would work out its folds once more for each.
  for _, buf in ipairs({ review.buf, review.old_buf }) do
    scratch.copy_filetype(buf, review.new_path)
  end
  local placed = layout.open(review)
  if review.old_win then
    variables.claudecode_diff_new_win, variables.claudecode_diff_target_win = review.win, review.old_win
  end
  sync.track(review)
  gestures.watch(review)
  require("claudecode.review.display").attach(review)

  local name = vim.fs.basename(review.path)
  if review.conflicts > 0 then
    say.warn("Conflict with your unsaved edits: resolve the markers, then :w.")
  elseif review.heavy and config.get().diff_opts.layout ~= "unified" then
    say.info("Shown unified, as diff mode would freeze: %s.", review.heavy)
  elseif review.unfocused then
    say.info("Review open%s: %s", placed.tab_number and " in a new tab" or "", name)
  end
  review.opened = true
  say.event(
    "ClaudeCodeDiffOpened",
    vim.tbl_extend("force", placed, {
      tab_name = review.tab_name,
      file_path = review.path,
      new_file_path = review.new_path,
      is_new_file = review.is_new,
      diff_window = review.win,
    })
  )
end

---Runs in a coroutine, which `resume` continues.
---@param review claudecode.Review
---@param resume fun()
local function prepare(review, resume)
  local function pause()
    vim.defer_fn(resume, 0)
    coroutine.yield()
  end
  scratch.fill(review.buf, review.text, pause)
  vim.bo[review.buf].modified = false
  if review.old_buf then
    scratch.fill(review.old_buf, review.old, pause)
    vim.bo[review.old_buf].modifiable = false
  end
  if buffers.user_is_busy() then
    -- Even afterwards it leaves the focus alone: a `:w` typed after <Esc> is meant for the user's file.
    review.unfocused = true
    idle.wait(resume, review)
    coroutine.yield()
  end
end

---Answers once the user is not typing, with whether they were: what they type belongs in the merge.
---@param params { path: string }
---@return fun(done: fun(waited: boolean))
function M.calls.idle(params)
  return function(done)
    -- The binary is comparing the texts meanwhile.
    pcall(vim.filetype.match, { filename = params.path })
    if not buffers.user_is_busy() then
      return done(false)
    end
    idle.wait(function()
      done(true)
    end)
  end
end

---Answers once the review is on screen, or gone.
---@param proposal claudecode.Proposal
---@return fun(done: fun(shows_words: boolean, problem?: string))
function M.calls.open(proposal)
  return function(done)
    local review = create(proposal)
    local thread, answered = coroutine.create(prepare), false
    ---@param problem? string
    local function answer(problem)
      if not answered then
        answered = true
        done(review.layout == "unified", problem)
      end
    end
    registry.defer(review, answer)
    local function resume()
      if review.settled or answered then
        return
      end
      local ok, problem = coroutine.resume(thread, review, resume)
      if ok and coroutine.status(thread) ~= "dead" then
        return
      elseif ok then
        ok, problem = pcall(present, review)
      end
      answer(not ok and ("Neovim could not show the proposal: %s"):format(problem) or nil)
      if not ok and not review.settled then
        settle.withdraw(review, "failed")
      end
    end
    -- After the tidying of a review that has just ended, so that this one finds the windows as they were.
    vim.schedule(resume)
  end
end

---@param params { id: integer, reason: string }
function M.calls.close(params)
  local review = registry.get(params.id)
  if review then
    settle.withdraw(review, params.reason)
  end
end

---@param params { id: integer, tick: integer, hunks: claudecode.Hunk[] }
function M.calls.hunks(params)
  local review = registry.get(params.id)
  if review then
    sync.receive(review, params.tick, params.hunks)
  end
end

---@param params { id: integer }
function M.calls.written(params)
  rescue.written(params.id)
end

---@param params { id: integer }
function M.calls.unwritten(params)
  rescue.report_unwritten(params.id)
end

return M

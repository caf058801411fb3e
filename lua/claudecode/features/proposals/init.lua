---The binary's calls about proposals. They open a proposal, update its hunks, and close it.
local buffers = require("claudecode.core.buffers")
local config = require("claudecode.config")
local deliberate = require("claudecode.core.buffers.deliberate")
local gestures = require("claudecode.features.proposals.gestures")
local idle = require("claudecode.features.proposals.idle")
local layout = require("claudecode.features.proposals.layout")
local link = require("claudecode.binary.link")
local messages = require("claudecode.util.messages")
local registry = require("claudecode.features.proposals.registry")
local rescue = require("claudecode.features.proposals.rescue")
local scratch = require("claudecode.core.buffers.scratch")
local settle = require("claudecode.features.proposals.settle")
local sync = require("claudecode.features.proposals.sync")
local user_events = require("claudecode.util.user_events")
local windows = require("claudecode.core.buffers.windows")

local M = { calls = {} }

---After the binary has gone, a Claude that still runs gets this long to write what was accepted.
local WRITE_GRACE_MS = 1000

link.on("down", function(crashed)
  if vim.v.exiting ~= vim.NIL then
    return rescue.save_unwritten()
  end
  for _, proposal in ipairs(registry.list()) do
    settle.withdraw(proposal, crashed and "server crashed" or "server stopped")
  end
  vim.defer_fn(rescue.report_unwritten, WRITE_GRACE_MS)
end)

---@param proposed claudecode.Proposed
---@return claudecode.Proposal
local function create(proposed)
  local proposal = proposed --[[@as claudecode.Proposal]]
  proposal.layout = proposed.heavy and "unified" or config.get().diff_opts.layout
  proposal.group = vim.api.nvim_create_augroup(("claudecode.proposals.%d"):format(proposal.id), {})
  proposal.undo, proposal.seen, proposal.waiting, proposal.tick, proposal.hunks_tick = {}, {}, {}, 0, 0
  for _, buf in ipairs(proposal.merged and buffers.of(proposal.path) or {}) do
    proposal.merged_from = require("claudecode.util.encoding").buffer_text(buf)
  end

  local is_unified = proposal.layout == "unified"
  local suffix = is_unified and "unified diff" or proposal.is_new and "NEW FILE - proposed" or "proposed"
  proposal.old_buf = not is_unified and scratch.create(proposal.tab_name .. " (on disk)", "nofile") or nil
  proposal.buf, proposal.guard = deliberate.create(("%s (%s)"):format(proposal.tab_name, suffix))
  for _, buf in ipairs({ proposal.guard, proposal.buf, proposal.old_buf }) do
    registry.defer(proposal, function()
      scratch.wipe(buf)
    end)
  end
  registry.add(proposal)
  return proposal
end

---@param proposal claudecode.Proposal
local function present(proposal)
  -- Typing in some other terminal is typing too.
  local in_other_terminal = vim.api.nvim_get_mode().mode == "t"
    and vim.api.nvim_get_current_buf() ~= require("claudecode.core.terminals").get_active_terminal_bufnr()
  proposal.unfocused = proposal.unfocused or proposal.waited or in_other_terminal

  -- Set first: autosave recipes look at these as soon as the buffer is entered.
  local variables = vim.b[proposal.buf]
  variables.claudecode_diff_tab_name, variables.claudecode_inline_diff = proposal.tab_name, not proposal.old_buf or nil
  -- Before diff mode, which would work out its folds once more for each.
  for _, buf in ipairs({ proposal.buf, proposal.old_buf }) do
    scratch.copy_filetype(buf, proposal.new_path)
  end
  local placed = layout.open(proposal)
  if proposal.old_win then
    variables.claudecode_diff_new_win, variables.claudecode_diff_target_win = proposal.win, proposal.old_win
  end
  sync.track(proposal)
  gestures.watch(proposal)
  require("claudecode.features.proposals.display").attach(proposal)

  local name = vim.fs.basename(proposal.path)
  if proposal.conflicts > 0 then
    messages.warn("Conflict with your unsaved edits: resolve the markers, then :w.")
  elseif proposal.heavy and config.get().diff_opts.layout ~= "unified" then
    messages.info("Shown unified, because diff mode would freeze: %s.", proposal.heavy)
  elseif proposal.unfocused then
    messages.info("Proposal open%s: %s", placed.tab_number and " in a new tab" or "", name)
  end
  proposal.opened = true
  user_events.fire(
    "ClaudeCodeDiffOpened",
    vim.tbl_extend("force", placed, {
      tab_name = proposal.tab_name,
      file_path = proposal.path,
      new_file_path = proposal.new_path,
      is_new_file = proposal.is_new,
      diff_window = proposal.win,
    })
  )
end

---Runs in a coroutine, which `resume` continues.
---@param proposal claudecode.Proposal
---@param resume fun()
local function prepare(proposal, resume)
  local function pause()
    vim.defer_fn(resume, 0)
    coroutine.yield()
  end
  scratch.fill(proposal.buf, proposal.text, pause)
  vim.bo[proposal.buf].modified = false
  if proposal.old_buf then
    scratch.fill(proposal.old_buf, proposal.old, pause)
    vim.bo[proposal.old_buf].modifiable = false
  end
  if windows.user_is_busy() then
    -- Even afterwards it leaves the focus alone: a `:w` typed after <Esc> is meant for the user's file.
    proposal.unfocused = true
    idle.wait(resume, proposal)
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
    if not windows.user_is_busy() then
      return done(false)
    end
    idle.wait(function()
      done(true)
    end)
  end
end

---Answers once the proposal is on screen, or gone.
---@param proposed claudecode.Proposed
---@return fun(done: fun(shows_words: boolean, problem?: string))
function M.calls.open(proposed)
  return function(done)
    local proposal = create(proposed)
    local thread, answered = coroutine.create(prepare), false
    ---@param problem? string
    local function answer(problem)
      if not answered then
        answered = true
        done(proposal.layout == "unified", problem)
      end
    end
    registry.defer(proposal, answer)
    local function resume()
      if proposal.settled or answered then
        return
      end
      local ok, problem = coroutine.resume(thread, proposal, resume)
      if ok and coroutine.status(thread) ~= "dead" then
        return
      elseif ok then
        ok, problem = pcall(present, proposal)
      end
      answer(not ok and ("Neovim could not show the proposal: %s"):format(problem) or nil)
      if not ok and not proposal.settled then
        settle.withdraw(proposal, "failed")
      end
    end
    -- After the tidying of a proposal that has just ended, so that this one finds the windows as they were.
    vim.schedule(resume)
  end
end

---@param params { id: integer, reason: string }
function M.calls.close(params)
  local proposal = registry.get(params.id)
  if proposal then
    settle.withdraw(proposal, params.reason)
  end
end

---@param params { id: integer, tick: integer, hunks: claudecode.ProposedHunk[] }
function M.calls.hunks(params)
  local proposal = registry.get(params.id)
  if proposal then
    sync.receive(proposal, params.tick, params.hunks)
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

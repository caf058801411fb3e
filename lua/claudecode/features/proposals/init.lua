---The binary's calls about proposals. They open a proposal, update its hunks, and close it.
local OldSide = require("claudecode.features.proposals.old_side")
local buffers = require("claudecode.core.buffers")
local config = require("claudecode.config")
local ending = require("claudecode.core.pending.ending")
local idle = require("claudecode.core.pending.idle")
local link = require("claudecode.binary.link")
local messages = require("claudecode.util.messages")
local opening = require("claudecode.core.pending.opening")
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
    return rescue.report_at_exit()
  end
  for _, proposal in ipairs(registry.list()) do
    ending.withdraw(proposal, crashed and "server crashed" or "server stopped")
  end
  vim.defer_fn(rescue.report_unwritten, WRITE_GRACE_MS)
end)

---@param numbers integer[] Four for each hunk.
---@return claudecode.ProposedHunk[]
local function hunks_from(numbers)
  local hunks = {}
  for at = 1, #numbers, 4 do
    hunks[#hunks + 1] =
      { old_start = numbers[at], old_count = numbers[at + 1], start = numbers[at + 2], count = numbers[at + 3] }
  end
  return hunks
end

---Reads the file in which a large text has come, and removes it.
---@param path string
---@return string
local function take_file(path)
  local file = assert(vim.uv.fs_open(path, "r", 0))
  local size = assert(vim.uv.fs_fstat(file)).size
  local text, problem = vim.uv.fs_read(file, size)
  vim.uv.fs_close(file)
  vim.uv.fs_unlink(path)
  assert(text and #text == size, problem or "Only a part of the proposal could be read. Try again.")
  return text
end

---@param proposed claudecode.proposals.ProposalView
---@param text string
---@return claudecode.Proposal
local function create(proposed, text)
  local proposal = proposed --[[@as claudecode.Proposal]]
  proposal.like = proposed.cell and proposed.cell.like
  proposal.text = text == "" and "\n" or text -- a buffer always has a line
  proposal.layout, proposal.hunks = config.get().diff_opts.layout, {}
  proposal.kind, proposal.unfocused = settle.kind, proposed.waited
  proposal.seen, proposal.waiting, proposal.tick, proposal.hunks_tick = {}, {}, 0, 0
  for _, buf in ipairs(proposal.merged and buffers.of(proposal.path) or {}) do
    proposal.merged_from = require("claudecode.util.encoding").buffer_text(buf)
  end
  return proposal
end

---@param proposal claudecode.Proposal
---@return string
local function name_of(proposal)
  local suffix = proposal.layout == "unified" and "unified diff" or proposal.is_new and "NEW FILE - proposed"
  return ("%s (%s)"):format(proposal.tab_name, suffix or "proposed")
end

---Waits for the hunks, which give the old side and may rule out diff mode.
---@param proposal claudecode.Proposal
---@param text string As it came.
---@param resume fun()
local function await_comparison(proposal, text, resume)
  if not proposal.comparison then
    proposal.on_compared = resume
    coroutine.yield()
  end
  local comparison = proposal.comparison --[[@as claudecode.proposals.Comparison]]
  proposal.hunks = hunks_from(comparison.hunk_numbers)
  proposal.old_side = OldSide.new(text, comparison.removed, proposal.hunks)
  if comparison.heavy and proposal.old_buf then
    scratch.wipe(proposal.old_buf)
    proposal.layout, proposal.old_buf = "unified", nil
    scratch.rename(proposal.buf, name_of(proposal))
  end
  proposal.old = proposal.old_buf and proposal.old_side:text()
  vim.b[proposal.buf].claudecode_inline_diff = proposal.layout == "unified" or nil
end

---@param proposal claudecode.Proposal
---@param placed claudecode.Placed
local function on_shown(proposal, placed)
  if proposal.old_win then
    local variables = vim.b[proposal.buf]
    variables.claudecode_diff_new_win, variables.claudecode_diff_target_win = proposal.win, proposal.old_win
  end
  sync.track(proposal)
  require("claudecode.features.proposals.display").attach(proposal)

  local name, heavy = vim.fs.basename(proposal.path), proposal.comparison.heavy
  if proposal.conflicts > 0 then
    messages.warn("Conflict%s: resolve the markers, then :w.", proposal.merged and " with your unsaved edits" or "")
  elseif heavy and config.get().diff_opts.layout ~= "unified" then
    messages.info("Shown unified, because diff mode would freeze: %s.", heavy)
  elseif proposal.unfocused then
    messages.info("Proposal open%s: %s", placed.tab_number and " in a new tab" or "", name)
  end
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

---Answers once the user is not typing, with whether they were: what they type belongs in the merge.
---@return fun(done: fun(waited: claudecode.answer.proposals.idle))
function M.calls.idle()
  return function(done)
    if not windows.user_is_busy() then
      return done(false)
    end
    idle.wait(function()
      done(true)
    end)
  end
end

---Answers once the proposal is on screen, or gone.
---@param proposed claudecode.call.proposals.open
---@return fun(done: fun(value: nil, problem?: string))
function M.calls.open(proposed)
  return function(done)
    local text = proposed.text or take_file(proposed.text_file)
    local proposal = create(proposed, text)
    opening.open(proposal, {
      name = name_of(proposal),
      old_name = proposal.layout ~= "unified" and proposal.tab_name .. " (on disk)" or nil,
      variables = { claudecode_diff_tab_name = proposal.tab_name },
      on_filled = function(resume)
        await_comparison(proposal, text, resume)
      end,
      on_shown = function(placed)
        on_shown(proposal, placed)
      end,
      done = function(problem)
        done(nil, problem)
      end,
    })
  end
end

---@param params claudecode.call.proposals.compared
function M.calls.compared(params)
  local proposal = registry.get(params.id)
  if proposal then
    proposal.comparison = params
    if proposal.on_compared then
      proposal.on_compared()
    end
  end
end

---@param params claudecode.call.proposals.close
function M.calls.close(params)
  local proposal = registry.get(params.id)
  if proposal then
    ending.withdraw(proposal, params.reason)
  end
end

---@param params claudecode.call.proposals.hunks
function M.calls.hunks(params)
  local proposal = registry.get(params.id)
  if proposal then
    sync.receive(proposal, params.tick, hunks_from(params.hunk_numbers))
  end
end

---@param params claudecode.call.proposals.written
function M.calls.written(params)
  rescue.written(params.id)
end

---@param params claudecode.call.proposals.unwritten
function M.calls.unwritten(params)
  rescue.report_unwritten(params.id)
end

return M

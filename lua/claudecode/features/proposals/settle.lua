---Ending a proposal, from either side.
local encoding = require("claudecode.util.encoding")
local idle = require("claudecode.features.proposals.idle")
local link = require("claudecode.binary.link")
local messages = require("claudecode.util.messages")
local paths = require("claudecode.util.paths")
local registry = require("claudecode.features.proposals.registry")
local rescue = require("claudecode.features.proposals.rescue")
local restore = require("claudecode.features.proposals.restore")
local scratch = require("claudecode.core.buffers.scratch")
local sync = require("claudecode.features.proposals.sync")
local user_events = require("claudecode.util.user_events")
local windows = require("claudecode.core.buffers.windows")

local M = {}

---@param proposal claudecode.Proposal
---@param reason string
local function tear_down(proposal, reason)
  if vim.fn.getcmdwintype() ~= "" then -- no window can close meanwhile
    vim.api.nvim_create_autocmd("CmdwinLeave", {
      once = true,
      callback = vim.schedule_wrap(function()
        tear_down(proposal, reason)
      end),
    })
    return
  end
  vim.api.nvim_del_augroup_by_id(proposal.group)
  for index = #proposal.undo, 1, -1 do
    local ok, problem = restore.keeping_cursors(proposal.undo[index])
    if not ok then
      messages.error("Could not tidy up after the proposal for %s: %s", paths.short(proposal.path), problem)
    end
  end
  if proposal.opened then
    user_events.fire(
      "ClaudeCodeDiffClosed",
      { tab_name = proposal.tab_name, file_path = proposal.path, reason = reason }
    )
  end
end

---Closing windows is put off: inside a write it would make `:wq` exit Neovim.
---@param proposal claudecode.Proposal
---@param reason string
---@param after? fun()
---@param is_unasked? boolean The user did not end it, and may be in the middle of a command in it.
local function finish(proposal, reason, after, is_unasked)
  proposal.settled = true
  proposal.had_focus = proposal.had_focus or registry.under_cursor() == proposal
  registry.remove(proposal)
  if not vim.api.nvim_buf_is_valid(proposal.buf) then -- deleted before it was shown
    return tear_down(proposal, reason)
  end
  local text = encoding.buffer_text(proposal.buf)
  local tick = vim.api.nvim_buf_get_changedtick(proposal.buf)
  vim.bo[proposal.buf].modified = false
  ---Keys may have reached the buffer since.
  ---@return boolean kept
  local function keep_late_edits()
    local loaded = vim.api.nvim_buf_is_loaded(proposal.buf) and vim.api.nvim_buf_get_changedtick(proposal.buf) ~= tick
    local late = loaded and encoding.buffer_text(proposal.buf) or text
    if late == text then
      return false
    end
    text = late
    M.keep(proposal, late)
    return true
  end
  vim.schedule(function()
    if not keep_late_edits() and after then
      after()
    end
    if is_unasked and vim.api.nvim_get_current_buf() == proposal.buf and windows.user_is_busy() then
      return idle.wait(function()
        keep_late_edits()
        proposal.had_focus = vim.api.nvim_get_current_buf() == proposal.buf or not restore.is_open(proposal.win)
        tear_down(proposal, reason)
      end)
    end
    tear_down(proposal, reason)
  end)
end

---@param proposal claudecode.Proposal
---@param text string
function M.keep(proposal, text)
  if proposal.kept and vim.api.nvim_buf_is_loaded(proposal.kept) then
    return scratch.fill(proposal.kept, text)
  end
  proposal.kept = rescue.keep(proposal.new_path, text)
  messages.warn("Closed. Your edited proposal is kept in :buffer %d", proposal.kept)
end

---@param proposal claudecode.Proposal
---@return string?
local function edited_text(proposal)
  return registry.is_edited(proposal) and encoding.buffer_text(proposal.buf) or nil
end

---The markers that src/lib/diff/merge.ts writes.
---@param proposal claudecode.Proposal
---@return integer?
local function marker_line(proposal)
  if proposal.conflicts == 0 then
    return nil
  end
  local lines, rulers = vim.api.nvim_buf_get_lines(proposal.buf, 0, -1, false), {}
  for row, line in ipairs(lines) do
    if line == "<<<<<<< your unsaved edits" or line == ">>>>>>> Claude" then
      return row
    end
    rulers[#rulers + 1] = line == "=======" and row or nil
  end
  -- The text may have lines of `=======` of its own, as Markdown does.
  local at_first = #vim.tbl_filter(function(line)
    return line == "======="
  end, (encoding.split_lines(proposal.text)))
  return #rulers > at_first - proposal.conflicts and rulers[1] or nil
end

---@param proposal claudecode.Proposal
function M.accept(proposal)
  if proposal.settled then
    return
  elseif proposal.waiting[1] then
    -- It queues behind the hunk commands that are still being worked out.
    proposal.accepting, vim.bo[proposal.buf].modified = true, false
    return sync.with_hunks(proposal, function()
      proposal.waiting, proposal.accepting, vim.bo[proposal.buf].modified = {}, false, true
      M.accept(proposal)
      if not proposal.settled and #vim.fn.win_findbuf(proposal.buf) == 0 then
        M.reject(proposal, "closed")
      end
    end)
  end
  local row = marker_line(proposal)
  if row then
    return messages.warn("Not accepted: resolve the conflict marker on line %d first.", row)
  end
  local text = encoding.buffer_text(proposal.buf)
  rescue.await_write({ id = proposal.id, path = proposal.new_path, text = text, merged_from = proposal.merged_from })
  link.notify("proposal_accepted", { id = proposal.id, amendment = sync.take_amendment(proposal) })
  finish(proposal, "accepted")
end

---Closing the window keeps an edited proposal. Denying or deleting it means to throw it away.
---@param proposal claudecode.Proposal
---@param how "denied"|"closed"
---@param reason? string For the model.
function M.reject(proposal, how, reason)
  if proposal.settled then
    return
  end
  local text = edited_text(proposal)
  link.notify("proposal_rejected", { id = proposal.id, reason = reason })
  finish(proposal, "rejected", text and function()
    local deleted = not vim.api.nvim_buf_is_loaded(proposal.buf) and not proposal.quitting
    if how == "denied" or deleted then
      rescue.discard(proposal.new_path, text)
    else
      M.keep(proposal, text)
    end
  end)
end

---Ends a proposal that the user has not settled, and that the binary has answered or lost.
---@param proposal claudecode.Proposal
---@param reason string
function M.withdraw(proposal, reason)
  local text = edited_text(proposal)
  finish(proposal, reason, text and function()
    M.keep(proposal, text)
  end, true)
end

return M

---Ending a review, from either side.
local buffers = require("claudecode.buffers")
local idle = require("claudecode.review.idle")
local link = require("claudecode.link")
local paths = require("claudecode.paths")
local registry = require("claudecode.review.registry")
local rescue = require("claudecode.review.rescue")
local restore = require("claudecode.review.restore")
local say = require("claudecode.say")
local scratch = require("claudecode.review.scratch")
local sync = require("claudecode.review.sync")
local wire = require("claudecode.wire")

local M = {}

---@param review claudecode.Review
---@param reason string
local function tear_down(review, reason)
  if vim.fn.getcmdwintype() ~= "" then -- no window can close meanwhile
    vim.api.nvim_create_autocmd("CmdwinLeave", {
      once = true,
      callback = vim.schedule_wrap(function()
        tear_down(review, reason)
      end),
    })
    return
  end
  vim.api.nvim_del_augroup_by_id(review.group)
  for index = #review.undo, 1, -1 do
    local ok, problem = restore.keeping_cursors(review.undo[index])
    if not ok then
      say.error("Could not tidy up after the review of %s: %s", paths.short(review.path), problem)
    end
  end
  if review.opened then
    say.event("ClaudeCodeDiffClosed", { tab_name = review.tab_name, file_path = review.path, reason = reason })
  end
end

---Closing windows is put off: inside a write it would make `:wq` exit Neovim.
---@param review claudecode.Review
---@param reason string
---@param after? fun()
---@param is_unasked? boolean The user did not end it, and may be in the middle of a command in it.
local function finish(review, reason, after, is_unasked)
  review.settled = true
  review.had_focus = review.had_focus or registry.under_cursor() == review
  registry.remove(review)
  if not vim.api.nvim_buf_is_valid(review.buf) then -- deleted before it was shown
    return tear_down(review, reason)
  end
  local text = wire.buffer_text(review.buf)
  local tick = vim.api.nvim_buf_get_changedtick(review.buf)
  vim.bo[review.buf].modified = false
  ---Keys may have reached the buffer since.
  ---@return boolean kept
  local function keep_late_edits()
    local loaded = vim.api.nvim_buf_is_loaded(review.buf) and vim.api.nvim_buf_get_changedtick(review.buf) ~= tick
    local late = loaded and wire.buffer_text(review.buf) or text
    if late == text then
      return false
    end
    text = late
    M.keep(review, late)
    return true
  end
  vim.schedule(function()
    if not keep_late_edits() and after then
      after()
    end
    if is_unasked and vim.api.nvim_get_current_buf() == review.buf and buffers.user_is_busy() then
      return idle.wait(function()
        keep_late_edits()
        review.had_focus = vim.api.nvim_get_current_buf() == review.buf or not restore.is_open(review.win)
        tear_down(review, reason)
      end)
    end
    tear_down(review, reason)
  end)
end

---@param review claudecode.Review
---@param text string
function M.keep(review, text)
  if review.kept and vim.api.nvim_buf_is_loaded(review.kept) then
    return scratch.fill(review.kept, text)
  end
  review.kept = rescue.keep(review.new_path, text)
  say.warn("Review ended. Your edited proposal is kept in :buffer %d", review.kept)
end

---@param review claudecode.Review
---@return string?
local function edited_text(review)
  return registry.is_edited(review) and wire.buffer_text(review.buf) or nil
end

---The markers that src/diff/merge.ts writes.
---@param review claudecode.Review
---@return integer?
local function marker_line(review)
  if review.conflicts == 0 then
    return nil
  end
  local lines, rulers = vim.api.nvim_buf_get_lines(review.buf, 0, -1, false), {}
  for row, line in ipairs(lines) do
    if line == "<<<<<<< your unsaved edits" or line == ">>>>>>> Claude" then
      return row
    end
    rulers[#rulers + 1] = line == "=======" and row or nil
  end
  -- The text may have lines of `=======` of its own, as Markdown does.
  local at_first = #vim.tbl_filter(function(line)
    return line == "======="
  end, (wire.lines(review.text)))
  return #rulers > at_first - review.conflicts and rulers[1] or nil
end

---@param review claudecode.Review
function M.accept(review)
  if review.settled then
    return
  elseif review.waiting[1] then
    -- It queues behind the hunk commands that are still being worked out.
    review.accepting, vim.bo[review.buf].modified = true, false
    return sync.with_hunks(review, function()
      review.waiting, review.accepting, vim.bo[review.buf].modified = {}, false, true
      M.accept(review)
      if not review.settled and #vim.fn.win_findbuf(review.buf) == 0 then
        M.reject(review, "closed")
      end
    end)
  end
  local row = marker_line(review)
  if row then
    return say.warn("Not accepted: resolve the conflict marker on line %d first.", row)
  end
  local text = wire.buffer_text(review.buf)
  rescue.await_write({ id = review.id, path = review.new_path, text = text, merged_from = review.merged_from })
  link.notify("review_accepted", { id = review.id, amendment = sync.take_amendment(review) })
  finish(review, "accepted")
end

---Closing the window keeps an edited proposal. Denying or deleting it means to throw it away.
---@param review claudecode.Review
---@param how "denied"|"closed"
---@param reason? string For the model.
function M.reject(review, how, reason)
  if review.settled then
    return
  end
  local text = edited_text(review)
  link.notify("review_rejected", { id = review.id, reason = reason })
  finish(review, "rejected", text and function()
    local deleted = not vim.api.nvim_buf_is_loaded(review.buf) and not review.quitting
    if how == "denied" or deleted then
      rescue.discard(review.new_path, text)
    else
      M.keep(review, text)
    end
  end)
end

---Ends a review that the user has not settled, and that the binary has answered or lost.
---@param review claudecode.Review
---@param reason string
function M.withdraw(review, reason)
  local text = edited_text(review)
  finish(review, reason, text and function()
    M.keep(review, text)
  end, true)
end

return M

local M = {}

---@param review claudecode.Review
function M.attach(review)
  local first = review.hunks[1]
  local row = math.min(first and first.start + 1 or 1, vim.api.nvim_buf_line_count(review.buf))
  vim.api.nvim_win_set_cursor(review.win, { row, 0 })
end

return M

---Finding hunks by line. A hunk has a 0-based `start` and a `count`; rows here are 1-based.
local M = {}

---@alias claudecode.Span { start: integer, count: integer }

---The row on which the cursor goes. For removed lines it is the one after them, where there is one.
---@param hunk claudecode.Span
---@param buf integer
---@return integer
function M.row(hunk, buf)
  return math.min(hunk.start + 1, vim.api.nvim_buf_line_count(buf))
end

---The index of the last hunk that starts on or before `row`, or 0.
---@param hunks claudecode.Span[]
---@param row integer
---@return integer
function M.at_or_before(hunks, row)
  local low, high = 0, #hunks
  while low < high do
    local middle = math.ceil((low + high) / 2)
    if hunks[middle].start < row then
      low = middle
    else
      high = middle - 1
    end
  end
  return low
end

---The hunks on these rows. Failing any, removed lines just below them count.
---@param hunks claudecode.Span[]
---@param first integer
---@param last integer
---@return any[] hunks
function M.within(hunks, first, last)
  local found, index = {}, math.max(M.at_or_before(hunks, first), 1)
  while hunks[index] and hunks[index].start < last do
    if hunks[index].start + math.max(hunks[index].count, 1) >= first then
      table.insert(found, hunks[index])
    end
    index = index + 1
  end
  local below = hunks[index]
  if below and below.count == 0 and below.start == last and (#found == 0 or last > first) then
    table.insert(found, below)
  end
  return found
end

---The nearest hunk after (1) or before (-1) the row.
---@generic T: claudecode.Span
---@param hunks T[]
---@param buf integer
---@param row integer
---@param direction 1|-1
---@return T?
function M.beyond(hunks, buf, row, direction)
  local index = M.at_or_before(hunks, row) + (direction > 0 and 1 or 0)
  while hunks[index] and (M.row(hunks[index], buf) - row) * direction <= 0 do
    index = index + direction
  end
  return hunks[index]
end

return M

---Shows comments under their lines, and marks those lines.
local M = {}

local SHOWN = vim.api.nvim_create_namespace("claudecode.comments")
local RANGES = vim.api.nvim_create_namespace("claudecode.comments.ranges")
local BAR = "│ "

local GROUPS = {
  draft = { "ClaudeCodeCommentDraft", "DiagnosticInfo" },
  sent = { "ClaudeCodeCommentSent", "DiagnosticHint" },
  changed = { "ClaudeCodeCommentChanged", "DiagnosticOk" },
  ["passed over"] = { "ClaudeCodeCommentPassedOver", "DiagnosticWarn" },
}
for _, group in pairs(GROUPS) do
  vim.api.nvim_set_hl(0, group[1], { link = group[2], default = true })
end

---By buffer, and then by comment: the mark on its lines.
---@type table<integer, table<string, integer?>?>
local ranges = {}

---@param comment claudecode.PlacedComment
---@return string
function M.status(comment)
  return comment.passed_over and "passed over" or comment.state
end

---@param buf integer
---@return integer columns The room for text in the narrowest of its windows.
local function room(buf)
  local columns = vim.o.columns
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    local info = vim.fn.getwininfo(win)[1]
    columns = math.min(columns, info.width - info.textoff)
  end
  return math.max(columns - vim.fn.strwidth(BAR), 10)
end

---Virtual lines do not wrap by themselves.
---@param text string
---@param columns integer
---@return string[]
local function wrapped(text, columns)
  local rows = {}
  for line in vim.gsplit(text, "\n", { plain = true }) do
    local row, used = "", 0
    for word in line:gsub("%c", " "):gmatch(" *[^ ]+") do
      local is_long = vim.fn.strwidth(word) > columns
      for _, piece in ipairs(is_long and vim.fn.split(word, [[\zs]]) or { word }) do
        if used + vim.fn.strwidth(piece) > columns then
          table.insert(rows, row)
          row, used, piece = "", 0, vim.trim(piece)
        end
        row, used = row .. piece, used + vim.fn.strwidth(piece)
      end
    end
    table.insert(rows, row)
  end
  return rows
end

---@param buf integer
function M.clear(buf)
  if ranges[buf] and vim.api.nvim_buf_is_valid(buf) then
    vim.api.nvim_buf_clear_namespace(buf, SHOWN, 0, -1)
    vim.api.nvim_buf_clear_namespace(buf, RANGES, 0, -1)
  end
  ranges[buf] = nil
end

---@param buf integer
---@param comment claudecode.PlacedComment
local function draw(buf, comment)
  local status = M.status(comment)
  local group = (GROUPS[status] or GROUPS.draft)[1]
  local extent = comment.is_gone and ", lines deleted"
    or (comment.last > comment.line and (", %d lines"):format(comment.last - comment.line + 1) or "")
  local rows = vim.tbl_map(function(text)
    return { { BAR .. text, group } }
  end, wrapped(("[%s%s] %s"):format(comment.is_sending and "sending" or status, extent, comment.text), room(buf)))
  local row = math.min(comment.last, vim.api.nvim_buf_line_count(buf)) - 1
  vim.api.nvim_buf_set_extmark(buf, SHOWN, row, 0, { virt_lines = rows, strict = false })
  if not comment.is_gone then
    local options = { end_row = comment.last, end_col = 0, invalidate = true, strict = false }
    ranges[buf][comment.id] = vim.api.nvim_buf_set_extmark(buf, RANGES, comment.line - 1, 0, options)
  end
end

---@param comments claudecode.PlacedComment[] All that are to show.
function M.show(comments)
  vim.tbl_map(M.clear, vim.tbl_keys(ranges))
  for _, comment in ipairs(comments) do
    if comment.buf then
      ranges[comment.buf] = ranges[comment.buf] or {}
      draw(comment.buf, comment)
    end
  end
end

---@param buf integer
---@return boolean
function M.has(buf)
  return ranges[buf] ~= nil
end

---@param id string
---@return integer? buf The buffer in which the comment shows.
function M.buffer_of(id)
  for buf, marks in pairs(ranges) do
    if marks and marks[id] and vim.api.nvim_buf_is_loaded(buf) then
      return buf
    end
  end
end

---@param buf integer
---@param id string
---@return claudecode.Range? range Where the edits since `show` have taken the comment's lines.
function M.range(buf, id)
  local mark = (ranges[buf] or {})[id]
  local found = mark and vim.api.nvim_buf_get_extmark_by_id(buf, RANGES, mark, { details = true }) or {}
  local details = found[3] --[[@as table?]]
  if details and not details.invalid then
    return { line = found[1] + 1, last = math.max(found[1] + 1, details.end_row + math.min(details.end_col, 1)) }
  end
end

return M

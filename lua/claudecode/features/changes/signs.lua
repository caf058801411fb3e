---The signs of Claude's hunks in a file's buffer, and the preview of a hunk's old lines.
local encoding = require("claudecode.util.encoding")
local locate = require("claudecode.core.hunks.locate")

local M = {}

local NAMESPACE = vim.api.nvim_create_namespace("claudecode.changes")
local PREVIEW = vim.api.nvim_create_namespace("claudecode.changes.preview")
---Below gitsigns' 6, so that its signs win a narrow column. The line number is coloured either way.
local PRIORITY = 5

---@class claudecode.Mark `Mark` in src/transport/nvim/contract/changes.ts.
---@field start integer
---@field count integer
---@field old string
---@field old_count integer
---@field conflicted boolean

---By buffer. A mark's index is the id of its extmark.
---@type table<integer, claudecode.Mark[]>
local marks = {}
---By buffer: what is to be done once its marks have come.
---@type table<integer, fun()>
local waiting = {}

---@param buf integer
local function close_preview(buf)
  if #vim.api.nvim_buf_get_extmarks(buf, PREVIEW, 0, -1, {}) == 0 then
    return
  end
  vim.api.nvim_buf_clear_namespace(buf, PREVIEW, 0, -1)
  -- A window that still counts the virtual lines at its top is drawn with as many of the file's rows missing.
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    vim.api.nvim_win_call(win, function()
      vim.fn.winrestview({ topfill = 0 })
    end)
  end
end

---@param buf integer
function M.clear(buf)
  if marks[buf] and vim.api.nvim_buf_is_valid(buf) then
    vim.api.nvim_buf_clear_namespace(buf, NAMESPACE, 0, -1)
    close_preview(buf)
  end
  marks[buf], waiting[buf] = nil, nil
end

function M.clear_all()
  vim.tbl_map(M.clear, vim.tbl_keys(marks))
end

---@param buf integer
---@param list claudecode.Mark[]
function M.set(buf, list)
  vim.api.nvim_buf_clear_namespace(buf, NAMESPACE, 0, -1)
  if #list ~= #(marks[buf] or {}) then
    close_preview(buf)
  end
  marks[buf] = list
  for id, mark in ipairs(list) do
    local group = mark.count == 0 and "ClaudeCodeInlineDiffDeleteSign"
      or mark.old_count == 0 and "ClaudeCodeInlineDiffAddSign"
      or "ClaudeCodeChangeSign"
    local row = locate.row(mark, buf) - 1
    vim.api.nvim_buf_set_extmark(buf, NAMESPACE, row, 0, {
      id = id,
      end_row = math.min(row + math.max(mark.count, 1), vim.api.nvim_buf_line_count(buf)) - 1,
      sign_text = mark.count == 0 and "✻‾" or "✻",
      sign_hl_group = group,
      number_hl_group = group,
      priority = PRIORITY,
    })
  end
  local action = waiting[buf]
  waiting[buf] = nil
  if action then
    action()
  end
end

---@param buf integer
---@param action fun()
function M.when_set(buf, action)
  waiting[buf] = action
end

---The buffer's hunks where typing has moved them by now. Nil until the binary has sent them.
---@param buf integer
---@return claudecode.Mark[]?
function M.hunks(buf)
  return marks[buf]
    and vim.tbl_map(function(extmark)
      local mark, row = marks[buf][extmark[1]], extmark[2]
      local count = mark.count > 0 and math.max((extmark[4].end_row or row) - row, 0) + 1 or 0
      local is_past_end = mark.start > row and row == vim.api.nvim_buf_line_count(buf) - 1 and count == 0
      return vim.tbl_extend("force", mark, { start = is_past_end and row + 1 or row, count = count })
    end, vim.api.nvim_buf_get_extmarks(buf, NAMESPACE, 0, -1, { details = true }))
end

---Shows a hunk's old lines above it in the current window, until the cursor leaves the hunk.
---@param mark claudecode.Mark
function M.preview(mark)
  local removed = require("claudecode.core.hunks.removed")
  local buf, lines = vim.api.nvim_get_current_buf(), encoding.split_lines(mark.old)
  close_preview(buf)
  local rows, is_cut = removed.rows({ lines = lines, skipped = 0, total = #lines }, vim.api.nvim_get_current_win(), "")
  if is_cut then
    return removed.float(lines, vim.bo.filetype)
  end
  removed.place(buf, PREVIEW, mark.start, rows)
  if vim.fn.line("w0") > mark.start and vim.fn.line(".") == mark.start + 1 then
    vim.fn.winrestview({ topline = mark.start + 1, topfill = #rows })
  end
  vim.api.nvim_create_autocmd({ "CursorMoved", "BufLeave" }, {
    group = vim.api.nvim_create_augroup("claudecode.changes.preview", {}),
    buffer = buf,
    callback = function(event)
      if event.event == "BufLeave" or #locate.within({ mark }, vim.fn.line("."), vim.fn.line(".")) == 0 then
        close_preview(buf)
        vim.api.nvim_del_augroup_by_id(event.group)
      end
    end,
  })
end

return M

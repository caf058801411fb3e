---Edits a buffer in place. Unlike a reload, that keeps its marks, its folds and the user's selection.
local encoding = require("claudecode.util.encoding")
local silent = require("claudecode.core.buffers.silent")

local M = {}

---Each line that is rewritten in place is a change of its own to every listener, such as a language server.
local MAX_IN_PLACE = 1000

---Makes Neovim take the file's new timestamp, by a write that writes nothing.
---Inside an autocommand the handler would not fire, and the write would be real.
---@param buf integer
function M.refresh_timestamp(buf)
  local handler = vim.api.nvim_create_autocmd("BufWriteCmd", {
    buffer = buf,
    callback = function()
      vim.bo[buf].modified = false
    end,
  })
  local ignored = vim.o.eventignore
  vim.o.eventignore = "" -- with BufWriteCmd ignored, this would be a real write
  local ok, problem = pcall(vim.cmd --[[@as function]], "silent lockmarks write!")
  vim.o.eventignore = ignored
  vim.api.nvim_del_autocmd(handler)
  silent.count(buf)
  assert(ok, problem)
end

---Replaces lines as one undo step. Marks on replaced lines stay, where Neovim would delete them.
---@param buf integer
---@param edits { start: integer, count: integer, text: string }[]
function M.apply(buf, edits)
  local function marks()
    return vim.list_extend(
      vim.fn.getmarklist(buf),
      vim.tbl_filter(function(mark)
        return mark.pos[1] == buf
      end, vim.fn.getmarklist())
    )
  end
  local before = marks()
  vim.cmd("let &l:undolevels = &l:undolevels")
  local allowance = MAX_IN_PLACE
  for index = #edits, 1, -1 do
    local edit = edits[index]
    local lines = encoding.split_lines(edit.text)
    local paired = math.min(edit.count, #lines)
    paired = paired <= allowance and paired or 0
    allowance = allowance - paired
    if paired < math.max(edit.count, #lines) then
      vim.api.nvim_buf_set_lines(
        buf,
        edit.start + paired,
        edit.start + edit.count,
        true,
        vim.list_slice(lines, paired + 1)
      )
    end
    -- A line that is replaced whole drops out of the fold which it begins or ends.
    for offset = 1, paired do
      vim.fn.setbufline(buf, edit.start + offset, (lines[offset]:gsub("%z", "\n")))
    end
  end
  vim.cmd("let &l:undolevels = &l:undolevels")
  for _, mark in ipairs(before) do
    local name, line, shift = mark.mark:match("^'(%a)$"), mark.pos[2], 0
    for _, edit in ipairs(name and edits or {}) do
      local added = select(2, edit.text:gsub("\n", ""))
      if line > edit.start and line <= edit.start + edit.count then
        local row = edit.start + shift + math.max(1, math.min(line - edit.start, added))
        vim.api.nvim_buf_set_mark(buf, name, math.min(row, vim.api.nvim_buf_line_count(buf)), mark.pos[3] - 1, {})
      end
      shift = shift + added - edit.count
    end
  end
end

---Neovim moves the cursor with its line, but not the other end of a selection.
---@param buf integer
---@param anchor integer[] `getpos("v")` before the edits.
---@param edits { start: integer, count: integer, text: string }[]
function M.move_selection(buf, anchor, edits)
  local mode = vim.fn.mode()
  if buf ~= vim.api.nvim_get_current_buf() or not mode:find("^[vV\22sS\19]") then
    return
  end
  local row = anchor[2]
  for _, edit in ipairs(edits) do
    local added = select(2, edit.text:gsub("\n", ""))
    if anchor[2] > edit.start + edit.count then
      row = row + added - edit.count
    elseif anchor[2] > edit.start then
      row = row - math.max(anchor[2] - edit.start - math.max(added, 1), 0)
    end
  end
  if row ~= vim.fn.line("v") then
    local view = vim.fn.winsaveview()
    local swap = mode:find("^[sS\19]") and "normal! \7o\7" or "normal! o"
    vim.cmd(swap)
    vim.fn.cursor(row, anchor[3], anchor[4])
    vim.cmd(swap)
    vim.fn.winrestview(view)
  end
end

return M

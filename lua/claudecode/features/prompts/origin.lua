---The place that a prompt is about: the buffer, cursor and lines that the user had when they asked.
local buffers = require("claudecode.core.buffers")

local M = {}

local NAMESPACE = vim.api.nvim_create_namespace("claudecode.prompts.origin")

---@class claudecode.Excerpt
---@field first integer 1-based.
---@field last integer
---@field text? string Where only a part of those lines is meant: that part.

---@class claudecode.Origin
---@field buf integer
---@field line integer
---@field column integer 0-based.
---@field range? claudecode.Excerpt What the command or the operator was given.

---@param buf integer
---@param kind string `v`, `V` or CTRL-V.
---@param from integer[] As from `getpos()`.
---@param to integer[]
---@param exclusive? boolean By default, as 'selection' says.
---@return claudecode.Excerpt
local function span_of(buf, kind, from, to, exclusive)
  local span = { first = math.min(from[2], to[2]), last = math.max(from[2], to[2]) }
  if kind ~= "V" then
    from[1], to[1] = buf, buf
    -- It fails for a mark whose line has become shorter. The whole lines stand in for it then.
    local ok, lines = pcall(vim.fn.getregion, from, to, { type = kind, exclusive = exclusive })
    span.text = ok and table.concat(lines, "\n") or nil
  end
  return span
end

---What is selected in the buffer, or else what was selected last.
---@param buf integer
---@return claudecode.Excerpt?
function M.selection(buf)
  if buf == vim.api.nvim_get_current_buf() and vim.fn.mode():find("^[vV\22]") then
    return span_of(buf, vim.fn.mode(), vim.fn.getpos("v"), vim.fn.getpos("."))
  end
  return vim.api.nvim_buf_call(buf, function()
    local from, to, kind = vim.fn.getpos("'<"), vim.fn.getpos("'>"), vim.fn.visualmode()
    return from[2] > 0 and to[2] <= vim.fn.line("$") and span_of(buf, kind ~= "" and kind or "V", from, to) or nil
  end)
end

---From a terminal, a list or a prompt, the file that the user came from counts.
---@return integer
local function meant_window()
  local current = vim.api.nvim_get_current_win()
  if not (vim.bo.buftype == "terminal" or vim.bo.buftype == "quickfix" or vim.b.claudecode_prompt) then
    return current
  end
  local wins = vim.list_extend({ vim.fn.win_getid(vim.fn.winnr("#")) }, vim.api.nvim_tabpage_list_wins(0))
  return vim.iter(wins):find(function(win)
    return win ~= 0 and buffers.is_file(vim.api.nvim_win_get_buf(win))
  end) or current
end

---@param range? claudecode.Excerpt In the current buffer.
---@return claudecode.Origin
function M.here(range)
  local win = range and 0 or meant_window()
  local line, column = unpack(vim.api.nvim_win_get_cursor(win))
  if range and (line < range.first or line > range.last) then
    line, column = range.first, 0
  end
  return { buf = vim.api.nvim_win_get_buf(win), line = line, column = column, range = range }
end

---@param call table A command's.
---@return claudecode.Origin
function M.of_command(call)
  if call.range == 0 then
    return M.here()
  end
  local selected = M.selection(vim.api.nvim_get_current_buf())
  local is_selected = selected and call.range == 2 and selected.first == call.line1 and selected.last == call.line2
  return M.here(is_selected and selected or { first = math.max(call.line1, 1), last = math.max(call.line2, 1) })
end

---@param motion "line"|"char"|"block" What 'operatorfunc' is given.
---@return claudecode.Excerpt
function M.span_of_operator(motion)
  local kind = ({ line = "V", char = "v", block = "\22" })[motion]
  return span_of(vim.api.nvim_get_current_buf(), kind, vim.fn.getpos("'["), vim.fn.getpos("']"), false)
end

---Keeps an origin on its lines while the buffer is edited.
---@param origin claudecode.Origin
---@return fun(): claudecode.Origin? locate Gives nothing once the buffer is unloaded.
---@return fun() stop
function M.track(origin)
  local buf, range = origin.buf, origin.range
  local function mark(line)
    return vim.api.nvim_buf_set_extmark(buf, NAMESPACE, line - 1, 0, { strict = false })
  end
  local marks = { mark(origin.line), range and mark(range.first), range and mark(range.last) }
  local function lines_of(span)
    return span and span.text and vim.api.nvim_buf_get_lines(buf, span.first - 1, span.last, false)
  end
  local lines = lines_of(range)
  local function locate()
    if not vim.api.nvim_buf_is_loaded(buf) then
      return nil
    end
    local rows = vim.tbl_map(function(id)
      local row = vim.api.nvim_buf_get_extmark_by_id(buf, NAMESPACE, id, {})[1]
      return math.min(row and row + 1 or origin.line, vim.api.nvim_buf_line_count(buf))
    end, marks)
    local now = range and { first = rows[2], last = math.max(rows[2], rows[3]), text = range.text }
    if now and not vim.deep_equal(lines_of(now), lines) then
      now.text = nil
    end
    return { buf = buf, line = rows[1], column = origin.column, range = now }
  end
  local function stop()
    for _, id in ipairs(vim.api.nvim_buf_is_valid(buf) and marks or {}) do
      vim.api.nvim_buf_del_extmark(buf, NAMESPACE, id)
    end
  end
  return locate, stop
end

return M

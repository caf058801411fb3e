---The side-by-side view: the old lines in a window of their own, as a diff against the file.
local tab = require("claudecode.features.changes.panel.tab")

local M = {}

---In a narrower window, two columns would be too thin to read, so the old lines go above.
local MIN_WIDTH = 70

---@class claudecode.PanelSides
---@field win integer
---@field buf integer
---@field file_win integer
---@field file_buf integer
---@field tick integer
---@field hunks claudecode.panel.PanelHunk[]

---The buffer's lines, with the old ones in the place of each hunk.
---@param buf integer
---@param hunks claudecode.panel.PanelHunk[]
---@return string[]
local function old_lines(buf, hunks)
  local now, lines, at = vim.api.nvim_buf_get_lines(buf, 0, -1, false), {}, 0
  for _, hunk in ipairs(hunks) do
    vim.list_extend(lines, now, at + 1, hunk.start)
    vim.list_extend(lines, (require("claudecode.util.encoding").split_lines(hunk.old)))
    at = math.max(at, hunk.start + hunk.count)
  end
  return vim.list_extend(lines, now, at + 1)
end

---@param file_win integer
---@param hunks claudecode.panel.PanelHunk[] All that are in the window's buffer.
---@param label string
---@return claudecode.PanelSides?
function M.open(file_win, hunks, label)
  local file_buf = vim.api.nvim_win_get_buf(file_win)
  local buf = tab.scratch("before/" .. label, old_lines(file_buf, hunks))
  vim.b[buf].claudecode_path = vim.b[file_buf].claudecode_path or vim.api.nvim_buf_get_name(file_buf)
  local origin = vim.tbl_get(hunks, 1, "origin")
  if origin then
    require("claudecode.core.gate.sources").declare(buf, function()
      return origin
    end)
  end
  local split = vim.api.nvim_win_get_width(file_win) >= MIN_WIDTH and "left" or "above"
  local has_room, win = pcall(vim.api.nvim_open_win, buf, false, { split = split, win = file_win })
  if not has_room then
    return vim.api.nvim_buf_delete(buf, { force = true })
  end
  vim.bo[buf].tabstop = vim.bo[file_buf].tabstop
  M.colour(buf, vim.bo[file_buf].filetype)
  for _, side in ipairs({ win, file_win }) do
    vim.fn.win_execute(side, "diffthis")
  end
  vim.wo[win][0].winhighlight = "DiffAdd:ClaudeCodeInlineDiffDelete,DiffChange:ClaudeCodeInlineDiffDelete,"
    .. "DiffText:ClaudeCodeInlineDiffDeleteWord,DiffDelete:NonText"
  local tick = vim.api.nvim_buf_get_changedtick(file_buf)
  return { win = win, buf = buf, file_win = file_win, file_buf = file_buf, tick = tick, hunks = hunks }
end

---Highlights a scratch buffer as that filetype. Setting 'filetype' would start a language server on it.
---@param buf integer
---@param filetype string
function M.colour(buf, filetype)
  if
    filetype ~= "" and not pcall(vim.treesitter.start, buf, vim.treesitter.language.get_lang(filetype) or filetype)
  then
    vim.bo[buf].syntax = filetype
  end
end

---How many columns the hunk's widest old line takes, and how many the window has for text.
---@param hunk claudecode.panel.PanelHunk
---@param win integer
---@return integer needed, integer room
function M.widths(hunk, win)
  local needed, info = 0, vim.fn.getwininfo(win)[1]
  local tab_as_spaces = (" "):rep(vim.bo[info.bufnr].tabstop)
  for line in hunk.old:gmatch("[^\n]+") do
    needed = math.max(needed, vim.api.nvim_strwidth((line:gsub("\t", tab_as_spaces))))
  end
  return needed, info.width - info.textoff
end

---@param sides claudecode.PanelSides
---@param hunk claudecode.panel.PanelHunk
---@return integer row Where the hunk begins on the old side, 0-based.
function M.old_start(sides, hunk)
  local start = hunk.start
  for _, other in ipairs(sides.hunks) do
    start = start + (other.start < hunk.start and other.removed - other.count or 0)
  end
  return start
end

---Puts the hunk at the top of both windows. Wrapping puts the sides out of step, so it is on only where it is needed.
---@param sides claudecode.PanelSides
---@param hunk claudecode.panel.PanelHunk
function M.reveal(sides, hunk)
  local start, needed, room = M.old_start(sides, hunk), M.widths(hunk, sides.win)
  vim.wo[sides.win][0].wrap = needed > room
  -- Each window goes to the line before the hunk, which both have, and 'scrollbind' takes the other along. At a file's
  -- start there is no such line, and the shorter side would scroll the hunk away, so the longer one goes last.
  local old, new = { sides.win, start }, { sides.file_win, hunk.start }
  for _, side in ipairs(hunk.removed > hunk.count and { new, old } or { old, new }) do
    local win, row = side[1], side[2]
    vim.api.nvim_win_call(win, function()
      local last = vim.fn.line("$")
      local view = { topline = math.min(math.max(row - 1, 1), last), lnum = math.min(row + 1, last) }
      vim.fn.winrestview(vim.tbl_extend("force", view, { col = 0, leftcol = 0, topfill = 0 }))
      vim.cmd("normal! zv")
    end)
  end
end

---How many filler rows the current window meets at its top as it scrolls by one row.
---@param direction 1|-1
---@return integer
local function filler_ahead(direction)
  local view = vim.fn.winsaveview()
  local is_last = view.topline == vim.fn.line("$")
  local above = (direction < 0 or view.topfill > 0) and vim.fn.diff_filler(view.topline) or 0
  return above + ((direction > 0 or is_last) and vim.fn.diff_filler(view.topline + 1) or 0)
end

---Whether the current window shows all down to its buffer's end.
---@return boolean
local function shows_end()
  local view, height = vim.fn.winsaveview(), vim.fn.winheight(0)
  local top = view.topline - 1
  local hidden = vim.api.nvim_win_text_height(0, { start_row = top, end_row = top }).fill - view.topfill
  return vim.fn.line("w$") == vim.fn.line("$")
    and vim.api.nvim_win_text_height(0, { start_row = top }).all - hidden <= height
end

---Scrolls by half a window. Neovim jumps over filler that is taller than the window, and takes the other side along, so
---each row is scrolled in the side that has text there. It would also jump to a cursor, or its context, past the filler.
---@param sides claudecode.PanelSides
---@param direction 1|-1
function M.scroll(sides, direction)
  local function filler()
    return filler_ahead(direction)
  end
  local function step()
    if direction < 0 or not shows_end() then
      local scrolloff = vim.api.nvim_get_option_value("scrolloff", { scope = "local" })
      vim.wo[0][0].scrolloff = 0
      vim.fn.winrestview({ lnum = vim.fn.winsaveview().topline })
      vim.cmd("silent! normal! " .. vim.keycode(direction > 0 and "<C-e>" or "<C-y>"))
      vim.wo[0][0].scrolloff = scrolloff
    end
  end
  for _ = 1, vim.wo[sides.win].scroll do
    local is_old = vim.api.nvim_win_call(sides.win, filler) < vim.api.nvim_win_call(sides.file_win, filler)
    vim.api.nvim_win_call(is_old and sides.win or sides.file_win, step)
  end
end

---A buffer remembers the options of the last window that showed it, so call this before the file leaves its window.
---@param sides claudecode.PanelSides
function M.end_diff(sides)
  if not (vim.api.nvim_win_is_valid(sides.file_win) and vim.wo[sides.file_win].diff) then
    return
  end
  vim.api.nvim_win_call(sides.file_win, function()
    local view = vim.fn.winsaveview()
    -- A window that was scrolled into the filler below its last line goes on hiding each line that has virtual lines
    -- above it, in any buffer. Only a scroll of the other side ends that.
    if vim.fn.winbufnr(sides.win) == sides.buf then
      vim.fn.win_execute(sides.win, "keepjumps normal! Gztgg")
    end
    vim.cmd.diffoff()
    vim.fn.winrestview(vim.tbl_extend("force", view, { topfill = 0 }))
  end)
end

---@param sides claudecode.PanelSides
function M.close(sides)
  M.end_diff(sides)
  if vim.api.nvim_win_is_valid(sides.win) and vim.api.nvim_win_get_buf(sides.win) == sides.buf then
    pcall(vim.api.nvim_win_close, sides.win, true)
  end
end

return M

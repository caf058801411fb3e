---Draws a hunk in the buffer that has its new lines, for proposals and changes alike, and scrolls it into view.
local locate = require("claudecode.core.hunks.locate")
local removed = require("claudecode.core.hunks.removed")

local M = {}

local api = vim.api

local HINT = ":ClaudeCodeHunkPreview opens them."
---A hunk with more new lines than this is marked by line alone.
M.MAX_COMPARED_LINES = 500

---@param buf integer
---@param hunk claudecode.Hunk
---@return claudecode.Word[] old_words
---@return claudecode.Word[] words
function M.words_of(buf, hunk)
  if hunk.words or hunk.count > M.MAX_COMPARED_LINES then
    return hunk.old_words or {}, hunk.words or {}
  end
  local new = api.nvim_buf_get_lines(buf, hunk.start, hunk.start + hunk.count, false)
  return require("claudecode.core.hunks.words").between(hunk.old or {}, new)
end

---@class claudecode.HunkPart
---@field skipped? integer How many old lines come before `hunk.old`.
---@field hint? string How to see those that are cut.
---@field heading? [string, string][][] Rows above the old lines. In a mark of their own, they would have no sure order.

---Highlights the added lines and the changed words, and puts the old lines above them, cut to fit `win`.
---@param buf integer
---@param namespace integer
---@param hunk claudecode.Hunk
---@param win integer
---@param part? claudecode.HunkPart
---@return boolean whole Whether all of the old lines can be read.
---@return integer rows The screen rows that they take.
---@return boolean more_follow
function M.hunk(buf, namespace, hunk, win, part)
  local old_words, words = M.words_of(buf, hunk)
  local old, skipped = hunk.old or {}, part and part.skipped or 0
  local rows, more_follow, whole = {}, false, true
  if #old > 0 then
    local block = { lines = old, skipped = skipped, total = hunk.old_count or #old, words = old_words }
    rows, more_follow, whole = removed.rows(block, win, part and part.hint or HINT)
  end
  local all = vim.list_extend({ unpack(part and part.heading or {}) }, rows)
  if #all > 0 then
    removed.place(buf, namespace, hunk.start, all)
  end
  if hunk.count > 0 then
    api.nvim_buf_set_extmark(buf, namespace, hunk.start, 0, {
      end_row = hunk.start + hunk.count,
      hl_group = "ClaudeCodeInlineDiffAdd",
      hl_eol = true,
      priority = 150,
      strict = false,
    })
  end
  for _, word in ipairs(words) do
    local options = { end_col = word[3], hl_group = "ClaudeCodeInlineDiffAddWord", priority = 151, strict = false }
    api.nvim_buf_set_extmark(buf, namespace, hunk.start + word[1], word[2], options)
  end
  return whole, #rows, more_follow
end

---Removes what was drawn in a namespace.
---@param buf integer
---@param namespace integer
function M.clear(buf, namespace)
  api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  M.trim_top(buf)
end

---A window that still counts virtual lines that have gone from its top is drawn with as many of the file's rows missing.
---@param buf integer
function M.trim_top(buf)
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    api.nvim_win_call(win, function()
      local view = vim.fn.winsaveview()
      local fill = api.nvim_win_text_height(0, { start_row = view.topline - 1, end_row = view.topline - 1 }).fill
      if view.topfill > fill then
        vim.fn.winrestview({ topfill = fill })
      end
    end)
  end
end

---The screen rows of these lines in the current window, with the virtual lines above each.
---@param first integer
---@param last? integer Without it, to the buffer's end, and the virtual lines below that.
---@return { all: integer, fill: integer }
local function height(first, last)
  return api.nvim_win_text_height(0, { start_row = first - 1, end_row = last and last - 1 })
end

---Whether the current window shows these lines with their virtual lines.
---@param first integer
---@param last? integer
---@return boolean
local function shows(first, last)
  local top = vim.fn.line("w0") -- this also applies 'scrolloff'
  local hidden = height(top, top).fill - vim.fn.winsaveview().topfill
  return (top < first or top == first and hidden <= 0)
    and height(top, last).all - hidden <= vim.fn.getwininfo(api.nvim_get_current_win())[1].height
end

---Scrolls, if it must, so that a drawn hunk and its old lines are in view. A cursor that is elsewhere goes to the hunk.
---@param win integer
---@param hunk claudecode.Span
---@return boolean shown Whether the old lines are all on screen now.
function M.reveal(win, hunk)
  return api.nvim_win_call(win, function()
    local lines, room = api.nvim_buf_line_count(0), vim.fn.getwininfo(api.nvim_get_current_win())[1].height
    local first, cursor = locate.row(hunk, 0), vim.fn.line(".")
    local last = math.min(first + math.max(hunk.count, 1) - 1, lines)
    -- Lines that were removed at the end hang below the last line.
    local bottom = hunk.start < lines and last or nil
    local is_beside = hunk.count == 0 and cursor == hunk.start
    if not is_beside and (cursor < first or cursor > last or height(first, cursor).all > room) then
      api.nvim_win_set_cursor(0, { first, 0 })
    end
    pcall(api.nvim_command, ("%d,%dfoldopen!"):format(first, last)) -- it fails where there is no fold
    if not shows(first, bottom) then
      local top, spare = first, (room - height(first, bottom).all) / 2
      while top > 1 and height(top - 1, first - 1).all <= spare do
        top = top - 1
      end
      vim.fn.winrestview({ topline = top, topfill = height(top, top).fill })
    end
    return shows(first, bottom and first)
  end)
end

return M

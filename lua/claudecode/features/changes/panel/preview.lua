---Shows an entry beside the list: in its real file where that has its lines, else in a scratch buffer.
---It sets no option on a file's window, since the buffer would take that along to the user's own windows.
local borrow = require("claudecode.core.buffers.borrow")
local details = require("claudecode.features.changes.panel.details")
local encoding = require("claudecode.util.encoding")
local inline = require("claudecode.features.changes.inline")
local removed = require("claudecode.core.hunks.removed")
local render = require("claudecode.core.hunks.render")
local sides = require("claudecode.features.changes.panel.sides")
local tab = require("claudecode.features.changes.panel.tab")

local M = {}

local NAMESPACE = vim.api.nvim_create_namespace("claudecode.panel.preview")
---Up to this many hunks on each side of the current one are drawn too, if they are near the screen.
local NEIGHBOURS = 8
---In a narrow window, most code is too wide. Old lines up to this width are wrapped, and stay in the unified view.
local MAX_WRAPPED = 100

---@class claudecode.PanelPreview
---@field win integer
---@field buf? integer The buffer that has our marks.
---@field path? string Set while that is the real file.
---@field entry? claudecode.PanelEntry The one that was last drawn.
---@field lease? string
---@field caption? string The current entry's caption.
---@field sides? claudecode.PanelSides
---@field side_by_side boolean The user's choice.

local leases = 0

---@param preview claudecode.PanelPreview
function M.erase(preview)
  if preview.buf and vim.api.nvim_buf_is_valid(preview.buf) then
    render.clear(preview.buf, NAMESPACE)
    inline.suspend(preview.buf, false)
  end
end

---@param preview claudecode.PanelPreview
local function close_sides(preview)
  local open = preview.sides
  preview.sides = nil
  if open then
    sides.close(open)
  end
end

---Lets go of what is shown. A file that was loaded for the panel is unloaded, unless the user has typed in it.
---@param preview claudecode.PanelPreview
function M.release(preview)
  local buf, lease = preview.buf, preview.lease
  close_sides(preview)
  M.erase(preview)
  if lease and buf and vim.api.nvim_buf_is_valid(buf) and vim.bo[buf].modified then
    vim.bo[buf].buflisted = true
  end
  preview.buf, preview.path, preview.lease = nil, nil, nil
  if lease then
    vim.schedule(function()
      borrow.finish(lease)
    end)
  end
end

---@param preview claudecode.PanelPreview
---@param buf integer
local function put(preview, buf)
  preview.buf = buf
  vim.fn.win_execute(preview.win, "silent! keepalt keepjumps hide buffer " .. buf)
end

---Shows lines that are in no file.
---@param preview claudecode.PanelPreview
---@param name string
---@param lines string[]
---@return integer buf
local function put_scratch(preview, name, lines)
  M.release(preview)
  local buf = tab.scratch(name, lines)
  put(preview, buf)
  vim.wo[preview.win][0].wrap = true
  return buf
end

---@param preview claudecode.PanelPreview
---@param lines string[]
function M.say(preview, lines)
  local indented = vim.tbl_map(function(line)
    return "  " .. line
  end, lines)
  put_scratch(preview, "notice", { "", unpack(indented) })
  local options = vim.wo[preview.win][0]
  options.number, options.relativenumber, options.spell, options.list = false, false, false, false
  options.fillchars, options.linebreak, options.breakindent = "eob: ", true, true
end

---@param preview claudecode.PanelPreview
---@param path string
---@return boolean is_shown
local function put_file(preview, path)
  if preview.path == path and vim.api.nvim_win_get_buf(preview.win) == preview.buf then
    return true
  end
  M.release(preview)
  leases = leases + 1
  preview.lease = "panel " .. leases
  borrow.begin(preview.lease)
  local is_loaded, buf = pcall(borrow.take, preview.lease, path)
  if is_loaded then
    put(preview, buf)
    preview.path = path
  else
    M.say(preview, { vim.fn.strtrans(tostring(buf)) })
  end
  return is_loaded
end

---@param hunk claudecode.panel.PanelHunk
---@return { start: integer, count: integer, old: string[] }
local function drawable(hunk)
  return { start = hunk.start, count = hunk.count, old = (encoding.split_lines(hunk.old)) }
end

---The entry's hunk that is shown: its first unreviewed one, if it has any.
---@param entry claudecode.PanelEntry
---@return claudecode.panel.PanelHunk
function M.hunk_of(entry)
  return vim.iter(entry.hunks):find(function(hunk)
    return not hunk.state
  end) or entry.hunks[1]
end

---The hunks whose lines are in the same buffer as this one's.
---@param file claudecode.PanelFile
---@param hunk claudecode.panel.PanelHunk
---@return claudecode.panel.PanelHunk[]
local function hunks_beside(file, hunk)
  return (hunk.text or hunk.inner) and { hunk }
    or vim.tbl_filter(function(other)
      return not (other.text or other.inner or other.notice or other.whole == "deleted")
        and other.added + other.removed > 0
    end, file.hunks)
end

---@param buf integer
---@param row integer 0-based. Past the buffer's end, they go below its last line.
---@param rows [string, string][][]
local function place(buf, row, rows)
  removed.place(buf, NAMESPACE, math.min(row, vim.api.nvim_buf_line_count(buf)), rows)
end

---Keeps the old side of a diff in step with the side that has the details.
---@param buf integer
---@param row integer 0-based.
---@param height integer
local function pad(buf, row, height)
  local rows = {}
  for index = 1, height do
    rows[index] = { { "", "ClaudeCodeHint" } }
  end
  vim.api.nvim_buf_clear_namespace(buf, NAMESPACE, 0, -1)
  place(buf, row, rows)
end

---Draws the hunk and its neighbours, and marks which one a key means.
---@param preview claudecode.PanelPreview
---@param file claudecode.PanelFile
---@param hunk claudecode.panel.PanelHunk
---@param is_unified boolean
---@return boolean is_whole Whether its old lines can be read whole.
local function draw(preview, file, hunk, is_unified)
  local hunks = hunks_beside(file, hunk)
  local buf, is_whole, at = vim.api.nvim_win_get_buf(preview.win), true, 1
  local last = vim.api.nvim_buf_line_count(buf) - 1
  vim.api.nvim_buf_clear_namespace(buf, NAMESPACE, 0, -1)
  inline.suspend(buf, true)
  local reach = hunk.count + 2 * vim.api.nvim_win_get_height(preview.win)
  ---@cast hunk claudecode.PanelShownHunk
  local label = (hunk.whole == "moved" or hunk.whole == "mode") and hunk.summary
  -- Side by side, a line of its own would put the sides out of step.
  label = not is_unified and preview.caption or label
  vim.api.nvim_buf_set_extmark(buf, NAMESPACE, math.min(hunk.start, last), 0, {
    end_row = math.min(hunk.start + math.max(hunk.count, 1) - 1, last),
    sign_text = "▌",
    sign_hl_group = "ClaudeCodeReviewCurrent",
    priority = 200,
    virt_text = label and { { label, "ClaudeCodeReviewCurrent" } } or nil,
  })
  for _, offset in ipairs(hunk.edited or {}) do
    vim.api.nvim_buf_set_extmark(buf, NAMESPACE, math.min(hunk.start + offset, last), 0, {
      sign_text = "!",
      sign_hl_group = "ClaudeCodeHistoryUnreviewed",
      priority = 201,
      virt_text = { { "edited", "ClaudeCodeHistoryUnreviewed" } },
    })
  end
  local heading = details.rows(preview.win, preview.entry, hunk)
  if is_unified and preview.caption then
    table.insert(heading, 1, { { preview.caption, "ClaudeCodeReviewCurrent" } })
  end
  -- A diff scrolls away what stands above a file's first line, so there the details follow the hunk.
  local follows = preview.sides ~= nil and hunk.start == 0
  if preview.sides and vim.api.nvim_buf_is_valid(preview.sides.buf) then
    pad(preview.sides.buf, follows and hunk.removed or sides.old_start(preview.sides, hunk), #heading)
  end
  for index, other in ipairs(hunks) do
    at = other == hunk and index or at
  end
  local has_heading = false
  for _, other in ipairs(is_unified and vim.list_slice(hunks, math.max(at - NEIGHBOURS, 1), at + NEIGHBOURS) or {}) do
    -- Rows are out of date for a moment after a revert has changed the buffer.
    if other.start + other.count <= last + 1 and math.abs(other.start - hunk.start) <= reach then
      local part = { hint = "Go to the hunk to read them.", heading = other == hunk and heading or nil }
      local fits = render.hunk(buf, NAMESPACE, drawable(other), preview.win, part)
      is_whole, has_heading = is_whole and (fits or other ~= hunk), has_heading or other == hunk
    end
  end
  if not has_heading then
    place(buf, follows and hunk.count or hunk.start, heading)
  end
  return is_whole
end

---Draws again, and moves nothing: the user is in the file.
---@param preview claudecode.PanelPreview
---@param entry? claudecode.PanelEntry
function M.redraw(preview, entry)
  preview.caption = entry and entry.caption
  local hunk = entry and entry.file and entry.path == preview.path and M.hunk_of(entry)
  if entry and hunk and not hunk.text and vim.api.nvim_win_get_buf(preview.win) == preview.buf then
    preview.entry = entry
    draw(preview, entry.file, hunk, not preview.sides)
  elseif preview.path then
    M.erase(preview)
  end
end

---@param preview claudecode.PanelPreview
---@param file claudecode.PanelFile
---@param hunk claudecode.panel.PanelHunk
local function show_lines(preview, file, hunk)
  local hunks, buf = hunks_beside(file, hunk), vim.api.nvim_win_get_buf(preview.win)
  local open = preview.sides
  local is_current = open
    and vim.api.nvim_win_is_valid(open.win)
    and open.tick == vim.api.nvim_buf_get_changedtick(buf)
    and vim.deep_equal(open.hunks, hunks)
  if not (is_current and preview.side_by_side) then
    close_sides(preview)
  end
  local needed, room = sides.widths(hunk, preview.win)
  if preview.side_by_side or needed > math.max(room, MAX_WRAPPED) or not draw(preview, file, hunk, true) then
    preview.sides = preview.sides or sides.open(preview.win, hunks, file.label)
    draw(preview, file, hunk, not preview.sides)
  end
  local last = vim.api.nvim_buf_line_count(buf)
  local first = math.min(hunk.start + 1, last)
  if preview.sides then
    sides.reveal(preview.sides, hunk)
  elseif hunk.start + hunk.count <= last then
    vim.api.nvim_win_set_cursor(preview.win, { first, 0 })
    render.trim_top(buf)
    render.reveal(preview.win, hunk)
  end
end

---@param preview claudecode.PanelPreview
---@param entry claudecode.PanelEntry
function M.show(preview, entry)
  preview.caption = entry.caption
  local file = entry.file
  if not file then
    if put_file(preview, entry.path) then
      M.erase(preview)
      vim.fn.win_execute(preview.win, ("keepjumps normal! %dGzvzz"):format(entry.comment.line))
    end
    return
  end
  local hunk = M.hunk_of(entry)
  preview.entry = entry
  if hunk.notice then
    M.say(preview, { file.label, hunk.notice })
    place(preview.buf, 1, details.rows(preview.win, entry, hunk))
    return
  elseif hunk.whole == "deleted" or hunk.text then
    local is_deleted = hunk.whole == "deleted"
    local lines = encoding.split_lines(is_deleted and hunk.old or hunk.text --[[@as string]])
    local buf = put_scratch(preview, ("%s/%s"):format(is_deleted and "deleted" or hunk.state, file.label), lines)
    vim.b[buf].claudecode_path = file.path
    sides.colour(buf, vim.filetype.match({ filename = file.path }) or "")
    if is_deleted then
      local mark = { end_row = #lines, hl_group = "ClaudeCodeInlineDiffDelete", hl_eol = true, strict = false }
      vim.api.nvim_buf_set_extmark(buf, NAMESPACE, 0, 0, mark)
      local rows = details.rows(preview.win, entry, hunk)
      place(buf, 0, rows)
      vim.api.nvim_win_call(preview.win, function()
        vim.fn.winrestview({ topfill = #rows })
      end)
      return
    end
    vim.wo[preview.win][0].number = false -- they would count from the start of the excerpt
  elseif not put_file(preview, file.path) then
    return
  end
  show_lines(preview, file, hunk)
end

return M

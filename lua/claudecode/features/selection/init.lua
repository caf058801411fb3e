---Follows the user's cursor and selection, and tells the binary once they rest.
local buffers = require("claudecode.buffers")
local config = require("claudecode.config")
local link = require("claudecode.link")
local wire = require("claudecode.wire")

local M = { calls = {} }

local DEBOUNCE_MS = 100
local KINDS = { v = "v", V = "V", ["\22"] = "\22", s = "v", S = "V", ["\19"] = "\22" }

local timer = assert(vim.uv.new_timer())
---The last window in which the user was in a file.
---@type integer?
local file_window
---The buffer's changedtick when Visual mode began; an operator changes it.
local visual_tick = 0
---A selection that the user has left, but that still counts.
---@type { region: claudecode.Region, tick: integer, left_at: number, sent: boolean }?
local held
local has_focus = true

---@param mode string
---@return string?
local function kind_of(mode)
  return KINDS[mode:sub(1, 1)]
end

---@return boolean
local function is_away()
  return not has_focus or not buffers.is_file(0) or vim.api.nvim_get_mode().mode == "c"
end

local function drop_outdated()
  local buf = held and held.region.buf or -1
  if not (held and vim.api.nvim_buf_is_loaded(buf) and vim.api.nvim_buf_get_changedtick(buf) == held.tick) then
    held = nil
  end
end

---@return table?
local function cursor()
  local win = buffers.is_file(0) and 0 or file_window
  local buf = win and vim.api.nvim_win_is_valid(win) and vim.api.nvim_win_get_buf(win)
  if not (win and buf and buffers.is_file(buf)) then
    return nil
  end
  local row, byte = unpack(vim.api.nvim_win_get_cursor(win))
  local at = { line = row - 1, character = wire.utf16(vim.api.nvim_buf_get_lines(buf, row - 1, row, true)[1], byte) }
  return { path = vim.api.nvim_buf_get_name(buf), text = {}, cut = false, range = { start = at, ["end"] = at } }
end

---@return claudecode.Region?
local function live()
  local kind, buf = kind_of(vim.api.nvim_get_mode().mode), vim.api.nvim_get_current_buf()
  return kind and require("claudecode.context.region").new(buf, kind, vim.fn.getpos("v"), vim.fn.getpos("."))
end

---The live selection, else one just left, else the cursor.
---@return table?
function M.calls.current()
  drop_outdated()
  local region = buffers.is_file(0) and live() or held and held.region
  return region and require("claudecode.context.region").describe(region) or cursor()
end

---Ends Visual mode, and gives the rows that were selected in this buffer. A `:<C-u>` mapping has just ended it itself.
---@return integer? first
---@return integer? last
function M.take_rows()
  local region, row = live(), vim.fn.line(".")
  if region then
    vim.cmd("normal! \27")
    return region.from[2], region.to[2]
  end
  drop_outdated()
  region = held and held.region
  if region and region.buf == vim.api.nvim_get_current_buf() and region.from[2] <= row and row <= region.to[2] then
    return region.from[2], region.to[2]
  end
end

local report

---@param delay number
local function report_in(delay)
  timer:start(math.ceil(delay), 0, vim.schedule_wrap(report))
end

function report()
  drop_outdated()
  if held and not is_away() then
    local remaining = held.left_at + config.get().visual_demotion_delay_ms - vim.uv.now()
    if held.sent and remaining <= 0 then
      held = nil
    else
      report_in(math.max(remaining, math.min(config.get().visual_demotion_delay_ms, DEBOUNCE_MS)))
    end
  end
  if held then
    held.sent = true
  end
  local selection = config.get().track_selection and M.calls.current()
  if selection then
    link.notify("selection_changed", selection)
  end
end

---@param region claudecode.Region?
local function hold(region)
  held = region and { region = region, tick = visual_tick, left_at = vim.uv.now(), sent = false } or held
end

---Steady movement keeps putting off the report, which must not keep an old selection alive.
local function on_cursor_moved()
  if held and vim.uv.now() - held.left_at > DEBOUNCE_MS + config.get().visual_demotion_delay_ms then
    held = nil
  end
end

---@param buf integer
local function on_mode_changed(buf)
  local event = vim.v.event --[[@as { old_mode: string, new_mode: string }]]
  local was, is = kind_of(event.old_mode), kind_of(event.new_mode)
  if not buffers.is_file(buf) then
    return
  elseif is and not was then
    visual_tick, held = vim.api.nvim_buf_get_changedtick(buf), nil
  elseif was and not is then
    -- During a search or an input(), Visual mode goes on, and the marks are still those of an earlier selection.
    local ends = vim.fn.getcmdtype():find("[^:]") and { "v", "." } or { "'<", "'>" }
    hold(require("claudecode.context.region").new(buf, was, vim.fn.getpos(ends[1]), vim.fn.getpos(ends[2])))
  end
end

link.on("up", function()
  report_in(0)
end)

---@param group integer
function M.track(group)
  local events = { "CursorMoved", "CursorMovedI", "ModeChanged", "BufEnter", "WinEnter", "TextChanged", "BufFilePost" }
  vim.api.nvim_create_autocmd(vim.list_extend(events, { "WinLeave", "FocusGained", "FocusLost" }), {
    group = group,
    callback = function(event)
      if event.event == "ModeChanged" then
        on_mode_changed(event.buf)
      elseif event.event == "WinLeave" and buffers.is_file(0) then
        -- A change of window through the API can carry Visual mode along, with no ModeChanged in this buffer.
        hold(live())
      elseif event.event == "CursorMoved" and buffers.is_file(0) then
        on_cursor_moved()
      elseif event.event == "FocusGained" or event.event == "FocusLost" then
        has_focus = event.event == "FocusGained"
      end
      if buffers.is_file(0) then
        file_window = vim.api.nvim_get_current_win()
        report_in(DEBOUNCE_MS)
      end
    end,
  })
  file_window = vim.api.nvim_get_current_win()
  report_in(0)
end

return M

---The windows that show a terminal's buffer.
local windows = require("claudecode.core.buffers.windows")

local api = vim.api
local M = {}

local SIDES = { left = "left", right = "right", top = "above", bottom = "below" }
local FLOAT_SHARE = 0.85
local LOOK =
  { number = false, relativenumber = false, signcolumn = "no", foldcolumn = "0", spell = false, list = false }

---@param total integer
---@param share number
---@return integer
local function part(total, share)
  return math.max(1, math.floor(total * share))
end

---@param config table
---@return vim.api.keyset.win_config
local function placement(config)
  local side, columns, lines = SIDES[config.split_side], vim.o.columns, vim.o.lines - vim.o.cmdheight
  if side == "left" or side == "right" then
    return { split = side, win = -1, width = part(columns, config.split_width_percentage) }
  elseif side then
    return { split = side, win = -1, height = part(lines, config.split_width_percentage) }
  end
  local width, height = part(columns, FLOAT_SHARE), part(lines, FLOAT_SHARE)
  local row, col = part(lines - height, 0.5) - 1, part(columns - width, 0.5) - 1
  return { relative = "editor", width = width, height = height, row = row, col = col, border = "rounded" }
end

---@param buf integer
---@return integer? win In the current tab.
function M.of(buf)
  local win = api.nvim_get_current_buf() == buf and api.nvim_get_current_win() or vim.fn.bufwinid(buf)
  return win ~= -1 and win or nil
end

---@param buf integer
---@param config table
---@return integer
function M.open(buf, config)
  local place = placement(config)
  local win = api.nvim_open_win(buf, false, place)
  local bound = { diff = false, scrollbind = false, cursorbind = false }
  local fixed = { winfixwidth = place.width ~= nil, winfixheight = place.height ~= nil }
  require("claudecode.core.buffers.window_options").set(win, vim.tbl_extend("error", LOOK, bound, fixed))
  if config.auto_insert then
    -- A terminal's window follows the output only while its cursor is on the last line.
    api.nvim_win_set_cursor(win, { api.nvim_buf_line_count(buf), 0 })
  end
  return win
end

---@param win integer
---@param config table
function M.focus(win, config)
  if api.nvim_get_mode().mode:find("^[vVsS\22\19]") then
    vim.cmd("normal! \27") -- Neovim 0.10 would carry the mode along
  end
  api.nvim_set_current_win(win)
  if config.auto_insert then
    vim.cmd.startinsert()
  end
end

---@param win integer
---@return boolean
local function is_last(win)
  return not vim.iter(api.nvim_tabpage_list_wins(api.nvim_win_get_tabpage(win))):any(function(other)
    return other ~= win and not windows.is_floating(other)
  end)
end

---@return integer buf The file last used, or an empty buffer.
local function stand_in()
  local listed = vim.tbl_filter(function(info)
    return vim.bo[info.bufnr].buftype == ""
  end, vim.fn.getbufinfo({ buflisted = 1 }))
  table.sort(listed, function(a, b)
    return a.lastused > b.lastused
  end)
  return listed[1] and listed[1].bufnr or api.nvim_create_buf(true, false)
end

---Closes the buffer's windows. A tab's last window gives way to one with a file.
---@param buf integer
---@param in_every_tab? boolean
function M.hide(buf, in_every_tab)
  -- A `:startinsert` that is still due would land in the user's file. Terminal mode ends by itself in a file,
  -- and must go on if another Claude's terminal takes this one's place.
  if api.nvim_get_current_buf() == buf and api.nvim_get_mode().mode ~= "t" then
    vim.cmd.stopinsert()
  end
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    if in_every_tab or api.nvim_win_get_tabpage(win) == api.nvim_get_current_tabpage() then
      if is_last(win) then
        api.nvim_open_win(stand_in(), false, { split = "left", win = win })
      end
      api.nvim_win_hide(win)
    end
  end
end

---The last lines of a terminal buffer, which hold its screen. It need not be in a window.
---@param buf integer
---@return string[]
function M.screen(buf)
  return vim.api.nvim_buf_is_loaded(buf) and vim.api.nvim_buf_get_lines(buf, -vim.o.lines - 1, -1, false) or {}
end

return M

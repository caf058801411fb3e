---Options for one of our buffers in its window, which a file that is opened in that window does not get.
local M = {}

local api = vim.api

---Neovim leaves these on a window when its buffer changes ('scrolloff' only in 0.10). Each has the value that turns it off.
local STICKY = { winfixwidth = false, winfixheight = false, scrolloff = -1 }

---By window: our buffer, the sticky options that it has there, and whether another buffer has taken its place.
---@type table<integer, { buf: integer, values: table<string, any>, is_away: boolean }>
local confined = {}

---@param event { event: string, match: string, group: integer? }
local function follow_buffers(event)
  for win, own in pairs(confined) do
    if not api.nvim_win_is_valid(win) or (event.event == "WinClosed" and tonumber(event.match) == win) then
      confined[win] = nil
    elseif own.is_away ~= (api.nvim_win_get_buf(win) ~= own.buf) then
      own.is_away = not own.is_away
      for name, value in pairs(own.values) do
        local where = { win = win, scope = "local" }
        if not own.is_away then
          api.nvim_set_option_value(name, value, where)
        elseif api.nvim_get_option_value(name, where) == value then
          api.nvim_set_option_value(name, STICKY[name], where)
        end
      end
    end
  end
  if next(confined) == nil then
    api.nvim_clear_autocmds({ group = event.group })
  end
end

---Sets the options for as long as the window shows its present buffer.
---@param win integer
---@param options table<string, any>
function M.set(win, options)
  local values = {}
  for name, value in pairs(options) do
    api.nvim_set_option_value(name, value, { win = win, scope = "local" })
    if STICKY[name] ~= nil then
      values[name] = value
    end
  end
  confined[win] = { buf = api.nvim_win_get_buf(win), values = values, is_away = false }
  api.nvim_create_autocmd({ "BufWinEnter", "BufEnter", "WinClosed" }, {
    group = api.nvim_create_augroup("claudecode.window_options", {}),
    callback = follow_buffers,
  })
end

return M

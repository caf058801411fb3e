---Choosing a window for a buffer, without getting in the user's way.
local buffers = require("claudecode.core.buffers")

local M = {}

---@param win integer
---@return boolean
function M.is_floating(win)
  return vim.api.nvim_win_get_config(win).relative ~= ""
end

---Whether `:q` in the current window would exit Neovim. Help, previews and floats do not keep it open.
---@return boolean
function M.is_last()
  local main = vim.tbl_filter(function(win)
    local is_aside = vim.wo[win].previewwindow or vim.bo[vim.api.nvim_win_get_buf(win)].buftype == "help"
    return not is_aside and not M.is_floating(win)
  end, vim.api.nvim_list_wins())
  return vim.fn.tabpagenr("$") == 1 and #main <= 1
end

---Whether another buffer can be shown in the window, with no harm to what it shows.
---@param win integer
---@return boolean
local function can_host(win)
  local options, buffer = vim.wo[win], vim.bo[vim.api.nvim_win_get_buf(win)]
  return not (M.is_floating(win) or options.winfixbuf or options.previewwindow or options.diff)
    and buffer.buftype == ""
    and (buffer.bufhidden == "" or buffer.bufhidden == "hide")
end

---The best window of this tab for a file: one that shows it, the current or previous one, or any that can.
---@param path string
---@param except? integer
---@return integer?
function M.host_window(path, except)
  local wins = { vim.api.nvim_get_current_win(), vim.fn.win_getid(vim.fn.winnr("#")) }
  wins = vim.tbl_filter(function(win)
    return win ~= 0 and win ~= except and can_host(win)
  end, vim.list_extend(wins, vim.api.nvim_tabpage_list_wins(0)))
  local bufs = buffers.of(path)
  return vim.iter(wins):find(function(win)
    return vim.list_contains(bufs, vim.api.nvim_win_get_buf(win))
  end) or wins[1]
end

---A new window over most of the width, for a tab that has only terminals and sidebars.
---@param buf integer
---@return integer
function M.open_main_window(buf)
  local side = require("claudecode.config").get().terminal.split_side == "left" and "right" or "left"
  return vim.api.nvim_open_win(buf, false, { split = side, win = -1, width = math.floor(vim.o.columns * 0.7) })
end

---Whether the user is in Insert, Visual, command-line or another mode in which a change of window would take their keys.
---@return boolean
function M.user_is_busy()
  local mode = vim.api.nvim_get_mode().mode
  return not (mode == "n" or mode == "nt" or mode == "t") or vim.fn.getcmdwintype() ~= ""
end

return M

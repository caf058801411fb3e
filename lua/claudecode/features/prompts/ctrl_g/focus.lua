---Takes the user from Claude's terminal to what they edit, and back.
local config = require("claudecode.config")
local registry = require("claudecode.core.terminals.registry")
local windows = require("claudecode.core.buffers.windows")

local api = vim.api
local M = {}

local HEIGHT_SHARE = 0.4

---@param pane string
local function select_pane(pane)
  pcall(vim.system, { "tmux", "select-window", "-t", pane, ";", "select-pane", "-t", pane })
end

---@param request claudecode.EditRequest
---@return boolean
local function is_in_other_pane(request)
  local socket = (vim.env.TMUX or ""):match("^[^,]+")
  return socket ~= nil
    and socket == (request.tmux or ""):match("^[^,]+")
    and request.pane ~= nil
    and vim.env.TMUX_PANE ~= nil
    and request.pane ~= vim.env.TMUX_PANE
end

---Along the bottom. A floating terminal would cover that, so there it is a float on top of it.
---@param over? integer The terminal's window.
---@return vim.api.keyset.win_config
local function placement(over)
  if not (over and windows.is_floating(over)) then
    return { split = "below", win = -1, height = math.max(3, math.floor(vim.o.lines * HEIGHT_SHARE)) }
  end
  local row, col = unpack(api.nvim_win_get_position(over))
  return {
    relative = "editor",
    row = row,
    col = col,
    width = api.nvim_win_get_width(over),
    height = math.max(2, api.nvim_win_get_height(over)),
    border = "rounded",
    zindex = (api.nvim_win_get_config(over).zindex or 50) + 1,
  }
end

---Opens a window for the buffer, and puts the cursor there, in Normal mode.
---@param buf integer
---@param request claudecode.EditRequest
---@return integer win, fun() give_back
function M.take(buf, request)
  local origin, mode = api.nvim_get_current_win(), api.nvim_get_mode().mode
  local terminal = registry.get(request.session or "")
  if mode:find("^[vVsS\22\19]") then
    vim.cmd("normal! \27")
  elseif mode:find("^[iR]") then
    vim.cmd.stopinsert()
  end
  local win = api.nvim_open_win(buf, true, placement(origin))
  api.nvim_win_set_cursor(win, { math.max(1, math.min(request.line or 1, api.nvim_buf_line_count(buf))), 0 })
  if is_in_other_pane(request) then
    select_pane(vim.env.TMUX_PANE)
  end

  return win,
    function()
      if api.nvim_win_is_valid(origin) then
        api.nvim_set_current_win(origin)
      end
      if terminal and registry.get(terminal.id) then
        terminal.show(config.get().terminal, true)
      elseif is_in_other_pane(request) then
        select_pane(request.pane)
      end
      if mode == "t" and vim.bo.buftype == "terminal" then
        vim.cmd.startinsert()
      end
    end
end

return M

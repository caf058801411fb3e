---Where a pending text goes on the screen.
local config = require("claudecode.config")
local registry = require("claudecode.core.pending.registry")
local restore = require("claudecode.core.pending.restore")
local windows = require("claudecode.core.buffers.windows")

local M = {}

local api = vim.api

---Under this width, one that has no old side goes below the file instead of beside it.
local ROOM_FOR_TWO = 160
---A window of the user's that is smaller than this has no room for a pending text.
local MIN_WIDTH, MIN_HEIGHT = 40, 8

---@param pending claudecode.Pending
---@return integer?
local function terminal_buffer(pending)
  local own = require("claudecode.core.terminals.registry").get(pending.session)
  return own and own.buf or require("claudecode.core.terminals").get_active_terminal_bufnr()
end

---A second diff would join the first, a floating terminal would cover the pending text, and the panel needs its windows.
---@return boolean
local function tab_is_taken()
  return vim.iter(api.nvim_tabpage_list_wins(0)):any(function(win)
    local buf = api.nvim_win_get_buf(win)
    local covers = vim.bo[buf].buftype == "terminal"
      and windows.is_floating(win)
      and not api.nvim_win_get_config(win).hide
    local is_panel = vim.bo[buf].filetype == "claudecode-review"
    return vim.wo[win].diff
      or covers
      or is_panel
      or vim.b[buf].claudecode_diff_tab_name ~= nil
      or vim.b[buf].claudecode_plan ~= nil
  end)
end

---@param pending claudecode.Pending
---@return integer window
local function open_tab(pending)
  local origin = api.nvim_get_current_win()
  vim.cmd("silent keepalt tab sbuffer " .. (pending.old_buf or pending.buf))
  local tab, win = api.nvim_get_current_tabpage(), api.nvim_get_current_win()
  -- Closing a tab moves the focus to the next one before the pending text hears of it.
  local leaving = false
  registry.on(pending, "TabLeave", nil, function()
    leaving = api.nvim_get_current_tabpage() == tab
    vim.schedule(function()
      leaving = false
    end)
  end)
  registry.on(pending, "TabClosed", nil, function()
    pending.had_focus = pending.had_focus or leaving
  end)
  local terminal, options = terminal_buffer(pending), config.get()
  local was_visible = terminal
    and vim.iter(vim.fn.win_findbuf(terminal)):any(function(shown)
      return api.nvim_win_get_tabpage(shown) == api.nvim_win_get_tabpage(origin) and not windows.is_floating(shown)
    end)
  if
    terminal
    and was_visible
    and options.terminal.split_side ~= "float"
    and not options.diff_opts.hide_terminal_in_new_tab
  then
    local copy = require("claudecode.core.terminals.window").open(terminal, options.terminal)
    registry.defer(pending, function()
      pending.had_focus = pending.had_focus or api.nvim_get_current_tabpage() == tab
      if restore.is_open(copy) and #api.nvim_list_wins() > 1 then
        api.nvim_win_hide(copy)
      end
    end)
  end
  return win
end

---The window of the user's that the pending text takes its room from.
---@param pending claudecode.Pending
---@return integer?
local function roomy_host(pending)
  local in_use = pending.unfocused and pending.old_buf and api.nvim_get_current_win() or nil
  local host = windows.host_window(pending.path, in_use)
  return host and api.nvim_win_get_width(host) >= MIN_WIDTH and api.nvim_win_get_height(host) >= MIN_HEIGHT and host
    or nil
end

---@param pending claudecode.Pending
---@param host? integer
---@return integer
local function open_unified(pending, host)
  if not host then
    return windows.open_main_window(pending.buf)
  elseif api.nvim_win_get_width(host) >= ROOM_FOR_TWO then
    return api.nvim_open_win(pending.buf, false, { split = "right", win = host })
  end
  local share = host == api.nvim_get_current_win() and pending.unfocused and 0.5 or 1
  local height = math.max(math.floor(api.nvim_win_get_height(host) * share) - 2, 1)
  return api.nvim_open_win(pending.buf, false, { split = "below", win = host, height = height })
end

---@param pending claudecode.Pending
---@return integer? terminal_window
local function resize_terminal(pending)
  local terminal, options = terminal_buffer(pending), config.get()
  local win = terminal and vim.fn.bufwinid(terminal) or -1
  if win == -1 then
    return nil
  end
  local share = options.terminal.diff_split_width_percentage
  local is_beside = not windows.is_floating(win) and api.nvim_win_get_width(win) < vim.o.columns
  if share and is_beside and options.diff_opts.auto_resize_terminal then
    api.nvim_win_set_width(win, math.floor(vim.o.columns * share))
  end
  return win
end

---@return boolean
local function has_diff()
  return vim.iter(api.nvim_list_wins()):any(function(win)
    return vim.wo[win].diff
  end)
end

---@param pending claudecode.Pending
---@param old_win integer
local function start_diff(pending, old_win)
  local size = pending.layout == "vertical" and "width" or "height"
  local get, set = api["nvim_win_get_" .. size], api["nvim_win_set_" .. size]
  set(old_win, math.floor((get(old_win) + get(pending.win)) / 2))
  local user_scrolls_sideways = vim.o.scrollopt:find("hor") ~= nil and not has_diff()
  -- No window of this tab is in a diff, but hidden buffers may still be.
  vim.cmd("diffoff!")
  -- With 'diff' already on, :diffthis works out each window's folds once, where it would otherwise do so twice.
  for _, win in ipairs({ old_win, pending.win }) do
    vim.wo[win][0].diff = true
  end
  for _, win in ipairs({ old_win, pending.win }) do
    api.nvim_win_call(win, vim.cmd.diffthis)
  end
  registry.defer(pending, function()
    for _, win in ipairs({ old_win, pending.win }) do
      if restore.is_open(win) and vim.wo[win].diff then
        api.nvim_win_call(win, vim.cmd.diffoff)
      end
    end
    -- :diffoff takes this flag from the diffs in other tabs too, and a tab that closes leaves it on.
    vim.cmd((user_scrolls_sideways or has_diff()) and "set scrollopt+=hor" or "set scrollopt-=hor")
  end)
end

---@alias claudecode.Placed { target_window: integer, terminal_window: integer?, tab_number: integer? }

---@param pending claudecode.Pending
---@return claudecode.Placed
local function place(pending)
  local origin = api.nvim_get_current_win()
  local in_new_tab = config.get().diff_opts.open_in_new_tab or tab_is_taken()
  restore.remember_sizes(pending) -- put back last, since entering a window may widen it
  restore.remember_focus(pending)

  local host, give_back = nil, nil
  registry.defer(pending, function()
    if give_back then
      give_back()
    end
    local repurposed = give_back and not restore.is_open(host) -- the pending text's window has become the user's
    if not repurposed then
      restore.close(pending, pending.win, host)
    end
    if pending.old_win ~= host then
      restore.close(pending, pending.old_win)
    end
  end)
  local first = in_new_tab and open_tab(pending) or nil
  host = not first and roomy_host(pending) or nil
  if pending.old_buf then
    give_back = host and restore.borrow(pending, host)
    pending.old_win = first or host or windows.open_main_window(pending.old_buf)
    local side = pending.layout == "vertical" and "right" or "below"
    pending.win = api.nvim_open_win(pending.buf, false, { split = side, win = pending.old_win })
  else
    pending.win = first or open_unified(pending, host)
  end

  local terminal_window = resize_terminal(pending)
  if pending.old_win then
    start_diff(pending, pending.old_win)
  end
  local tab = in_new_tab and api.nvim_get_current_tabpage() or nil
  if pending.unfocused then
    api.nvim_set_current_win(origin)
  elseif terminal_window and config.get().diff_opts.keep_terminal_focus then
    api.nvim_set_current_win(terminal_window)
    if config.get().terminal.auto_insert then
      vim.cmd.startinsert()
    end
  else
    api.nvim_set_current_win(pending.win)
    vim.cmd("silent stopinsert") -- or else it wipes the last message
  end
  return {
    target_window = pending.old_win or host or pending.win,
    terminal_window = terminal_window,
    tab_number = tab,
  }
end

---Opens the pending text's windows. Where `pending.unfocused`, the user's own window and focus stay as they are.
---@param pending claudecode.Pending
---@return claudecode.Placed
function M.open(pending)
  local ok, result = restore.keeping_cursors(function()
    return place(pending)
  end)
  return ok and result --[[@as claudecode.Placed]] or error(result, 0)
end

return M

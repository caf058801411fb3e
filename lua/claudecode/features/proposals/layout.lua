---Where a proposal goes on the screen.
local config = require("claudecode.config")
local registry = require("claudecode.features.proposals.registry")
local restore = require("claudecode.features.proposals.restore")
local windows = require("claudecode.core.buffers.windows")

local M = {}

local api = vim.api

---Under this width, a unified proposal goes below the file instead of beside it.
local ROOM_FOR_TWO = 160
---A window of the user's that is smaller than this has no room for a proposal.
local MIN_WIDTH, MIN_HEIGHT = 40, 8

---@param proposal claudecode.Proposal
---@return integer?
local function terminal_buffer(proposal)
  local own = require("claudecode.core.terminals.registry").get(proposal.session)
  return own and own.buf or require("claudecode.core.terminals").get_active_terminal_bufnr()
end

---A second diff would join the first, and a floating terminal would cover the proposal.
---@return boolean
local function tab_is_taken()
  return vim.iter(api.nvim_tabpage_list_wins(0)):any(function(win)
    local buf = api.nvim_win_get_buf(win)
    local covers = vim.bo[buf].buftype == "terminal"
      and windows.is_floating(win)
      and not api.nvim_win_get_config(win).hide
    return vim.wo[win].diff or covers or vim.b[buf].claudecode_diff_tab_name ~= nil
  end)
end

---@param proposal claudecode.Proposal
---@return integer window
local function open_tab(proposal)
  local origin = api.nvim_get_current_win()
  vim.cmd("silent keepalt tab sbuffer " .. (proposal.old_buf or proposal.buf))
  local tab, win = api.nvim_get_current_tabpage(), api.nvim_get_current_win()
  -- Closing a tab moves the focus to the next one before the proposal hears of it.
  local leaving = false
  registry.on(proposal, "TabLeave", nil, function()
    leaving = api.nvim_get_current_tabpage() == tab
    vim.schedule(function()
      leaving = false
    end)
  end)
  registry.on(proposal, "TabClosed", nil, function()
    proposal.had_focus = proposal.had_focus or leaving
  end)
  local terminal, options = terminal_buffer(proposal), config.get()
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
    registry.defer(proposal, function()
      proposal.had_focus = proposal.had_focus or api.nvim_get_current_tabpage() == tab
      if restore.is_open(copy) and #api.nvim_list_wins() > 1 then
        api.nvim_win_hide(copy)
      end
    end)
  end
  return win
end

---The window of the user's that the proposal takes its room from.
---@param proposal claudecode.Proposal
---@return integer?
local function roomy_host(proposal)
  local in_use = proposal.unfocused and proposal.old_buf and api.nvim_get_current_win() or nil
  local host = windows.host_window(proposal.path, in_use)
  return host and api.nvim_win_get_width(host) >= MIN_WIDTH and api.nvim_win_get_height(host) >= MIN_HEIGHT and host
    or nil
end

---@param proposal claudecode.Proposal
---@param host? integer
---@return integer
local function open_unified(proposal, host)
  if not host then
    return windows.open_main_window(proposal.buf)
  elseif api.nvim_win_get_width(host) >= ROOM_FOR_TWO then
    return api.nvim_open_win(proposal.buf, false, { split = "right", win = host })
  end
  local share = host == api.nvim_get_current_win() and proposal.unfocused and 0.5 or 1
  local height = math.max(math.floor(api.nvim_win_get_height(host) * share) - 2, 1)
  return api.nvim_open_win(proposal.buf, false, { split = "below", win = host, height = height })
end

---@param proposal claudecode.Proposal
---@return integer? terminal_window
local function resize_terminal(proposal)
  local terminal, options = terminal_buffer(proposal), config.get()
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

---@param proposal claudecode.Proposal
---@param old_win integer
local function start_diff(proposal, old_win)
  local size = proposal.layout == "vertical" and "width" or "height"
  local get, set = api["nvim_win_get_" .. size], api["nvim_win_set_" .. size]
  set(old_win, math.floor((get(old_win) + get(proposal.win)) / 2))
  local user_scrolls_sideways = vim.o.scrollopt:find("hor") ~= nil and not has_diff()
  -- No window of this tab is in a diff, but hidden buffers may still be.
  vim.cmd("diffoff!")
  -- With 'diff' already on, :diffthis works out each window's folds once, where it would otherwise do so twice.
  for _, win in ipairs({ old_win, proposal.win }) do
    vim.wo[win][0].diff = true
  end
  for _, win in ipairs({ old_win, proposal.win }) do
    api.nvim_win_call(win, vim.cmd.diffthis)
  end
  registry.defer(proposal, function()
    for _, win in ipairs({ old_win, proposal.win }) do
      if restore.is_open(win) and vim.wo[win].diff then
        api.nvim_win_call(win, vim.cmd.diffoff)
      end
    end
    -- :diffoff takes this flag from the diffs in other tabs too, and a tab that closes leaves it on.
    vim.cmd((user_scrolls_sideways or has_diff()) and "set scrollopt+=hor" or "set scrollopt-=hor")
  end)
end

---@alias claudecode.Placed { target_window: integer, terminal_window: integer?, tab_number: integer? }

---@param proposal claudecode.Proposal
---@return claudecode.Placed
local function place(proposal)
  local origin = api.nvim_get_current_win()
  local in_new_tab = config.get().diff_opts.open_in_new_tab or tab_is_taken()
  restore.remember_sizes(proposal) -- put back last, since entering a window may widen it
  restore.remember_focus(proposal)

  local host, give_back = nil, nil
  registry.defer(proposal, function()
    if give_back then
      give_back()
    end
    local repurposed = give_back and not restore.is_open(host) -- the proposal's window has become the user's
    if not repurposed then
      restore.close(proposal, proposal.win, host)
    end
    if proposal.old_win ~= host then
      restore.close(proposal, proposal.old_win)
    end
  end)
  local first = in_new_tab and open_tab(proposal) or nil
  host = not first and roomy_host(proposal) or nil
  if proposal.old_buf then
    give_back = host and restore.borrow(proposal, host)
    proposal.old_win = first or host or windows.open_main_window(proposal.old_buf)
    local side = proposal.layout == "vertical" and "right" or "below"
    proposal.win = api.nvim_open_win(proposal.buf, false, { split = side, win = proposal.old_win })
  else
    proposal.win = first or open_unified(proposal, host)
  end

  local terminal_window = resize_terminal(proposal)
  if proposal.old_win then
    start_diff(proposal, proposal.old_win)
  end
  local tab = in_new_tab and api.nvim_get_current_tabpage() or nil
  if proposal.unfocused then
    api.nvim_set_current_win(origin)
  elseif terminal_window and config.get().diff_opts.keep_terminal_focus then
    api.nvim_set_current_win(terminal_window)
    if config.get().terminal.auto_insert then
      vim.cmd.startinsert()
    end
  else
    api.nvim_set_current_win(proposal.win)
    vim.cmd.stopinsert()
  end
  return {
    target_window = proposal.old_win or host or proposal.win,
    terminal_window = terminal_window,
    tab_number = tab,
  }
end

---Opens the proposal's windows. Where `proposal.unfocused`, the user's own window and focus stay as they are.
---@param proposal claudecode.Proposal
---@return claudecode.Placed
function M.open(proposal)
  local ok, result = restore.keeping_cursors(function()
    return place(proposal)
  end)
  return ok and result --[[@as claudecode.Placed]] or error(result, 0)
end

return M

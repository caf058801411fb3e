---Where a review goes on the screen, and how the screen is put back afterwards.
local buffers = require("claudecode.buffers")
local config = require("claudecode.config")
local registry = require("claudecode.review.registry")
local scratch = require("claudecode.review.scratch")

local M = {}

local api = vim.api

---Under this width, a unified review goes below the file instead of beside it.
local ROOM_FOR_TWO = 160

---@param win? integer
---@return boolean
local function is_open(win)
  return win ~= nil and api.nvim_win_is_valid(win)
end

---Shows a buffer without touching the alternate file or the jump list, and without 'autowrite'.
---@param win integer
---@param buf integer
local function show(win, buf)
  api.nvim_win_call(win, function()
    vim.cmd("silent keepalt keepjumps hide buffer " .. buf)
  end)
end

---@param review claudecode.Review
---@return integer?
local function terminal_buffer(review)
  local own = require("claudecode.terminal.registry").get(review.session)
  return own and own.buf or require("claudecode.terminal").get_active_terminal_bufnr()
end

---A second diff would join the first, and a floating terminal would cover the review.
---@return boolean
local function tab_is_taken()
  return vim.iter(api.nvim_tabpage_list_wins(0)):any(function(win)
    local buf = api.nvim_win_get_buf(win)
    local covers = vim.bo[buf].buftype == "terminal"
      and buffers.is_floating(win)
      and not api.nvim_win_get_config(win).hide
    return vim.wo[win].diff or covers or vim.b[buf].claudecode_diff_tab_name ~= nil
  end)
end

---@param review claudecode.Review
local function remember_sizes(review)
  local tab, layout, sizes, views = api.nvim_get_current_tabpage(), vim.fn.winlayout(), vim.fn.winrestcmd(), {}
  for _, win in ipairs(api.nvim_tabpage_list_wins(0)) do
    views[win] = api.nvim_win_call(win, vim.fn.winsaveview)
  end
  local lines, columns = vim.o.lines, vim.o.columns
  registry.defer(review, function()
    if lines ~= vim.o.lines or columns ~= vim.o.columns then
      return
    elseif
      api.nvim_tabpage_is_valid(tab) and vim.deep_equal(layout, vim.fn.winlayout(api.nvim_tabpage_get_number(tab)))
    then
      api.nvim_win_call(api.nvim_tabpage_get_win(tab), function()
        local cmdheight = vim.o.cmdheight -- it takes up the slack if a tab line has gone meanwhile
        vim.cmd(sizes)
        if vim.o.cmdheight ~= cmdheight then
          vim.o.cmdheight = cmdheight
        end
      end)
      for win, view in pairs(views) do
        if is_open(win) and api.nvim_win_get_cursor(win)[1] == view.lnum then
          api.nvim_win_call(win, function()
            vim.fn.winrestview({ topline = view.topline })
          end)
        end
      end
    end
  end)
end

---@param review claudecode.Review
local function remember_focus(review)
  local origin, was_typing = api.nvim_get_current_win(), api.nvim_get_mode().mode == "t"
  local previous = vim.fn.win_getid(vim.fn.winnr("#"))
  for _, other in ipairs(registry.list()) do
    if other.home and (origin == other.win or origin == other.old_win) then
      review.home = other.home -- that review may end first, and take its windows along
    end
  end
  review.home = review.home or origin
  registry.defer(review, function()
    origin = is_open(origin) and origin or review.home or origin
    if review.had_focus and is_open(origin) then
      api.nvim_set_current_win(origin)
      if is_open(previous) and vim.fn.win_id2win(previous) > 0 then -- for `<C-w>p`
        vim.cmd(("noautocmd call win_gotoid(%d) | noautocmd call win_gotoid(%d)"):format(previous, origin))
      end
      if was_typing and vim.bo.buftype == "terminal" then
        vim.cmd.startinsert()
      elseif api.nvim_get_mode().mode:find("^[iR]") then
        vim.cmd.stopinsert() -- keys meant for the proposal must not go to a file
      end
    end
  end)
end

---Closes a window of ours. A buffer that the user opened in it moves to `heir`, or keeps the window.
---@param review claudecode.Review
---@param win integer
---@param heir? integer
local function close(review, win, heir)
  if not is_open(win) then
    return
  end
  local buf = api.nvim_win_get_buf(win)
  local is_ours = buf == review.buf or buf == review.old_buf
  local is_blank = not is_ours and api.nvim_buf_get_name(buf) == "" and not vim.bo[buf].modified
  if not (is_ours or is_blank) then
    review.had_focus = false
    if not (heir and is_open(heir)) then
      return
    end
    local was_current, view = api.nvim_get_current_win() == win, api.nvim_win_call(win, vim.fn.winsaveview)
    show(heir, buf)
    api.nvim_win_call(heir, function()
      vim.fn.winrestview(view)
    end)
    if was_current then
      api.nvim_set_current_win(heir)
    end
  end
  -- It fails for the last window, which then stays.
  if pcall(api.nvim_win_hide, win) and is_blank and #vim.fn.win_findbuf(buf) == 0 then
    scratch.wipe(buf)
  end
end

---Shows the old side in one of the user's windows. Gives the function that puts their buffer back.
---@param review claudecode.Review
---@param win integer
---@return fun()
local function borrow(review, win)
  local buf, view = api.nvim_win_get_buf(win), api.nvim_win_call(win, vim.fn.winsaveview)
  local tick = api.nvim_buf_get_changedtick(buf)
  review.displaced = buffers.is_file(buf) and api.nvim_buf_get_name(buf) or nil
  show(win, review.old_buf)
  function review.with_displaced(patched, action)
    if patched ~= buf or not is_open(win) or api.nvim_win_get_buf(win) ~= review.old_buf then
      return action()
    end
    local old_view = api.nvim_win_call(win, vim.fn.winsaveview)
    show(win, buf)
    local ok, result = pcall(action)
    view, tick = api.nvim_win_call(win, vim.fn.winsaveview), api.nvim_buf_get_changedtick(buf)
    show(win, review.old_buf)
    api.nvim_win_call(win, function()
      vim.fn.winrestview(old_view)
    end)
    assert(ok, result)
    return result
  end
  return function()
    local home = is_open(win) and win or review.win -- the user may have closed it
    local shown = home and is_open(home) and api.nvim_win_get_buf(home)
    if home and (shown == review.old_buf or shown == review.buf) and api.nvim_buf_is_valid(buf) then
      show(home, buf)
      if api.nvim_buf_get_changedtick(buf) == tick then
        api.nvim_win_call(home, function()
          vim.fn.winrestview(view)
        end)
      end
    end
  end
end

---@param review claudecode.Review
---@return integer window
local function open_tab(review)
  local origin = api.nvim_get_current_win()
  vim.cmd("silent keepalt tab sbuffer " .. (review.old_buf or review.buf))
  local tab, win = api.nvim_get_current_tabpage(), api.nvim_get_current_win()
  -- Closing a tab moves the focus to the next one before the review hears of it.
  local leaving = false
  registry.on(review, "TabLeave", nil, function()
    leaving = api.nvim_get_current_tabpage() == tab
    vim.schedule(function()
      leaving = false
    end)
  end)
  registry.on(review, "TabClosed", nil, function()
    review.had_focus = review.had_focus or leaving
  end)
  local terminal, options = terminal_buffer(review), config.get()
  local was_visible = terminal
    and vim.iter(vim.fn.win_findbuf(terminal)):any(function(shown)
      return api.nvim_win_get_tabpage(shown) == api.nvim_win_get_tabpage(origin) and not buffers.is_floating(shown)
    end)
  if
    terminal
    and was_visible
    and options.terminal.split_side ~= "float"
    and not options.diff_opts.hide_terminal_in_new_tab
  then
    local copy = require("claudecode.terminal.window").open(terminal, options.terminal)
    registry.defer(review, function()
      review.had_focus = review.had_focus or api.nvim_get_current_tabpage() == tab
      if is_open(copy) and #api.nvim_list_wins() > 1 then
        api.nvim_win_hide(copy)
      end
    end)
  end
  return win
end

---@param review claudecode.Review
---@param host? integer
---@return integer
local function open_unified(review, host)
  if not host then
    return buffers.open_main_window(review.buf)
  elseif api.nvim_win_get_width(host) >= ROOM_FOR_TWO then
    return api.nvim_open_win(review.buf, false, { split = "right", win = host })
  end
  local share = host == api.nvim_get_current_win() and review.unfocused and 0.5 or 1
  local height = math.max(math.floor(api.nvim_win_get_height(host) * share) - 2, 1)
  return api.nvim_open_win(review.buf, false, { split = "below", win = host, height = height })
end

---@param review claudecode.Review
---@return integer? terminal_window
local function resize_terminal(review)
  local terminal, options = terminal_buffer(review), config.get()
  local win = terminal and vim.fn.bufwinid(terminal) or -1
  if win == -1 then
    return nil
  end
  local share = options.terminal.diff_split_width_percentage
  local is_beside = not buffers.is_floating(win) and api.nvim_win_get_width(win) < vim.o.columns
  if share and is_beside and options.diff_opts.auto_resize_terminal then
    api.nvim_win_set_width(win, math.floor(vim.o.columns * share))
  end
  return win
end

---@param review claudecode.Review
---@param old_win integer
local function start_diff(review, old_win)
  local size = review.layout == "vertical" and "width" or "height"
  local get, set = api["nvim_win_get_" .. size], api["nvim_win_set_" .. size]
  set(old_win, math.floor((get(old_win) + get(review.win)) / 2))
  -- With 'diff' already on, :diffthis works out each window's folds once, where it would otherwise do so twice.
  for _, win in ipairs({ old_win, review.win }) do
    vim.wo[win][0].diff = true
  end
  for _, win in ipairs({ old_win, review.win }) do
    api.nvim_win_call(win, vim.cmd.diffthis)
  end
  registry.defer(review, function()
    for _, win in ipairs({ old_win, review.win }) do
      if is_open(win) and vim.wo[win].diff then
        api.nvim_win_call(win, vim.cmd.diffoff)
      end
    end
  end)
end

---Opens the review's windows. Where `review.unfocused`, the user's own window and focus stay as they are.
---@param review claudecode.Review
---@return { target_window: integer, terminal_window: integer?, tab_number: integer? }
function M.open(review)
  local origin = api.nvim_get_current_win()
  local in_new_tab = config.get().diff_opts.open_in_new_tab or tab_is_taken()
  remember_focus(review)
  remember_sizes(review)

  local host, give_back = nil, nil
  registry.defer(review, function()
    if give_back then
      give_back()
    end
    local repurposed = give_back and not is_open(host) -- the proposal's window has become the user's
    if not repurposed then
      close(review, review.win, host)
    end
    if review.old_win ~= host then
      close(review, review.old_win)
    end
  end)
  local first = in_new_tab and open_tab(review) or nil
  host = not first and buffers.host_window(review.path, review.unfocused and review.old_buf and origin or nil) or nil
  if review.old_buf then
    give_back = host and borrow(review, host)
    review.old_win = first or host or buffers.open_main_window(review.old_buf)
    local side = review.layout == "vertical" and "right" or "below"
    review.win = api.nvim_open_win(review.buf, false, { split = side, win = review.old_win })
  else
    review.win = first or open_unified(review, host)
  end

  local terminal_window = resize_terminal(review)
  if review.old_win then
    start_diff(review, review.old_win)
  end
  local tab = in_new_tab and api.nvim_get_current_tabpage() or nil
  if review.unfocused then
    api.nvim_set_current_win(origin)
  elseif terminal_window and config.get().diff_opts.keep_terminal_focus then
    api.nvim_set_current_win(terminal_window)
    if config.get().terminal.auto_insert then
      vim.cmd.startinsert()
    end
  else
    api.nvim_set_current_win(review.win)
    vim.cmd.stopinsert()
  end
  return { target_window = review.old_win or host or review.win, terminal_window = terminal_window, tab_number = tab }
end

return M

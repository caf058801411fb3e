---Putting the screen back as it was before a pending text.
local buffers = require("claudecode.core.buffers")
local displaced = require("claudecode.core.buffers.displaced")
local registry = require("claudecode.core.pending.registry")
local scratch = require("claudecode.core.buffers.scratch")

local M = {}

local api = vim.api

---@param win? integer
---@return boolean
function M.is_open(win)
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

---Runs `action`, which opens or closes windows. Any other 'splitkeep' would move the cursors in the user's own.
---@generic T
---@param action fun(): T
---@return boolean ok, T|string result_or_problem
function M.keeping_cursors(action)
  local splitkeep = vim.o.splitkeep
  vim.o.splitkeep = "cursor"
  local ok, result = pcall(action)
  vim.o.splitkeep = splitkeep
  return ok, result
end

---@param pending claudecode.Pending
function M.remember_sizes(pending)
  local tab, layout, sizes, views = api.nvim_get_current_tabpage(), vim.fn.winlayout(), vim.fn.winrestcmd(), {}
  for _, win in ipairs(api.nvim_tabpage_list_wins(0)) do
    views[win] = api.nvim_win_call(win, vim.fn.winsaveview)
  end
  local lines, columns = vim.o.lines, vim.o.columns
  registry.defer(pending, function()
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
        if M.is_open(win) and api.nvim_win_get_cursor(win)[1] == view.lnum then
          api.nvim_win_call(win, function()
            vim.fn.winrestview({ topline = view.topline })
          end)
        end
      end
    end
  end)
end

---@param pending claudecode.Pending
function M.remember_focus(pending)
  local origin, was_typing = api.nvim_get_current_win(), api.nvim_get_mode().mode == "t"
  local previous = vim.fn.win_getid(vim.fn.winnr("#"))
  for _, other in ipairs(registry.list()) do
    if other.home and (origin == other.win or origin == other.old_win) then
      pending.home = other.home -- that pending text may end first, and take its windows along
    end
  end
  pending.home = pending.home or origin
  registry.defer(pending, function()
    origin = M.is_open(origin) and origin or pending.home or origin
    if pending.had_focus and M.is_open(origin) then
      api.nvim_set_current_win(origin)
      if M.is_open(previous) and vim.fn.win_id2win(previous) > 0 then -- for `<C-w>p`
        vim.cmd(("noautocmd call win_gotoid(%d) | noautocmd call win_gotoid(%d)"):format(previous, origin))
      end
      if was_typing and vim.bo.buftype == "terminal" then
        vim.cmd.startinsert()
      elseif api.nvim_get_mode().mode:find("^[iR]") then
        vim.cmd.stopinsert() -- keys meant for the pending text must not go to a file
      end
    end
  end)
end

---Closes a window of ours. A buffer that the user opened in it moves to `heir`, or keeps the window.
---@param pending claudecode.Pending
---@param win integer
---@param heir? integer
function M.close(pending, win, heir)
  if not M.is_open(win) then
    return
  end
  local buf = api.nvim_win_get_buf(win)
  local is_ours = buf == pending.buf or buf == pending.old_buf
  local is_blank = not is_ours and api.nvim_buf_get_name(buf) == "" and not vim.bo[buf].modified
  if not (is_ours or is_blank) then
    pending.had_focus = false
    if not (heir and M.is_open(heir)) then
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
---@param pending claudecode.Pending
---@param win integer
---@return fun()
function M.borrow(pending, win)
  local buf, view = api.nvim_win_get_buf(win), api.nvim_win_call(win, vim.fn.winsaveview)
  local tick = api.nvim_buf_get_changedtick(buf)
  pending.displaced = buffers.is_file(buf) and api.nvim_buf_get_name(buf) or nil
  show(win, pending.old_buf)
  local function show_during(action)
    if pending.settled or not M.is_open(win) or api.nvim_win_get_buf(win) ~= pending.old_buf then
      return action()
    end
    local old_view = api.nvim_win_call(win, vim.fn.winsaveview)
    show(win, buf)
    local ok, result = pcall(action)
    view, tick = api.nvim_win_call(win, vim.fn.winsaveview), api.nvim_buf_get_changedtick(buf)
    show(win, pending.old_buf)
    api.nvim_win_call(win, function()
      vim.fn.winrestview(old_view)
    end)
    assert(ok, result)
    return result
  end
  local forget = displaced.add(buf, show_during)
  return function()
    forget()
    local home = M.is_open(win) and win or pending.win -- the user may have closed it
    local shown = home and M.is_open(home) and api.nvim_win_get_buf(home)
    if home and (shown == pending.old_buf or shown == pending.buf) and api.nvim_buf_is_valid(buf) then
      show(home, buf)
      if api.nvim_buf_get_changedtick(buf) == tick then
        api.nvim_win_call(home, function()
          vim.fn.winrestview(view)
        end)
      end
    end
  end
end

return M

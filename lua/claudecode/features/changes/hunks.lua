---The hunk commands, on what Claude has written.
local buffers = require("claudecode.core.buffers")
local locate = require("claudecode.core.hunks.locate")
local messages = require("claudecode.util.messages")
local mirror = require("claudecode.features.changes.mirror")
local paths = require("claudecode.util.paths")
local request = require("claudecode.features.changes.request")
local signs = require("claudecode.features.changes.signs")
local windows = require("claudecode.core.buffers.windows")

local M = {}

---@param path string
---@param buf? integer
---@return claudecode.Span[]
local function hunks_in(path, buf)
  return buf and signs.hunks(buf)
    or vim.tbl_map(function(start)
      return { start = start, count = 1 }
    end, mirror.get(path) or {})
end

---The file with hunks after or before this one, round the end.
---@param here string
---@param direction 1|-1
---@return string?
local function next_file(here, direction)
  local files = vim.iter(mirror.paths())
  files = (direction > 0 and files or files:rev()):totable()
  return vim.iter(files):find(function(path)
    return direction > 0 and path > here or direction < 0 and path < here
  end) or files[1]
end

---@param row integer
local function jump(row)
  vim.cmd("normal! m'")
  vim.api.nvim_win_set_cursor(0, { row, 0 })
  vim.cmd("normal! zv")
end

---@param direction 1|-1
---@param row integer
---@param may_return boolean Whether it may come round to the current file.
---@return boolean moved
local function go(direction, row, may_return)
  local buf = vim.api.nvim_get_current_buf()
  local here = buffers.is_file(buf) and paths.real(vim.api.nvim_buf_get_name(buf)) or ""
  local hunk = locate.beyond(hunks_in(here, buf), buf, row, direction)
  local path = not hunk and next_file(here, direction)
  if path and (may_return or path ~= here) then
    buf = buffers.load(path)
    vim.bo[buf].buflisted = true
    vim.api.nvim_set_current_win(windows.host_window(path) or windows.open_main_window(buf))
    vim.cmd("hide buffer " .. buf)
    local hunks = hunks_in(path, buf)
    hunk = hunks[direction > 0 and 1 or #hunks]
  end
  if hunk then
    jump(locate.row(hunk, buf))
  end
  return hunk ~= nil
end

---@type claudecode.HunkActions
M.actions = {
  go = function(direction)
    if not go(direction, vim.fn.line("."), true) then
      messages.info("There is no proposal here, and no unreviewed change to go to.")
    end
  end,

  accept = function(first, last)
    local scope = request.rows(first, last)
    if scope then
      request.send("changes_keep", { scope = scope })
      if #locate.within(hunks_in(paths.real(scope.path), scope.buffer.buf), first, last) > 0 then
        go(1, last, false)
      end
    end
  end,

  reject = function(first, last, reason, force)
    local scope = request.rows(first, last)
    if scope then
      request.send("changes_revert", { scope = scope, reason = reason, force = force == true })
    end
  end,

  preview = function(row)
    local buf = vim.api.nvim_get_current_buf()
    local hunks = signs.hunks(buf)
    -- The marks of a buffer that has just been loaded are still on their way.
    if not hunks and buffers.is_file(buf) and mirror.get(paths.real(vim.api.nvim_buf_get_name(buf))) then
      return signs.when_set(buf, function()
        if vim.api.nvim_get_current_buf() == buf then
          M.actions.preview(row)
        end
      end)
    end
    local mark = locate.within(hunks or {}, row, row)[1]
    if not mark then
      messages.warn("There is no hunk here. :ClaudeCodeHunkNext goes to one.")
    elseif mark.old == "" then
      messages.info("This hunk has no old lines to show.")
    else
      signs.preview(mark)
    end
  end,
}

return M

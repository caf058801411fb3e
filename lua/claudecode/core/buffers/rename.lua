---Gives buffers the new names of files that have moved. They keep their unsaved edits, undo history and windows.
local base = require("claudecode.core.buffers.base")
local buffers = require("claudecode.core.buffers")
local in_place = require("claudecode.core.buffers.in_place")
local link = require("claudecode.binary.link")
local messages = require("claudecode.util.messages")
local paths = require("claudecode.util.paths")

local M = {}

---Renames a buffer, and leaves nothing under its old name.
---@param buf integer
---@param name string
function M.set_name(buf, name)
  local newest = vim.fn.bufnr("$")
  vim.api.nvim_buf_call(buf, function()
    vim.cmd("silent keepalt file " .. vim.fn.fnameescape(name))
  end)
  -- Neovim keeps the old name in a new buffer.
  for other = newest + 1, vim.fn.bufnr("$") do
    if vim.api.nvim_buf_is_valid(other) and not vim.api.nvim_buf_is_loaded(other) then
      vim.api.nvim_buf_delete(other, {})
    end
  end
end

---Frees the buffer's name for another.
---@param buf integer
local function set_aside(buf)
  M.set_name(buf, ("%s.%d"):format(vim.api.nvim_buf_get_name(buf), buf))
end

---@param buf integer
---@param heir integer Gets its windows.
local function retire(buf, heir)
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    local is_fixed = vim.wo[win].winfixbuf
    vim.wo[win].winfixbuf = false
    vim.api.nvim_win_set_buf(win, heir)
    vim.wo[win].winfixbuf = is_fixed
  end
  vim.bo[heir].buflisted = vim.bo[heir].buflisted or vim.fn.buflisted(buf) == 1
  if vim.api.nvim_buf_is_valid(buf) then
    vim.api.nvim_buf_delete(buf, {})
  end
end

---@param buf integer
---@param path string
local function move(buf, path)
  -- The file may still have a buffer from before it was moved away.
  local rival = vim.iter(buffers.of(path)):find(function(other)
    return other ~= buf
  end)
  if rival and vim.bo[rival].modified and vim.bo[buf].modified then
    local text = "Two buffers have unsaved edits of one file: %s has moved to %s."
    return messages.warn(text, vim.fn.bufname(buf), vim.fn.bufname(rival))
  elseif rival and vim.bo[rival].modified then
    return retire(buf, rival)
  elseif rival then
    set_aside(rival)
  end
  M.set_name(buf, path)
  local options = vim.bo[buf]
  local modified, readonly = options.modified, options.readonly
  -- A renamed buffer refuses `:write` (E13) until it has been written once.
  vim.api.nvim_buf_call(buf, function()
    in_place.refresh_timestamp(buf)
  end)
  options.modified, options.readonly = modified, readonly
  -- Last, since Neovim checks the file of a buffer that enters a window.
  if rival then
    retire(rival, buf)
  end
  link.notify("buffer_outdated", { path = path })
end

---@param moves { from: string, path: string }[] Real paths.
function M.apply(moves)
  base.find_saves()
  local targets, is_target, moving = {}, {}, {}
  for _, one in ipairs(moves) do
    targets[one.from], is_target[one.path] = one.path, true
  end
  for _, buf in ipairs(buffers.loaded_files()) do
    local from = paths.real(vim.api.nvim_buf_get_name(buf))
    moving[buf] = targets[from]
    -- Two files may have swapped their names.
    if moving[buf] and is_target[from] then
      set_aside(buf)
    end
  end
  for buf, path in pairs(moving) do
    move(buf, path)
  end
end

return M

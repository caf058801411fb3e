---Our quickfix list. It is reused while it is the current one, so that the user's older lists stay in the stack.
local windows = require("claudecode.core.buffers.windows")

local M = {}

local CONTEXT = { owner = "claudecode" }

---@class claudecode.Listed
---@field path string
---@field row integer
---@field text string

---@return boolean
local function is_current()
  return vim.deep_equal(vim.fn.getqflist({ context = 0 }).context, CONTEXT)
end

---Empties it, so that nobody acts on old entries while the new ones are on their way.
function M.clear()
  if is_current() then
    vim.fn.setqflist({}, "r", { items = {} })
  end
end

---Fills and shows it, and leaves the focus where it is.
---@param title string
---@param entries claudecode.Listed[]
function M.show(title, entries)
  local paths, loaded = require("claudecode.util.paths"), {}
  for _, buf in ipairs(require("claudecode.core.buffers").loaded_files()) do
    loaded[paths.real(vim.api.nvim_buf_get_name(buf))] = buf
  end
  local items = vim.tbl_map(function(entry)
    loaded[entry.path] = loaded[entry.path] or vim.fn.bufadd(entry.path)
    return { bufnr = loaded[entry.path], lnum = entry.row, text = entry.text }
  end, entries)
  vim.fn.setqflist({}, is_current() and "r" or " ", { title = title, context = CONTEXT, items = items })
  if not windows.user_is_busy() then
    local win = vim.api.nvim_get_current_win()
    vim.cmd("botright cwindow")
    if vim.api.nvim_win_is_valid(win) then
      vim.api.nvim_set_current_win(win)
    end
  end
end

return M

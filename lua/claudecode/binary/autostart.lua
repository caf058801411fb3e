---The start that `setup()` asks for. It waits until Neovim is idle, unless something needs the binary sooner.
---This file is apart from the rest so that `setup()` need not load them.

local M = {}

local is_due = false

---Starts the binary now, if `setup()` has asked for that and it has not happened yet.
function M.start_if_due()
  if is_due then
    is_due = false
    require("claudecode.binary").start()
  end
end

---@param wanted boolean The option `auto_start`.
function M.schedule(wanted)
  is_due = wanted
  vim.schedule(M.start_if_due)
end

---@return boolean was_due
function M.cancel()
  local was_due = is_due
  is_due = false
  return was_due
end

return M

---Waiting for the user: windows that change in mid-command would take their keys.
local windows = require("claudecode.core.buffers.windows")

local M = {}

---Calls back once, when the user has stopped typing.
---@param callback fun()
---@param pending? claudecode.Pending The wait ends with it.
function M.wait(callback, pending)
  local waiter
  local check = vim.schedule_wrap(function()
    if waiter and not (pending and pending.settled) and not windows.user_is_busy() then
      vim.api.nvim_del_autocmd(waiter)
      waiter = nil
      callback()
    end
  end)
  local events = { "ModeChanged", "CmdwinLeave" }
  waiter = vim.api.nvim_create_autocmd(events, { group = pending and pending.group, callback = check })
end

return M

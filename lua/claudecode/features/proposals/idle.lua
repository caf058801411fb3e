---Waiting for the user: windows that change in mid-command would take their keys.
local buffers = require("claudecode.buffers")

local M = {}

---Calls back once, when the user has stopped typing.
---@param callback fun()
---@param review? claudecode.Review The wait ends with it.
function M.wait(callback, review)
  local waiter
  local check = vim.schedule_wrap(function()
    if waiter and not (review and review.settled) and not buffers.user_is_busy() then
      vim.api.nvim_del_autocmd(waiter)
      waiter = nil
      callback()
    end
  end)
  local events = { "ModeChanged", "CmdwinLeave" }
  waiter = vim.api.nvim_create_autocmd(events, { group = review and review.group, callback = check })
end

return M

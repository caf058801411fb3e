---The hunk commands. Each goes to whatever has hunks under the cursor.
local M = { commands = {} }

---@class claudecode.HunkActions
---@field go fun(direction: 1|-1)
---@field accept fun(first: integer, last: integer)
---@field reject fun(first: integer, last: integer, reason?: string)
---@field preview fun(row: integer)

---@param act fun(actions: claudecode.HunkActions, call: vim.api.keyset.create_user_command.command_args)
---@return function
local function command(act)
  return function(call)
    local review = require("claudecode.review.registry").under_cursor()
    if review then
      act(require("claudecode.review.hunks").actions(review), call)
    else
      act(require("claudecode.changes.commands").hunks, call)
    end
  end
end

M.commands.next = command(function(actions)
  actions.go(1)
end)

M.commands.previous = command(function(actions)
  actions.go(-1)
end)

M.commands.accept = command(function(actions, call)
  actions.accept(call.line1, call.line2)
end)

M.commands.reject = command(function(actions, call)
  actions.reject(call.line1, call.line2, call.args ~= "" and call.args or nil)
end)

M.commands.preview = command(function(actions)
  actions.preview(vim.fn.line("."))
end)

return M

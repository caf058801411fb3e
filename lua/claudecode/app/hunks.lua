---The hunk commands. In a proposal they act on its hunks; anywhere else, on the changes that Claude has written.
local M = { commands = {} }

---@param act fun(actions: claudecode.HunkActions, call: vim.api.keyset.create_user_command.command_args)
---@return function
local function command(act)
  return function(call)
    local proposal = require("claudecode.features.proposals.registry").under_cursor()
    if proposal then
      act(require("claudecode.features.proposals.hunks").actions(proposal), call)
    else
      act(require("claudecode.features.changes.hunks").actions, call)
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
  actions.reject(call.line1, call.line2, call.args ~= "" and call.args or nil, call.bang)
end)

M.commands.preview = command(function(actions)
  actions.preview(vim.fn.line("."))
end)

return M

---The hunk commands. In a proposal they act on its hunks; anywhere else, on the changes that Claude has written.
local M = { commands = {}, operators = {} }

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

---As for `:delete`, a closed fold counts whole. Diff mode's folds do not: they close by themselves, over unchanged lines.
---@param first integer
---@param last integer
---@return integer first
---@return integer last
local function with_folds(first, last)
  if vim.wo.foldmethod == "diff" then
    return first, last
  end
  local top = vim.fn.foldclosed(first)
  return top == -1 and first or top, math.max(vim.fn.foldclosedend(last), last)
end

M.commands.next = command(function(actions)
  actions.go(1, vim.v.count1)
end)

M.commands.previous = command(function(actions)
  actions.go(-1, vim.v.count1)
end)

M.commands.accept = command(function(actions, call)
  actions.accept(with_folds(call.line1, call.line2))
end)

M.commands.reject = command(function(actions, call)
  local first, last = with_folds(call.line1, call.line2)
  actions.reject(first, last, call.args ~= "" and call.args or nil, call.bang)
end)

M.commands.preview = command(function(actions)
  actions.preview(with_folds(vim.fn.line("."), vim.fn.line(".")))
end)

---The mappings that keep and reject are operators, so that `.` repeats them.
for _, name in ipairs({ "ClaudeCodeHunkAccept", "ClaudeCodeHunkReject" }) do
  M.operators[name] = function()
    vim.cmd(("%d,%d%s"):format(vim.fn.line("'["), vim.fn.line("']"), name))
  end
end

return M

---The `User` events that the user's config can listen to.
local messages = require("claudecode.util.messages")

local M = {}

---Fires an event. If a handler fails, the user sees the error and the caller carries on.
---@param pattern string
---@param data table
function M.fire(pattern, data)
  local ok, problem = pcall(vim.api.nvim_exec_autocmds, "User", { pattern = pattern, data = data, modeline = false })
  if not ok then
    messages.error("A handler of %s failed: %s", pattern, problem)
  end
end

---Call this when `statusline()` or `sessions()` would now give something else.
function M.status_changed()
  if vim.v.exiting == vim.NIL then
    M.fire("ClaudeCodeStatusChanged", {})
    if #vim.api.nvim_list_uis() > 0 then
      vim.cmd("redrawstatus!")
    end
  end
end

return M

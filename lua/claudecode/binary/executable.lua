---Runs one of the binary's subcommands, and waits for it.
local M = {}

---Bun reads these two at start, and would run other code than ours.
M.BLANKED = { BUN_OPTIONS = "", BUN_BE_BUN = "" }

---@param args string[]
---@param timeout_ms integer
---@param env? table<string, string>
---@return vim.SystemCompleted
function M.run(args, timeout_ms, env)
  local binary = require("claudecode.paths").binary()
  if vim.fn.executable(binary) == 0 then
    return { code = 127, signal = 0, stderr = ("The binary %s is missing. Run :ClaudeCodeInstall."):format(binary) }
  end
  env = vim.tbl_extend("force", env or {}, M.BLANKED)
  return vim.system(vim.list_extend({ binary }, args), { env = env, text = true }):wait(timeout_ms)
end

return M

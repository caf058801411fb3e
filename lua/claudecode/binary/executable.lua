---The binary's file: where it is, and how to run one of its subcommands.
local paths = require("claudecode.util.paths")
local platform = require("claudecode.util.platform")

local M = {}

---Give these to every run of the binary. Bun reads them at start, and could otherwise run other code than ours.
M.SAFE_ENV = { BUN_OPTIONS = "", BUN_BE_BUN = "" }

---Where the installer puts the binary.
---@return string
function M.installed_path()
  return paths.root .. "/bin/claudecode-nvim" .. (platform.HOST == "win32" and ".exe" or ".bin")
end

---The binary to run. A `binary_path` that is a bare name is looked up on the PATH.
---@return string
function M.path()
  local own = require("claudecode.config").get().binary_path
  if not own then
    return M.installed_path()
  elseif own:find("[/\\]") then
    return paths.absolute(own)
  end
  local found = vim.fn.exepath(own)
  return found ~= "" and found or own
end

---Runs a subcommand, and waits for it.
---@param args string[]
---@param timeout_ms integer
---@param env? table<string, string>
---@return vim.SystemCompleted
function M.run(args, timeout_ms, env)
  local binary = M.path()
  if vim.fn.executable(binary) == 0 then
    return { code = 127, signal = 0, stderr = ("The binary %s is missing. Run :ClaudeCodeInstall."):format(binary) }
  end
  env = vim.tbl_extend("force", env or {}, M.SAFE_ENV)
  return vim.system(vim.list_extend({ binary }, args), { env = env, text = true }):wait(timeout_ms)
end

return M

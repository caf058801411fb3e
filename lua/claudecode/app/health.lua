---`:checkhealth claudecode`: the findings of `claudecode-nvim doctor`, and what can be said without the binary.
local M = {}

local TIMEOUT_MS = 30000
local REPORTS = { ok = "ok", info = "info", warning = "warn", failure = "error" }

---@param claude string
local function check_without_binary(claude)
  vim.health.ok("Neovim " .. tostring(vim.version()))
  if vim.fn.executable(claude) == 1 then
    vim.health.ok("The Claude Code CLI is at " .. vim.fn.exepath(claude))
  else
    vim.health.error(("`%s` was not found."):format(claude), "Install Claude Code, or set terminal_cmd to its path.")
  end
  vim.health.info("Lock files are in " .. require("claudecode.binary.lockfile").lock_dir)
  vim.health.info("The log is " .. require("claudecode.util.paths").log_file())
end

---A plugin manager does not put our command on the PATH.
---@param remedy string
---@return string
local function runnable(remedy)
  if vim.fn.executable("claudecode-nvim") == 1 then
    return remedy
  end
  return (
    remedy:gsub("`claudecode%-nvim ", function()
      return ("`%s "):format(vim.fn.shellescape(require("claudecode.util.paths").root .. "/bin/claudecode-nvim"))
    end)
  )
end

function M.check()
  vim.health.start("claudecode-nvim")
  if vim.fn.has("nvim-0.10") == 0 then
    return vim.health.error("This Neovim is too old.", "Upgrade to Neovim 0.10 or later.")
  end
  local words = require("claudecode.core.terminals.launch").split(require("claudecode.config").get().terminal_cmd)
  local claude = words and words[1] or "claude"
  local args = {
    "doctor",
    "--json",
    "--claude=" .. claude,
    "--nvim=" .. vim.v.progpath,
    "--plugin=" .. require("claudecode.util.paths").root,
  }
  if words and words[2] then
    vim.list_extend(args, { "--", unpack(words, 2) })
  end
  local result = require("claudecode.binary.executable").run(args, TIMEOUT_MS)
  local ok, report = pcall(vim.json.decode, result.stdout or "")
  if not ok then
    vim.health.error("The binary did not run: " .. vim.trim(result.stderr or ""), "Run :ClaudeCodeInstall.")
    return check_without_binary(claude)
  end
  for _, finding in ipairs(report.findings) do
    local advice = (finding.status == "warning" or finding.status == "failure") and finding.remedy or nil
    vim.health[REPORTS[finding.status]](finding.message, type(advice) == "string" and runnable(advice) or nil)
  end
  if not require("claudecode.binary").is_running() then
    vim.health.warn("The binary is not running in this Neovim.", "Run :ClaudeCodeStart.")
  end
end

return M

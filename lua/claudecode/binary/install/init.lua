---Whether the binary fits, and installing it from inside the editor.
local config = require("claudecode.config")
local executable = require("claudecode.binary.executable")
local messages = require("claudecode.util.messages")
local paths = require("claudecode.util.paths")
local sources = require("claudecode.binary.install.sources")

local M = {}

---Who waits for the install that is under way.
---@type fun(ok: boolean, text: string)[]?
local waiting

---@class claudecode.BinaryStatus
---@field path string
---@field ok boolean
---@field problem? string With its remedy.
---@field source_hash? string The checkout's.

---Starts nothing. A binary of the user's own is only looked for: its version is checked when it starts.
---@return claudecode.BinaryStatus
function M.status()
  local path, hash = executable.path(), sources.stamped_hash() or sources.hash()
  local problem
  if config.get().binary_path then
    if vim.fn.executable(path) == 0 then
      problem = "binary_path is %s, which is not an executable file. Correct the option, or remove it."
    end
  elseif vim.fn.executable(path) == 0 then
    problem = "The binary %s is missing. Run :ClaudeCodeInstall."
  elseif hash and not sources.is_stamped(hash) then
    problem = "The binary %s was not built from this checkout's sources. Run :ClaudeCodeInstall."
  end
  return { path = path, ok = not problem, problem = problem and problem:format(path), source_hash = hash }
end

---One line that replaces the last: more than that would stop the user at a hit-enter prompt.
---@param text string
local function show(text)
  vim.cmd.redraw()
  messages.info(vim.fn.strcharpart(text, 0, math.max(vim.v.echospace, 20)))
end

---Starts the installer, or joins the one that runs. Progress and success are shown; a failure is the caller's to report.
---@param on_done fun(ok: boolean, text: string)
function M.run(on_done)
  if waiting then
    return table.insert(waiting, on_done)
  end
  local listeners = { on_done }
  waiting = listeners
  require("claudecode.binary.install.job")(paths.root, show, function(ok, text)
    waiting = nil
    if vim.v.exiting ~= vim.NIL then
      return
    elseif ok then
      show(text)
    end
    for _, listener in ipairs(listeners) do
      listener(ok, text)
    end
  end)
end

---@return boolean
function M.is_under_way()
  return waiting ~= nil
end

return M

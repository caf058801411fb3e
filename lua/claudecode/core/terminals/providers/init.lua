---Picks the provider that the options name, or the native one where that cannot work.
local config = require("claudecode.config")
local messages = require("claudecode.util.messages")

local M = {}

---The module of each provider that `terminal.provider` can name. It loads on first use.
M.BUILT_IN = {
  native = "claudecode.core.terminals.providers.native",
  snacks = "claudecode.core.terminals.providers.snacks",
  tmux = "claudecode.core.terminals.providers.tmux",
  external = "claudecode.core.terminals.providers.external",
  none = "claudecode.core.terminals.providers.none",
}

local REQUIRED = { "setup", "open", "close", "simple_toggle", "focus_toggle", "get_active_bufnr", "is_available" }
local NEEDS = {
  snacks = "folke/snacks.nvim is not installed",
  tmux = "Neovim is not running inside tmux",
  external = "terminal.provider_opts.external_terminal_cmd is not set",
}

---What has been done for one `setup()`'s options.
---@type { options?: table, set_up?: boolean, warned?: boolean }
local done = {}

---@param name string
---@return claudecode.Provider
local function builtin(name)
  return require(M.BUILT_IN[name])
end

---@param custom table
---@param options table
---@return string? problem
local function try_custom(custom, options)
  local missing = vim.tbl_filter(function(name)
    return not vim.is_callable(custom[name])
  end, REQUIRED)
  if #missing > 0 then
    return "the custom provider lacks the function " .. table.concat(missing, ", ")
  end
  local ok, answer = pcall(custom.is_available)
  if not (ok and answer) then
    return ok and "the custom provider is not available" or "its is_available() failed: " .. tostring(answer)
  end
  if not done.set_up then
    done.set_up, answer = pcall(custom.setup, options)
  end
  return not done.set_up and "its setup() failed: " .. tostring(answer) or nil
end

---@return claudecode.Provider
---@return string kind "external", "custom", "none", or "managed" for one whose terminals are in the registry.
function M.current()
  local options = config.get().terminal
  local wanted, problem = options.provider, nil
  done = done.options == options and done or { options = options }
  if type(wanted) == "table" then
    problem = try_custom(wanted, options)
    if not problem then
      return wanted, "custom"
    end
  elseif wanted == "auto" then
    return builtin(builtin("snacks").is_available() and "snacks" or "native"), "managed"
  elseif builtin(wanted).is_available() then
    return builtin(wanted), (wanted == "external" or wanted == "none") and wanted or "managed"
  end
  if not done.warned then
    done.warned = true
    messages.warn("Cannot use terminal.provider: %s. Using the native terminal.", problem or NEEDS[wanted])
  end
  return builtin("native"), "managed"
end

return M

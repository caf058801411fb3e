---The user's options, merged with the defaults.
local M = {}

---@type table?
local current

---@param given table
---@return table
local function resolve(given)
  local defaults = {}
  for _, option in ipairs(require("claudecode.options")) do
    local section, key = option.key:match("^(.-)%.(.*)$")
    if section then
      defaults[section] = defaults[section] or {}
    end
    (defaults[section] or defaults)[key or option.key] = option.default
  end
  return vim.tbl_deep_extend("force", defaults, given)
end

---@param given? table
function M.set(given)
  current = resolve(given or {})
end

---The defaults, until `setup()` has run.
---@return table
function M.get()
  current = current or resolve({})
  return current
end

---`Settings` in src/editor/contract/core.ts.
---@return table
function M.for_binary()
  local options = M.get()
  return {
    log_level = options.log_level,
    connection_timeout = options.connection_timeout,
    connection_wait_delay = options.connection_wait_delay,
    mention_target = options.mention_target,
    exclude = options.exclude,
  }
end

return M

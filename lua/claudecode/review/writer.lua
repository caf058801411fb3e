---Tells a write that the user asked for from one made by `:wall`, 'autowrite' or an autosave plugin.
local registry = require("claudecode.review.registry")

local M = {}

---Watches keys for as long as the review lasts. `on_idle` also runs at each key and whenever Neovim rests.
---@param review claudecode.Review
---@param on_idle fun()
---@return fun(): boolean key_in_flight
function M.watch_keys(review, on_idle)
  local in_flight = false
  local function landed()
    in_flight = false
  end
  local listener = vim.on_key(function()
    on_idle()
    if not in_flight then
      vim.schedule(landed) -- ahead of any callback that this key schedules
    end
    in_flight = true
  end)
  registry.on(review, "SafeState", nil, function()
    landed()
    on_idle()
  end)
  registry.defer(review, function()
    vim.on_key(nil, listener)
  end)
  return function()
    return in_flight
  end
end

---Called from the BufWriteCmd `handler` itself.
---@param handler function
---@param key_in_flight boolean
---@return boolean
function M.is_automatic(handler, key_in_flight)
  local _, autocommands = vim.fn.expand("<stack>"):gsub("Autocommands for", "")
  if autocommands > 1 or vim.fn.state("c") ~= "" then -- a nested autocommand, or timer_start()
    return true
  end
  local bottom
  for level = 2, math.huge do
    local frame = debug.getinfo(level, "Sf")
    if not frame then
      break
    end
    bottom = frame
  end
  -- A Lua function at the bottom of the stack is a mapping's or command's if a key started it, else a callback.
  return bottom.func ~= handler and bottom.what ~= "main" and not key_in_flight
end

return M

---Whether a Claude whose process we cannot see is on its way: from its launch until it connects, or should have.
local config = require("claudecode.config")
local sessions = require("claudecode.core.sessions")

local M = {}

local CHECK_MS = 50
local timer = assert(vim.uv.new_timer())

function M.finish()
  timer:stop()
end

function M.begin()
  local deadline = vim.uv.now() + config.get().connection_timeout + config.get().connection_wait_delay
  timer:start(CHECK_MS, CHECK_MS, function()
    if sessions.count_connected() > 0 or vim.uv.now() > deadline then
      M.finish()
    end
  end)
end

---@return boolean
function M.is_under_way()
  return timer:is_active() == true
end

return M

---The time of day, finer than `os.time()` gives it.
local M = {}

---@return number milliseconds Since the epoch.
function M.now_ms()
  local seconds, microseconds = vim.uv.gettimeofday()
  return seconds * 1000 + microseconds / 1000
end

return M

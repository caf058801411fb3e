---Old lines and changed words for all of Claude's hunks, in the files' own buffers.
local M = {}

---@type table<integer, true>
local suspended = {}

---Stops drawing in a buffer in which the review panel draws, or goes on with it.
---@param buf integer
---@param on boolean
function M.suspend(buf, on)
  suspended[buf] = on or nil
end

return M

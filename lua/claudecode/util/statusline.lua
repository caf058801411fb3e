---For statuslines and winbars.
local M = {}

---Text that a statusline shows as it is.
---@param text string
---@return string
function M.literal(text)
  return (text:gsub("%c", " "):gsub("%%", "%%%%"))
end

return M

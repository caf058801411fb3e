---Whether code is running inside an autocommand, where others may not fire.
local M = {}

local RETRY_MS = 20

---How many autocommands are running.
---@return integer
function M.depth()
  -- The stack's entries are in the user's language.
  local phrase = vim.fn.gettext('%s Autocommands for "%s"'):match("%%s(.-)%%s") or "Autocommands for"
  return select(2, vim.fn.expand("<stack>"):gsub(vim.pesc(phrase), ""))
end

---Runs `action` now, or once the autocommand that is waiting (as for a formatter) has ended. No event marks that.
---@param action fun()
function M.outside(action)
  if M.depth() == 0 then
    return action()
  end
  vim.defer_fn(function()
    M.outside(action)
  end, RETRY_MS)
end

return M

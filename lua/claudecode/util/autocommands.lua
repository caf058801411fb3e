---Helpers for autocommands. Mind that while one is running, Neovim may fire no others.
local M = {}

local RETRY_MS = 20

---How many autocommands are running.
---@return integer
function M.depth()
  -- The stack's entries are in the user's language.
  local phrase = vim.fn.gettext('%s Autocommands for "%s"'):match("%%s(.-)%%s") or "Autocommands for"
  return select(2, vim.fn.expand("<stack>"):gsub(vim.pesc(phrase), ""))
end

---Runs `action` now, unless an autocommand is running (one that waits for a formatter, say). Then it runs after that.
---It polls, because no event marks the end of an autocommand.
---@param action fun()
function M.run_outside(action)
  if M.depth() == 0 then
    return action()
  end
  vim.defer_fn(function()
    M.run_outside(action)
  end, RETRY_MS)
end

---Calls `handler` with the buffer of each of these events, for as long as `group` lasts.
---@param group integer
---@param events string[]
---@param handler fun(buf: integer)
function M.on_buffer(group, events, handler)
  vim.api.nvim_create_autocmd(events, {
    group = group,
    callback = function(event)
      handler(event.buf)
    end,
  })
end

return M

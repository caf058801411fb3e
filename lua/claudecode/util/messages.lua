---Messages to the user, and `User` events to their config.
local M = {}

---@param level integer
---@return fun(text: string, ...: any)
local function at(level)
  return function(text, ...)
    vim.notify(select("#", ...) > 0 and text:format(...) or text, level, { title = "Claude Code" })
  end
end

M.info = at(vim.log.levels.INFO)
M.warn = at(vim.log.levels.WARN)
M.error = at(vim.log.levels.ERROR)

---The first few names, and a count of the rest.
---@param names string[]
---@param most integer
---@return string
function M.some(names, most)
  return table.concat(names, ", ", 1, math.min(#names, most))
    .. (#names > most and (" and %d more"):format(#names - most) or "")
end

---An error in the user's handler is theirs to see, and must not stop what fired the event.
---@param pattern string
---@param data table
function M.event(pattern, data)
  local ok, problem = pcall(vim.api.nvim_exec_autocmds, "User", { pattern = pattern, data = data, modeline = false })
  if not ok then
    M.error("A handler of %s failed: %s", pattern, problem)
  end
end

---What `statusline()` or `sessions()` gives has changed.
function M.status_changed()
  if vim.v.exiting == vim.NIL then
    M.event("ClaudeCodeStatusChanged", {})
    if #vim.api.nvim_list_uis() > 0 then
      vim.cmd("redrawstatus!")
    end
  end
end

return M

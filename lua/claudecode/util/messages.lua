---Messages to the user. With more arguments, the text is a format: `messages.warn("%s is gone.", name)`.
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

---The first few names, and a count of the rest: "a, b and 3 more".
---@param names string[]
---@param most integer
---@return string
function M.name_some(names, most)
  return table.concat(names, ", ", 1, math.min(#names, most))
    .. (#names > most and (" and %d more"):format(#names - most) or "")
end

return M

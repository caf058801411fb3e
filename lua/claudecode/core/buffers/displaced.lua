---Buffers that are hidden for a while, because a feature shows something else in their window.
---Neovim does not move a hidden buffer's folds and cursor with an edit, so the buffer gets its window back for a patch.

local M = {}

---@alias claudecode.ShowDuring fun(action: fun(): any): any Shows the buffer, runs `action`, and hides it again.

---@type { buf: integer, show_during: claudecode.ShowDuring }[]
local entries = {}

---@param buf integer
---@param show_during claudecode.ShowDuring
---@return fun() remove Call it when the buffer has its window back for good.
function M.add(buf, show_during)
  local entry = { buf = buf, show_during = show_during }
  table.insert(entries, entry)
  return function()
    entries = vim.tbl_filter(function(other)
      return other ~= entry
    end, entries)
  end
end

---Runs `action`. If the buffer is displaced, it is back in its window meanwhile.
---@generic T
---@param buf integer
---@param action fun(): T
---@return T
function M.in_its_window(buf, action)
  for _, entry in ipairs(entries) do
    if entry.buf == buf then
      return entry.show_during(action)
    end
  end
  return action()
end

return M

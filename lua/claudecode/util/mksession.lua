---Edits the `:mksession` file that Neovim has just written. No event comes before that write.

local M = {}

---Call it in SessionWritePost. It replaces each line by what `replace` gives for it; nil drops the line.
---@param replace fun(line: string): string?
function M.rewrite(replace)
  local path, lines = vim.v.this_session, {}
  local before = vim.fn.readfile(path)
  for _, line in ipairs(before) do
    lines[#lines + 1] = replace(line)
  end
  if not vim.deep_equal(lines, before) then
    vim.fn.writefile(lines, path)
  end
end

return M

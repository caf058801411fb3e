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

---Leaves the buffers whose names have `scheme` out of each file that is written while `group` lasts.
---@param group integer
---@param scheme string
function M.leave_out(group, scheme)
  vim.api.nvim_create_autocmd("SessionWritePost", {
    group = group,
    callback = function()
      M.rewrite(function(line)
        return not line:find(scheme, 1, true) and line or nil
      end)
    end,
  })
end

return M

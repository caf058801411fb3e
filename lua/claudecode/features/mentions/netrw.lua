---Reads netrw's listing, in each of its four styles.
local M = {}

local WIDE_STYLE, TREE_STYLE = 2, 3

---Takes off what netrw adds to a name: a link's target, and a sign of the file's type.
---@param path string
---@return string
local function undecorated(path)
  path = path:gsub("\t %-%->.*$", "")
  return vim.uv.fs_lstat(path) and path or (path:gsub("[@*=|]/?$", ""))
end

---@param row integer
---@return integer depth
---@return string name
local function tree_row(row)
  local indent = vim.fn["netrw#Expose"]("treedepthstring")
  local depth, name = 0, vim.fn.getline(row)
  while vim.startswith(name, indent) do
    depth, name = depth + 1, name:sub(#indent + 1)
  end
  return depth, name
end

---In a tree, `b:netrw_curdir` is the folder last opened, so the path comes from the rows above.
---@param row integer
---@return string?
local function tree_entry(row)
  local depth, name = tree_row(row)
  if depth == 0 then
    return name ~= "../" and name ~= "" and vim.w.netrw_treetop or nil
  end
  repeat
    row = row - 1
  until row < 1 or tree_row(row) < depth
  return undecorated(vim.fs.joinpath(depth > 1 and tree_entry(row) or vim.w.netrw_treetop, name))
end

---The path under the cursor.
---@return string?
function M.entry()
  local row, folder = vim.fn.line("."), vim.b.netrw_curdir
  -- Asked for a word in its banner, netrw acts on it: it changes the sorting, for one.
  if not folder or folder:find("^%a+://") or row < (vim.w.netrw_bannercnt or 0) then
    return nil
  elseif vim.w.netrw_liststyle == TREE_STYLE and vim.w.netrw_treetop then
    return tree_entry(row)
  end
  local name = vim.fn["netrw#Call"]("NetrwGetWord")
  return name ~= "" and name ~= "../" and name ~= "./" and undecorated(vim.fs.joinpath(folder, name)) or nil
end

---Every path on the row. The wide style has one in each column.
---@param row integer
---@return string[]
function M.row(row)
  local view, found = vim.fn.winsaveview(), {}
  local width = vim.fn.virtcol({ row, "$" }) - 1
  for cell = 1, width, vim.w.netrw_liststyle == WIDE_STYLE and vim.b.netrw_cpf or width + 1 do
    vim.fn.cursor(row, vim.fn.virtcol2col(0, row, cell))
    found[#found + 1] = M.entry()
  end
  vim.fn.winrestview(view)
  return found
end

---@return string[]
function M.marks()
  local marked = vim.fn["netrw#Expose"]("netrwmarkfilelist")
  return type(marked) == "table" and vim.tbl_map(undecorated, marked) or {}
end

return M

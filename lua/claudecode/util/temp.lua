---Neovim's private temporary folder, which a cleaner may empty or remove while Neovim runs.
local M = {}

---@type string?
local folder

---Always the first one. Neovim moves to another when it has gone, but running Claudes know this path.
---@return string
function M.folder()
  folder = folder or vim.fs.dirname(vim.fn.tempname())
  return folder
end

---Listens again, if Neovim's own socket has been removed. On macOS it lies in the temporary folder.
function M.restore_socket()
  local path = vim.v.servername
  if vim.startswith(path, "/") and not vim.uv.fs_stat(path) and vim.uv.fs_stat(vim.fs.dirname(path)) then
    pcall(vim.fn.serverstop, path)
    pcall(vim.fn.serverstart, path)
  end
end

return M

---Reads files without a buffer.
local M = {}

---A regular file's bytes. Anything else gives nil: opening a FIFO would block the editor.
---@param path string
---@param max_bytes? integer Reads only the file's start.
---@return string?
function M.read(path, max_bytes)
  local file = (vim.uv.fs_stat(path) or {}).type == "file" and io.open(path, "rb")
  if not file then
    return nil
  end
  local bytes = file:read(max_bytes or "*a")
  file:close()
  return bytes or ""
end

return M

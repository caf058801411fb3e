---Reads and writes files without a buffer.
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

---Writes the file in one step, for the user alone to read. It makes the folder if need be.
---@param path string
---@param text string
---@param is_synced boolean
---@return string? problem
function M.replace(path, text, is_synced)
  pcall(vim.fn.mkdir, vim.fs.dirname(path), "p", "448") -- 0700
  local file, temporary = vim.uv.fs_mkstemp(path .. "-XXXXXX")
  if not file then
    return temporary
  end
  local written, problem = vim.uv.fs_write(file, text)
  local is_whole = written == #text and (not is_synced or vim.uv.fs_fsync(file))
  if vim.uv.fs_close(file) and is_whole and vim.uv.fs_rename(temporary, path) then
    return nil
  end
  vim.uv.fs_unlink(temporary)
  return problem or "the disk may be full"
end

return M

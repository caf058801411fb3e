---What becomes of a text that did not reach Claude: the user keeps it.
local messages = require("claudecode.util.messages")
local paths = require("claudecode.util.paths")

local M = {}

---@param text string
---@return string? path Only if all of the text is there.
local function save(text)
  local folder = paths.state_dir() .. "/unsent"
  pcall(vim.fn.mkdir, folder, "p", "448") -- 0700
  local file, path = vim.uv.fs_mkstemp(("%s/%s-XXXXXX"):format(folder, os.date("%Y-%m-%d-%H%M%S")))
  if not file then
    return nil
  end
  local written = vim.uv.fs_write(file, text)
  if vim.uv.fs_close(file) and written == #text then
    return path
  end
  vim.uv.fs_unlink(path)
end

---Saves the text, and says where it is. If it cannot be saved, the message itself has it.
---@param text string
---@param reason string
function M.keep(text, reason)
  local path = save(text)
  local message = path and ("Not sent to Claude, but saved in %s: %s."):format(path, reason)
    or ("Not sent to Claude: %s. Your text could not be saved, so here it is:\n%s"):format(reason, text)
  if vim.v.exiting == vim.NIL then
    messages.warn(message)
  else
    -- selene: allow(incorrect_standard_library_use)
    io.stderr:write(message .. "\n")
  end
end

return M

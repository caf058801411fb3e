---Tells the binary of each save in this Neovim, so that it is not taken for Claude's.
local base = require("claudecode.core.buffers.base")
local encoding = require("claudecode.util.encoding")
local files = require("claudecode.util.files")
local link = require("claudecode.binary.link")
local silent = require("claudecode.core.buffers.silent")

local M = {}

---A larger file is compared as one piece, so the binary needs only what is on disk.
local MAX_SAVE_BYTES = 8 * 1024 * 1024

---Whether a tool of Claude's is running. Only then does the binary need a save's bytes.
local recording = false

---@param path string
---@return boolean
local function are_bytes_wanted(path)
  local stat = recording and vim.uv.fs_stat(path)
  return stat and stat.type == "file" and stat.size <= MAX_SAVE_BYTES or false
end

---@param path string
---@return string[]?
local function packed_file(path)
  local bytes = are_bytes_wanted(path) and files.read(path)
  return bytes and encoding.pack(bytes) or nil
end

---@param save claudecode.SilentSave
local function report_silent(save)
  local function packed(read)
    local bytes = read and are_bytes_wanted(save.path) and read()
    return bytes and encoding.pack(bytes) or nil
  end
  local after = packed(save.after) or packed_file(save.path)
  link.notify("buffer_saved", { path = save.path, before = packed(save.before), after = after })
end

---@param group integer
function M.track(group)
  silent.listener = report_silent
  local before
  vim.api.nvim_create_autocmd({ "BufWritePre", "FileWritePre", "FileAppendPre" }, {
    group = group,
    callback = function(event)
      before = packed_file(event.match)
    end,
  })
  vim.api.nvim_create_autocmd({ "BufWritePost", "FileWritePost", "FileAppendPost" }, {
    group = group,
    callback = function(event)
      link.notify("buffer_saved", { path = event.match, before = before, after = packed_file(event.match) })
      before = nil
    end,
  })
end

---@param on boolean
function M.set_recording(on)
  recording = on
  if on then
    base.find_saves()
  end
end

return M

---Remembers each buffer's base: its text when it last matched the file on disk.
---The binary compares with the base to tell the user's unsaved edits from what Claude wrote.
local autocommands = require("claudecode.util.autocommands")
local buffers = require("claudecode.core.buffers")
local encoding = require("claudecode.util.encoding")

local M = {}

local MAX_BASE_BYTES = 32 * 1024 * 1024

---By buffer: its base.
---@type table<integer, string>
local bases = {}
---By buffer: its `changedtick` then.
---@type table<integer, integer>
local base_ticks = {}
---Buffers whose conflict the user has been told of.
---@type table<integer, boolean>
local conflicted = {}
---@param buf integer
local function remember(buf)
  if buffers.is_file(buf) and not vim.bo[buf].modified then
    local size = vim.api.nvim_buf_get_offset(buf, vim.api.nvim_buf_line_count(buf))
    bases[buf], conflicted[buf] = size <= MAX_BASE_BYTES and encoding.buffer_text(buf) or nil, nil
    base_ticks[buf] = vim.api.nvim_buf_get_changedtick(buf)
  end
end

---A buffer may have been edited before the binary started, as when the plugin loads lazily. Its base is then the file.
---@param buf integer
local function remember_file(buf)
  local name = vim.api.nvim_buf_get_name(buf)
  if vim.bo[buf].modified and vim.fn.filereadable(name) == 1 and vim.fn.getfsize(name) <= MAX_BASE_BYTES then
    bases[buf] = encoding.join_lines(vim.fn.readfile(name))
  end
end

---Keeps the bases up to date for as long as `group` lasts.
---@param group integer
function M.track(group)
  bases, base_ticks, conflicted = {}, {}, {}
  vim.tbl_map(remember, buffers.loaded_files())
  vim.tbl_map(remember_file, buffers.loaded_files())
  autocommands.on_buffer(group, { "BufReadPost", "BufNewFile", "BufWritePost" }, remember)
  if vim.fn.exists("##BufModifiedSet") == 1 then
    -- It comes late enough to tell of `:noautocmd write` too.
    autocommands.on_buffer(group, { "BufModifiedSet" }, function(buf)
      if base_ticks[buf] ~= vim.api.nvim_buf_get_changedtick(buf) then
        remember(buf)
      end
    end)
  end
  autocommands.on_buffer(group, { "BufUnload" }, function(buf)
    bases[buf], base_ticks[buf], conflicted[buf] = nil, nil, nil
  end)
end

---Call it after a patch.
---@param buf integer
---@param text? string The new base. Nil if the buffer now matches its file.
---@param has_conflict boolean
function M.set(buf, text, has_conflict)
  bases[buf], conflicted[buf] = text, has_conflict or nil
  remember(buf)
end

---@param buf integer
---@return boolean
function M.is_conflicted(buf)
  return conflicted[buf] == true
end

---@return integer? buf
function M.any_conflicted()
  return (next(conflicted))
end

---What the binary needs to know of a buffer: `BufferState` in src/transport/nvim/contract/buffers.ts.
---@param buf integer
---@return table
function M.state_of(buf)
  local options = vim.bo[buf]
  return {
    buf = buf,
    tick = vim.api.nvim_buf_get_changedtick(buf),
    modified = options.modified,
    encoding = options.binary and "" or options.fileencoding,
    format = options.fileformat,
    text = encoding.pack(encoding.buffer_text(buf)),
    base = options.modified and bases[buf] and encoding.pack(bases[buf]) or nil,
  }
end

return M

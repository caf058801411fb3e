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
---By buffer: the `changedtick` at which its text was its base.
---@type table<integer, integer>
local base_ticks = {}
---By buffer: the name by which the binary knows that text.
---@type table<integer, string>
local versions = {}
---Buffers whose conflict the user has been told of.
---@type table<integer, boolean>
local conflicted = {}
---@param buf integer
local function remember(buf)
  if buffers.is_file(buf) and not vim.bo[buf].modified then
    local size = vim.api.nvim_buf_get_offset(buf, vim.api.nvim_buf_line_count(buf))
    bases[buf], conflicted[buf] = size <= MAX_BASE_BYTES and encoding.buffer_text(buf) or nil, nil
    base_ticks[buf] = vim.api.nvim_buf_get_changedtick(buf)
    versions[buf] = ("%d:%d"):format(buf, base_ticks[buf])
  end
end

---Reads an unmodified buffer's base, unless it is known. Reading a large buffer takes longer than all else in following.
---@param buf integer
local function refresh(buf)
  if base_ticks[buf] ~= vim.api.nvim_buf_get_changedtick(buf) then
    remember(buf)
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
  bases, base_ticks, versions, conflicted = {}, {}, {}, {}
  vim.tbl_map(remember, buffers.loaded_files())
  vim.tbl_map(remember_file, buffers.loaded_files())
  autocommands.on_buffer(group, { "BufReadPost", "BufNewFile", "BufWritePost" }, remember)
  if vim.fn.exists("##BufModifiedSet") == 1 then
    -- It comes late enough to tell of `:noautocmd write` too.
    autocommands.on_buffer(group, { "BufModifiedSet" }, refresh)
  end
  autocommands.on_buffer(group, { "BufUnload" }, function(buf)
    bases[buf], base_ticks[buf], versions[buf], conflicted[buf] = nil, nil, nil, nil
  end)
end

---Call it after a patch.
---@param patch claudecode.Patch
function M.advance(patch)
  local buf, splice = patch.buf, patch.splice
  local old = base_ticks[buf] == patch.tick and bases[buf]
  bases[buf], base_ticks[buf], conflicted[buf] = patch.base, nil, patch.conflict or nil
  if old and splice then
    bases[buf] = old:sub(1, splice.head) .. splice.text .. old:sub(#old - splice.tail + 1)
    base_ticks[buf], versions[buf] = vim.api.nvim_buf_get_changedtick(buf), splice.version
  end
  refresh(buf)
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
---@param known? string The version of a text that the binary has already.
---@return table
function M.state_of(buf, known)
  refresh(buf)
  local options, tick = vim.bo[buf], vim.api.nvim_buf_get_changedtick(buf)
  local text = base_ticks[buf] == tick and bases[buf] or nil
  local version = text and not options.modified and versions[buf] or nil
  return {
    buf = buf,
    tick = tick,
    modified = options.modified,
    encoding = options.binary and "" or options.fileencoding,
    format = options.fileformat,
    text = version and version == known and {} or encoding.pack(text or encoding.buffer_text(buf)),
    version = version,
    base = options.modified and bases[buf] and encoding.pack(bases[buf]) or nil,
  }
end

return M

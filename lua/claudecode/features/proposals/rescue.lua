---Keeps text that the user has accepted, until Claude has written it.
local buffers = require("claudecode.core.buffers")
local encoding = require("claudecode.util.encoding")
local files = require("claudecode.util.files")
local kept = require("claudecode.core.pending.kept")
local messages = require("claudecode.util.messages")
local paths = require("claudecode.util.paths")
local scratch = require("claudecode.core.buffers.scratch")

local M = {}

---Text that the user accepted, until Claude has written it.
---@class claudecode.Accepted
---@field id integer
---@field path string
---@field text string
---@field merged_from? string The unsaved text of the file's buffer that it includes.
---@field told? boolean
---@field shown_in? integer The buffer that has it, since the file's own could not.

---@type claudecode.Accepted[]
local accepted = {}

---@param record claudecode.Accepted
function M.await_write(record)
  table.insert(accepted, record)
end

---@param id integer
function M.written(id)
  accepted = vim.tbl_filter(function(record)
    return record.id ~= id
  end, accepted)
end

---Compares without the binary, which may be gone.
---@param record claudecode.Accepted
---@return boolean
local function is_on_disk(record)
  local text = files.read(record.path)
  if not text then
    return false
  end
  text = text:sub(1, 2) == "\255\254" and vim.iconv(text, "utf-16le", "utf-8") or text
  return text:gsub("^\239\187\191", ""):gsub("\r\n", "\n"):gsub("\n$", "") == record.text:sub(1, -2)
end

local function forget_written()
  accepted = vim.tbl_filter(function(record)
    return not is_on_disk(record)
  end, accepted)
end

---Tells the user, once, of accepted text that is not on disk: of one proposal, or of all.
---@param id? integer
function M.report_unwritten(id)
  for _, record in ipairs(accepted) do
    if (id or record.id) == record.id and not record.told and not is_on_disk(record) then
      record.told = true
      messages.warn("%s not written; :ClaudeCodeCloseAllDiffs recovers it.", vim.fs.basename(record.path))
    end
  end
end

---@param record claudecode.Accepted
local function put_in_buffer(record)
  local buf = buffers.load(record.path)
  local text = encoding.buffer_text(buf)
  if not vim.bo[buf].modifiable then
    error("its buffer is not modifiable", 0)
  elseif vim.bo[buf].modified and text ~= record.merged_from and text ~= record.text then
    error("its buffer has other unsaved edits", 0)
  end
  vim.bo[buf].buflisted = true
  vim.api.nvim_buf_call(buf, function()
    local whole = { start = 0, count = vim.api.nvim_buf_line_count(buf), text = record.text }
    require("claudecode.core.buffers.in_place").apply(buf, { whole })
  end)
end

---Puts each accepted but unwritten text in its file's buffer, unsaved.
function M.recover_unwritten()
  forget_written()
  for _, record in ipairs(accepted) do
    local shown = record.shown_in and vim.api.nvim_buf_is_loaded(record.shown_in) and record.shown_in or nil
    record.text = shown and encoding.buffer_text(shown) or record.text
    local ok, problem = pcall(put_in_buffer, record)
    if ok then
      M.written(record.id)
      scratch.wipe(shown)
      messages.info("The accepted text is in the buffer of %s, unsaved.", paths.short(record.path))
    else
      record.shown_in = shown or kept.create("proposal", record.path, record.text)
      if vim.fn.bufwinid(record.shown_in) == -1 then
        vim.api.nvim_open_win(record.shown_in, false, { split = "below", win = -1 })
      end
      local text =
        "The accepted text for %s stays open, since %s. Correct that, then run :ClaudeCodeCloseAllDiffs again."
      messages.warn(text, paths.short(record.path), problem)
    end
  end
end

---@param folder string
---@param record claudecode.Accepted
---@return string? path Only if all of the text is there.
local function save_in(folder, record)
  local path = ("%s/%d-%s"):format(folder, record.id, vim.fs.basename(record.path))
  local file = pcall(vim.fn.mkdir, folder, "p", "448") and vim.uv.fs_open(path, "wx", 384) -- 0700, 0600
  if not file then
    return nil
  end
  local written = vim.uv.fs_write(file, record.text)
  if vim.uv.fs_close(file) and written == #record.text then
    return path
  end
  vim.uv.fs_unlink(path)
end

---Quitting ends Claude too, perhaps before its write: the text then goes to a file, or failing that to the terminal.
function M.save_unwritten()
  forget_written()
  for _, record in ipairs(accepted) do
    local path = save_in(paths.state_dir() .. "/unwritten", record) or save_in(vim.uv.os_tmpdir() or "/tmp", record)
    local where = path and "is in " .. path or "could not be saved either, so here it is:\n" .. record.text
    -- selene: allow(incorrect_standard_library_use)
    io.stderr:write(("Claude did not write %s. The text that you accepted %s\n"):format(record.path, where))
  end
end

return M

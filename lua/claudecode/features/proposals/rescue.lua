---Keeps text that the user has accepted, until Claude has written it.
local buffers = require("claudecode.core.buffers")
local encoding = require("claudecode.util.encoding")
local files = require("claudecode.util.files")
local messages = require("claudecode.util.messages")
local paths = require("claudecode.util.paths")
local scratch = require("claudecode.core.buffers.scratch")
local typed = require("claudecode.core.typed")
local typed_buffer = require("claudecode.core.typed.buffer")

local M = {}

---Text that the user accepted, until Claude has written it.
---@class claudecode.Accepted
---@field id integer
---@field path string
---@field text string
---@field merged_from? string The unsaved text of the file's buffer that it includes.
---@field typed claudecode.Typed The stored copy. It gets its own buffer if the file's cannot take the text.
---@field is_cell? boolean The text is one cell of that notebook, and must never replace the file's.
---@field told? boolean

---@type claudecode.Accepted[]
local accepted = {}

---@param proposal claudecode.Proposal
---@param text string
function M.await_write(proposal, text)
  local path = proposal.new_path
  local stored = typed.store({ kind = "accepted", file = path }, text)
  table.insert(accepted, {
    id = proposal.id,
    path = path,
    text = text,
    merged_from = proposal.merged_from,
    is_cell = proposal.cell ~= nil,
    typed = stored,
  })
end

---@param is_written fun(record: claudecode.Accepted): boolean
local function forget(is_written)
  local rest = {}
  for _, record in ipairs(accepted) do
    if not is_written(record) then
      table.insert(rest, record)
    elseif not record.typed.buf then -- there, the user may have typed more
      record.typed:remove()
    end
  end
  accepted = rest
end

---@param id integer
function M.written(id)
  forget(function(record)
    return record.id == id
  end)
end

---@param json string
---@param wanted string
---@return boolean
local function has_cell(json, wanted)
  local is_notebook, found = pcall(function()
    return vim.iter(vim.json.decode(json).cells):any(function(cell)
      local source = type(cell.source) == "table" and table.concat(cell.source) or cell.source
      return source:gsub("\r\n", "\n"):gsub("\n$", "") == wanted:sub(1, -2)
    end)
  end)
  return is_notebook and found
end

---Compares without the binary, which may be gone.
---@param path string
---@param wanted string
---@return boolean
function M.is_on_disk(path, wanted)
  local text = files.read(path)
  if not text then
    return false
  end
  text = text:sub(1, 2) == "\255\254" and vim.iconv(text, "utf-16le", "utf-8") or text
  text = text:gsub("^\239\187\191", ""):gsub("\r\n", "\n"):gsub("\n$", "")
  return text == wanted:sub(1, -2) or (vim.endswith(path, ".ipynb") and has_cell(text, wanted))
end

local function forget_written()
  forget(function(record)
    return M.is_on_disk(record.path, record.text)
  end)
end

---Tells the user, once, of accepted text that is not on disk: of one proposal, or of all.
---@param id? integer
function M.report_unwritten(id)
  forget_written()
  for _, record in ipairs(accepted) do
    -- The removal of a cell has no text to recover.
    if (id or record.id) == record.id and not record.told and (record.typed.text or not record.is_cell) then
      record.told, record.typed.is_offered = true, true
      local remedy = record.is_cell and ":ClaudeCodeRecover opens the cell" or ":ClaudeCodeCloseAllDiffs recovers it"
      messages.warn("%s not written; %s.", vim.fs.basename(record.path), remedy)
    end
  end
end

---Keeps a copy of the text on disk until the buffer is saved, since the buffer may have no swap file.
---@param buf integer
---@param record claudecode.Accepted
local function store_until_saved(buf, record)
  local copy = typed.store({ kind = "accepted", file = record.path }, record.text)
  local group = vim.api.nvim_create_augroup(("claudecode.accepted.%.0f"):format(record.id), {})
  vim.api.nvim_create_autocmd({ "BufWritePost", "BufUnload" }, {
    group = group,
    buffer = buf,
    callback = function(event)
      if event.event == "BufWritePost" or vim.v.exiting == vim.NIL then
        copy:remove()
      end
      vim.api.nvim_del_augroup_by_id(group)
    end,
  })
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
  store_until_saved(buf, record)
end

---Puts each accepted but unwritten text in its file's buffer, unsaved.
function M.recover_unwritten()
  forget_written()
  local whole_files = vim.tbl_filter(function(record)
    return not record.is_cell
  end, accepted)
  for _, record in ipairs(whole_files) do
    local shown = record.typed.buf
    record.text = shown and encoding.buffer_text(shown) or record.text
    local ok, problem = pcall(put_in_buffer, record)
    if ok then
      scratch.wipe(shown)
      M.written(record.id)
      messages.info("The accepted text is in the buffer of %s, unsaved.", paths.short(record.path))
    else
      record.typed:take()
      record.typed:save(record.text)
      shown = typed_buffer.of(record.typed)
      if vim.fn.bufwinid(shown) == -1 then
        vim.api.nvim_open_win(shown, false, { split = "below", win = -1 })
      end
      local text =
        "The accepted text for %s stays open, since %s. Correct that, then run :ClaudeCodeCloseAllDiffs again."
      messages.warn(text, paths.short(record.path), problem)
    end
  end
end

---Quitting ends Claude too, perhaps before its write. `core/typed` prints any text that it could not save.
function M.report_at_exit()
  forget_written()
  for _, record in ipairs(accepted) do
    if record.typed.text and not record.typed.is_discarded then
      local where = record.typed.is_unsaved and "" or (" The text that you accepted is in %s"):format(record.typed.path)
      messages.at_exit(("Claude did not write %s.%s"):format(record.path, where))
    end
  end
end

return M

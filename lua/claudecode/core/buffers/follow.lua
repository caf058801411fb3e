---Brings buffers up to what Claude wrote, by patching them: a reload would lose marks, folds and unsaved edits.
local buffers = require("claudecode.buffers")
local link = require("claudecode.link")
local nesting = require("claudecode.nesting")
local paths = require("claudecode.paths")
local say = require("claudecode.say")
local surgery = require("claudecode.follow.surgery")
local wire = require("claudecode.wire")

local M = { calls = {}, commands = {} }

local MAX_BASE_BYTES = 32 * 1024 * 1024

---By buffer: its text when it last matched the disk, which tells the user's edits from Claude's.
---@type table<integer, string>
local bases = {}
---By buffer: its `changedtick` then.
---@type table<integer, integer>
local base_ticks = {}
---Buffers whose conflict the user has been told of.
---@type table<integer, boolean>
local conflicted = {}
---Real paths whose changes the binary follows.
---@type table<string, boolean>
local expected = {}
---Whether a shell command of Claude's is running, which may write any file.
local expects_all = false

---Buffers whose 'autoread' is off while their file is followed.
---@type table<integer, boolean>
local held = {}

---Keeps Neovim from acting on Claude's write before the binary has: by a reload, which misplaces marks and
---folds, or by W13, which no handler can stop.
---@param buf integer
local function hold(buf)
  local name = vim.api.nvim_buf_get_name(buf)
  if
    not next(expected)
    or not buffers.is_file(buf)
    or not expected[paths.real(name)]
    or surgery.has_own_writer(buf)
  then
    return
  end
  local options = vim.bo[buf]
  if options.autoread == nil then -- the user has not set it for this buffer
    held[buf], options.autoread = true, false
  end
  nesting.outside(function()
    if vim.api.nvim_buf_is_loaded(buf) and not vim.uv.fs_stat(name) then
      local modified = options.modified
      vim.api.nvim_buf_call(buf, function()
        surgery.refresh_timestamp(buf)
      end)
      options.modified = modified
    end
  end)
end

---@param buf integer
local function release(buf)
  if held[buf] and vim.api.nvim_buf_is_loaded(buf) then
    vim.api.nvim_buf_call(buf, function()
      vim.cmd("set autoread<")
    end)
  end
  held[buf] = nil
end

link.on("down", function()
  expected, expects_all = {}, false
  vim.tbl_map(release, vim.tbl_keys(held))
end)

---@param buf integer
local function remember(buf)
  if buffers.is_file(buf) and not vim.bo[buf].modified then
    local size = vim.api.nvim_buf_get_offset(buf, vim.api.nvim_buf_line_count(buf))
    bases[buf], conflicted[buf] = size <= MAX_BASE_BYTES and wire.buffer_text(buf) or nil, nil
    base_ticks[buf] = vim.api.nvim_buf_get_changedtick(buf)
  end
end

---For edits that are older than the server, as when the plugin loads lazily, the base is the file.
---@param buf integer
local function remember_file(buf)
  local name = vim.api.nvim_buf_get_name(buf)
  if vim.bo[buf].modified and vim.fn.filereadable(name) == 1 and vim.fn.getfsize(name) <= MAX_BASE_BYTES then
    bases[buf] = wire.join(vim.fn.readfile(name))
  end
end

---Having any handler turns Neovim's prompt off, so it is asked for again where the change is not Claude's.
---@param buf integer
local function on_changed_outside(buf)
  local path = paths.real(vim.api.nvim_buf_get_name(buf))
  local is_followed = expected[path]
    or (expects_all and vim.v.fcs_reason ~= "deleted" and not surgery.has_own_writer(buf))
  if is_followed and link.notify("buffer_outdated", { path = path }) then
    vim.v.fcs_choice = ""
  elseif #vim.api.nvim_get_autocmds({ event = "FileChangedShell" }) == 1 then
    vim.v.fcs_choice = "ask"
  end
end

---@param group integer
function M.track(group)
  bases, base_ticks, conflicted = {}, {}, {}
  vim.tbl_map(remember, buffers.loaded_files())
  vim.tbl_map(remember_file, buffers.loaded_files())
  ---@param events string[]
  ---@param handler fun(buf: integer)
  local function on(events, handler)
    vim.api.nvim_create_autocmd(events, {
      group = group,
      callback = function(event)
        handler(event.buf)
      end,
    })
  end
  on({ "BufReadPost", "BufNewFile", "BufWritePost" }, remember)
  if vim.fn.exists("##BufModifiedSet") == 1 then
    -- It comes late enough to tell of `:noautocmd write` too.
    on({ "BufModifiedSet" }, function(buf)
      if base_ticks[buf] ~= vim.api.nvim_buf_get_changedtick(buf) then
        remember(buf)
      end
    end)
  end
  on({ "BufReadPost", "BufNewFile" }, function(buf)
    vim.schedule(function()
      if vim.api.nvim_buf_is_loaded(buf) then
        hold(buf)
      end
    end)
  end)
  on({ "SessionWritePost" }, function()
    if next(held) then
      require("claudecode.review.session").rewrite(function(line)
        return line ~= "setlocal noautoread" and line or nil
      end)
    end
  end)
  on({ "BufUnload" }, function(buf)
    release(buf)
    bases[buf], base_ticks[buf], conflicted[buf] = nil, nil, nil
  end)
  on({ "FileChangedShell" }, on_changed_outside)
end

---@param params { path: string, expected: boolean }
function M.calls.expect(params)
  expected[params.path] = params.expected or nil
  vim.tbl_map(params.expected and hold or release, buffers.of(params.path))
end

---@param params { expected: boolean }
function M.calls.expect_all(params)
  expects_all = params.expected
end

---@return string[]
function M.calls.loaded()
  return vim.tbl_map(vim.api.nvim_buf_get_name, buffers.loaded_files())
end

---`Snapshot` in src/editor/contract/buffers.ts.
---@param buf integer
---@return table
function M.snapshot(buf)
  local options = vim.bo[buf]
  return {
    buf = buf,
    tick = vim.api.nvim_buf_get_changedtick(buf),
    modified = options.modified,
    encoding = options.binary and "" or options.fileencoding,
    format = options.fileformat,
    text = wire.pack(wire.buffer_text(buf)),
    base = options.modified and bases[buf] and wire.pack(bases[buf]) or nil,
  }
end

---@param params { path: string, only_modified?: boolean }
---@return table[]
function M.calls.read(params)
  local wanted = vim.tbl_filter(function(buf)
    return vim.bo[buf].modified or not params.only_modified
  end, buffers.of(params.path))
  return vim.tbl_map(M.snapshot, wanted)
end

---Opens the conflict of the current buffer, or of any, as a review.
function M.commands.conflict()
  local current = vim.api.nvim_get_current_buf()
  local buf = conflicted[current] and current or next(conflicted)
  if not (buf and link.notify("conflict_wanted", { path = vim.api.nvim_buf_get_name(buf) })) then
    say.info("No unsaved edit conflicts with a change of Claude's.")
  end
end

---@class claudecode.Patch `Patch` in src/editor/contract/buffers.ts.
---@field buf integer
---@field tick integer
---@field edits { start: integer, count: integer, text: string }[]
---@field disk { size: integer, mtime_ms: number }
---@field options table<string, any>
---@field base? string
---@field conflict boolean

---@param patch claudecode.Patch
---@return boolean
local function is_current(patch)
  if not vim.api.nvim_buf_is_loaded(patch.buf) or vim.api.nvim_buf_get_changedtick(patch.buf) ~= patch.tick then
    return false
  end
  local stat = vim.uv.fs_stat(vim.api.nvim_buf_get_name(patch.buf))
  return stat ~= nil
    and stat.size == patch.disk.size
    and math.abs(stat.mtime.sec * 1000 + stat.mtime.nsec / 1e6 - patch.disk.mtime_ms) < 1
end

---@param patch claudecode.Patch
---@return boolean applied
local function apply_patch(patch)
  if not is_current(patch) then
    return false
  end
  local buf, options = patch.buf, vim.bo[patch.buf]
  if surgery.has_own_writer(buf) then
    vim.cmd.checktime(tostring(buf))
    return true
  end
  local modifiable, readonly = options.modifiable, options.readonly
  options.modifiable, options.readonly = true, false
  local anchor = vim.fn.getpos("v")
  vim.api.nvim_buf_call(buf, function()
    if #patch.edits > 0 then
      -- Only a buffer that has lost every line is saved as no bytes.
      local is_empty = patch.disk.size == 0 and not patch.base
      local everything = { start = 0, count = vim.api.nvim_buf_line_count(buf), text = "" }
      surgery.apply(buf, is_empty and { everything } or patch.edits)
    end
    for name, value in pairs(patch.options) do
      if options[name] ~= value then
        options[name] = value
      end
    end
    surgery.refresh_timestamp(buf)
  end)
  surgery.move_selection(buf, anchor, patch.edits)
  options.modified = patch.base ~= nil
  options.modifiable, options.readonly = modifiable, readonly
  if patch.conflict and not conflicted[buf] then
    say.warn(
      "%s: your unsaved text conflicts, and stays. See :ClaudeCodeConflict",
      vim.fs.basename(vim.api.nvim_buf_get_name(buf))
    )
  end
  bases[buf], conflicted[buf] = patch.base, patch.conflict or nil
  remember(buf)
  return true
end

---A hidden buffer's folds and cursor do not shift, so one that has lent its window to a review gets it back meanwhile.
---@param patch claudecode.Patch
---@return boolean applied
local function in_its_window(patch)
  local function action()
    return apply_patch(patch)
  end
  local name = #patch.edits > 0 and is_current(patch) and vim.api.nvim_buf_get_name(patch.buf)
  for _, review in ipairs(name and require("claudecode.review.registry").list() or {}) do
    if review.displaced == name and review.with_displaced then
      return review.with_displaced(patch.buf, action)
    end
  end
  return action()
end

---@param patch claudecode.Patch
---@return fun(done: fun(applied?: boolean, problem?: string))
function M.calls.patch(patch)
  return function(done)
    nesting.outside(function()
      local ok, result = pcall(in_its_window, patch)
      done(ok and result, not ok and tostring(result) or nil)
    end)
  end
end

return M

---The files that Claude is about to write. Neovim must neither reload nor ask about them: the binary sends a patch.
local autocommands = require("claudecode.util.autocommands")
local buffers = require("claudecode.core.buffers")
local in_place = require("claudecode.core.buffers.in_place")
local link = require("claudecode.binary.link")
local paths = require("claudecode.util.paths")

local M = {}

---Real paths whose changes the binary follows.
---@type table<string, boolean>
local expected = {}
---Whether a shell command of Claude's is running, which may write any file.
local expects_all = false

---Buffers whose 'autoread' is off while their file is followed.
---@type table<integer, boolean>
local paused = {}

---Keeps Neovim from acting on Claude's write before the binary has: by a reload, which misplaces marks and
---folds, or by W13, which no handler can stop.
---@param buf integer
local function pause_autoread(buf)
  local name = vim.api.nvim_buf_get_name(buf)
  if
    not next(expected)
    or not buffers.is_file(buf)
    or not expected[paths.real(name)]
    or buffers.has_own_writer(buf)
  then
    return
  end
  local options = vim.bo[buf]
  if options.autoread == nil then -- the user has not set it for this buffer
    paused[buf], options.autoread = true, false
  end
  autocommands.run_outside(function()
    if vim.api.nvim_buf_is_loaded(buf) and not vim.uv.fs_stat(name) then
      local modified = options.modified
      vim.api.nvim_buf_call(buf, function()
        in_place.refresh_timestamp(buf)
      end)
      options.modified = modified
    end
  end)
end

---@param buf integer
local function resume_autoread(buf)
  if paused[buf] and vim.api.nvim_buf_is_loaded(buf) then
    vim.api.nvim_buf_call(buf, function()
      vim.cmd("set autoread<")
    end)
  end
  paused[buf] = nil
end

link.on("down", function()
  expected, expects_all = {}, false
  vim.tbl_map(resume_autoread, vim.tbl_keys(paused))
end)

---Any FileChangedShell handler turns Neovim's own prompt off. So if Claude did not write the file, we ask for the prompt.
---@param buf integer
local function on_changed_outside(buf)
  local path = paths.real(vim.api.nvim_buf_get_name(buf))
  local is_followed = expected[path] or (expects_all and not buffers.has_own_writer(buf))
  if is_followed and link.notify("buffer_outdated", { path = path }) then
    vim.v.fcs_choice = ""
  elseif #vim.api.nvim_get_autocmds({ event = "FileChangedShell" }) == 1 then
    vim.v.fcs_choice = "ask"
  end
end

---@param group integer
function M.track(group)
  autocommands.on_buffer(group, { "BufReadPost", "BufNewFile" }, function(buf)
    vim.schedule(function()
      if vim.api.nvim_buf_is_loaded(buf) then
        pause_autoread(buf)
      end
    end)
  end)
  autocommands.on_buffer(group, { "SessionWritePost" }, function()
    if next(paused) then
      require("claudecode.util.mksession").rewrite(function(line)
        return line ~= "setlocal noautoread" and line or nil
      end)
    end
  end)
  autocommands.on_buffer(group, { "BufUnload" }, resume_autoread)
  autocommands.on_buffer(group, { "FileChangedShell" }, on_changed_outside)
end

---@param path string A real path.
---@param is_expected boolean
function M.set(path, is_expected)
  expected[path] = is_expected or nil
  vim.tbl_map(is_expected and pause_autoread or resume_autoread, buffers.of(path))
end

---@param is_expected boolean Whether Claude may write any file now.
function M.set_all(is_expected)
  expects_all = is_expected
end

return M

---An install from start to end. The binary in use is touched by the last step alone, a rename.
local clock = require("claudecode.util.clock")
local executable = require("claudecode.binary.executable")
local files = require("claudecode.util.files")
local paths = require("claudecode.util.paths")
local platform = require("claudecode.util.platform")
local sources = require("claudecode.binary.install.sources")
local system = require("claudecode.binary.install.system")

local M = {}

local BIN = paths.root .. "/bin"
---A work folder this old is a leftover, even if some process now has its number.
local ABANDONED_S = 3600
---Less than an archive and its binary take.
local LOW_SPACE_BYTES = 200e6

---@class claudecode.Wanted
---@field version string
---@field hash string
---@field hashed_at number In seconds since the epoch.
---@field manifest table package.json

---@param binary string
---@param wanted claudecode.Wanted
---@return string? problem
local function examine(binary, wanted)
  local said, problem = system.run({ binary, "--version" })
  if not said then
    return ("the binary does not run on this machine (%s)."):format(problem)
  elseif not (said:find(wanted.version, 1, true) and (files.read(binary) or ""):find(wanted.hash, 1, true)) then
    return "the binary was built from other sources. If they changed meanwhile, try again."
  end
end

---Also clears away what a killed installer left.
---@return boolean
local function is_another_at_work()
  local found = false
  for name in vim.fs.dir(BIN) do
    local pid = tonumber(name:match("^%.install%-(%d+)$"))
    local stat = pid and vim.uv.fs_stat(BIN .. "/" .. name)
    if pid and stat then
      local is_alive = pid ~= vim.uv.os_getpid() and select(3, vim.uv.kill(pid, 0)) ~= "ESRCH"
      if is_alive and os.time() - stat.mtime.sec < ABANDONED_S then
        found = true
      else
        vim.fn.delete(BIN .. "/" .. name, "rf")
      end
    end
  end
  return found
end

---This only saves work. Two that start in the same instant each fill their own folder, and rename a whole binary.
local function wait_for_others()
  if is_another_at_work() then
    system.progress("waiting for another Neovim that installs it")
    vim.wait(ABANDONED_S * 1000, function()
      return not is_another_at_work()
    end, 200)
  end
end

---@return string
local function space_advice()
  local disk = vim.uv.fs_statfs(BIN)
  local is_full = disk and disk.bavail * disk.bsize < LOW_SPACE_BYTES
  return is_full and ("\nThe disk that holds %s is full, or nearly. Free 500 MB."):format(BIN) or ""
end

---@param new string
---@param work string
local function put_in_place(new, work)
  local binary, aside = executable.installed_path(), work .. "/replaced.exe"
  -- Otherwise a power cut could leave the new name on a file whose contents were never written.
  local descriptor = vim.uv.fs_open(new, "r+", 0)
  if descriptor then
    vim.uv.fs_fsync(descriptor)
    vim.uv.fs_close(descriptor)
  end
  local ok, problem = vim.uv.fs_rename(new, binary)
  -- Windows lets a running program be moved, but not replaced.
  if not ok and platform.HOST == "win32" and vim.uv.fs_rename(binary, aside) then
    ok, problem = vim.uv.fs_rename(new, binary)
    if not ok then
      vim.uv.fs_rename(aside, binary)
    end
  end
  if not ok then
    system.fail("Could not replace %s (%s). Close other Neovims, or remove it by hand.", binary, problem)
  end
end

---@param work string
---@param wanted claudecode.Wanted
---@return string outcome
local function obtain(work, wanted)
  local ways = {
    { name = "Release", done = "downloaded", run = require("claudecode.binary.install.release").fetch },
    { name = "Source", done = "built from source", run = require("claudecode.binary.install.compile").build },
  }
  local problems = {}
  for _, way in ipairs(ways) do
    local folder = work .. "/" .. way.name:lower()
    local ok, result = pcall(function()
      vim.fn.mkdir(folder)
      return way.run(folder, wanted)
    end)
    local problem = not ok and result or examine(result, wanted)
    if not problem then
      put_in_place(result, work)
      sources.stamp(wanted.hash, wanted.hashed_at)
      return ("claudecode-nvim %s is installed (%s)."):format(wanted.version, way.done)
    end
    table.insert(problems, ("%s: %s%s"):format(way.name, problem, space_advice()))
    -- The cause without its remedy, since the next way may yet succeed.
    system.progress("%s", (problem:match("[^\n]*"):gsub("%. %u.*", ".")))
    vim.fn.delete(folder, "rf")
  end
  error(table.concat(problems, "\n"), 0)
end

---Raises an error that names the remedy.
---@return string outcome
function M.install()
  local hashed_at = clock.now_ms() / 1000
  local hash = sources.hash()
  if not hash then
    error(("%s lacks src/ or build.ts. Install the plugin again, or set binary_path."):format(paths.root), 0)
  end
  local manifest = vim.json.decode(files.read(paths.root .. "/package.json") or "")
  local wanted = { version = manifest.version, hash = hash, hashed_at = hashed_at, manifest = manifest }
  wait_for_others()
  if not examine(executable.installed_path(), wanted) then
    sources.stamp(hash, hashed_at)
    return ("claudecode-nvim %s is up to date."):format(wanted.version)
  end

  -- Beside the binary, since a rename is atomic only within one file system.
  local work = ("%s/.install-%d"):format(BIN, vim.uv.os_getpid())
  vim.uv.fs_mkdir(BIN, tonumber("755", 8))
  local made, _, code = vim.uv.fs_mkdir(work, tonumber("755", 8))
  if code == "ENOSPC" or code == "EDQUOT" then
    system.fail("The disk that holds %s is full. Free 500 MB.", BIN)
  elseif not made then
    system.fail("%s is read-only (%s). Make it writable, or set binary_path to a binary elsewhere.", BIN, code)
  end
  -- This also runs when the editor quits, and ends the installer with a signal.
  vim.api.nvim_create_autocmd("VimLeavePre", {
    callback = function()
      vim.fn.delete(work, "rf")
    end,
  })
  return obtain(work, wanted)
end

return M

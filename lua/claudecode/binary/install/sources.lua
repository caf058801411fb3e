---What the binary is built from, and whether the one in bin/ was built from this checkout.
local executable = require("claudecode.binary.executable")
local files = require("claudecode.util.files")
local paths = require("claudecode.util.paths")

local M = {}

local STAMP = paths.root .. "/bin/claudecode-nvim.stamp"
---A file's time may lag behind the clock by this many seconds.
local CLOCK_TICK = 0.02

---@param folder string
---@param found string[]
---@param folders string[]
local function collect(folder, found, folders)
  table.insert(folders, folder)
  for name, kind in vim.fs.dir(paths.root .. "/" .. folder) do
    local path = folder .. "/" .. name
    if not (name:find("^%.") or name:find("~$") or name:find("%.orig$")) then
      if kind ~= "file" and vim.fn.isdirectory(paths.root .. "/" .. path) == 1 then
        collect(path, found, folders)
      else
        table.insert(found, path)
      end
    end
  end
end

---@return string[] files, string[] folders Relative to the plugin's folder.
local function walk()
  local found, folders = { "build.ts", "package.json" }, {}
  collect("src", found, folders)
  return found, folders
end

---@return string[] files Relative to the plugin's folder, in byte order.
function M.list()
  return vim.fn.sort((walk()))
end

---The same answer as `sourceHash` in src/lib/version.ts.
---@return string? hash Nil where a package has left the sources out.
function M.hash()
  local parts = {}
  for index, path in ipairs(M.list()) do
    local text = files.read(paths.root .. "/" .. path)
    if not text then
      return nil
    end
    -- A plain search is far quicker than a pattern, and nearly always finds nothing.
    if text:find("\r", 1, true) or text:find("\0", 1, true) then
      text = text:gsub("[\r%z]", "")
    end
    parts[index] = path .. "\n" .. #text .. "\n" .. text
  end
  return #parts > 2 and vim.fn.sha256(table.concat(parts)):sub(1, 16) or nil
end

---With the size in it, a stamp does not vouch for a binary that was cut short or swapped.
---@param hash string
---@return string
local function stamp_for(hash)
  return ("%s %d\n"):format(hash, vim.fn.getfsize(executable.installed_path()))
end

---@param hash string
---@return boolean
function M.is_stamped(hash)
  return files.read(STAMP) == stamp_for(hash)
end

---The stamp's hash, if no source has been touched since the stamp's time. That is several times quicker than `hash()`.
---@return string?
function M.stamped_hash()
  local stamp = vim.uv.fs_stat(STAMP)
  if not stamp then
    return nil
  end
  local found, folders = walk()
  for _, path in ipairs(vim.list_extend(found, folders)) do
    local stat = vim.uv.fs_stat(paths.root .. "/" .. path)
    if not stat or stat.ctime.sec + stat.ctime.nsec / 1e9 >= stamp.mtime.sec + stamp.mtime.nsec / 1e9 - CLOCK_TICK then
      return nil
    end
  end
  return (files.read(STAMP) or ""):match("^%x+")
end

---A stamp only saves time: without one, the installer examines the binary itself. So a failure is no error.
---@param hash string
---@param hashed_at number In seconds since the epoch. It becomes the stamp's time.
function M.stamp(hash, hashed_at)
  local file = io.open(STAMP, "wb")
  if file then
    file:write(stamp_for(hash))
    file:close()
    vim.uv.fs_utime(STAMP, hashed_at, hashed_at)
  end
end

return M

---What the binary is built from, and whether the one in bin/ was built from this checkout.
local executable = require("claudecode.binary.executable")
local files = require("claudecode.util.files")
local paths = require("claudecode.util.paths")

local M = {}

local STAMP = paths.root .. "/bin/claudecode-nvim.stamp"

---@param folder string
---@param found string[]
local function collect(folder, found)
  for name, kind in vim.fs.dir(paths.root .. "/" .. folder) do
    local path = folder .. "/" .. name
    if not (name:find("^%.") or name:find("~$") or name:find("%.orig$")) then
      if kind ~= "file" and vim.fn.isdirectory(paths.root .. "/" .. path) == 1 then
        collect(path, found)
      else
        table.insert(found, path)
      end
    end
  end
end

---@return string[] files Relative to the plugin's folder, in byte order.
function M.list()
  local found = { "build.ts", "package.json" }
  collect("src", found)
  return vim.fn.sort(found)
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

---A stamp only saves time: without one, the installer examines the binary itself. So a failure is no error.
---@param hash string
function M.stamp(hash)
  local file = io.open(STAMP, "wb")
  if file then
    file:write(stamp_for(hash))
    file:close()
  end
end

return M

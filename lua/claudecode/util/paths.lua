---Paths: the plugin's own, and the forms that a user's path can take. On Windows, what comes from here is `spelled`.
local platform = require("claudecode.util.platform")

local M = {}

---The plugin's folder.
M.root = vim.fn.fnamemodify(debug.getinfo(1, "S").source:sub(2), ":p:h:h:h:h")

---Shared by all of the user's Neovims, whatever their NVIM_APPNAME.
---@return string
function M.state_dir()
  local base = vim.env.XDG_STATE_HOME
  return ((base and base ~= "") and base or vim.uv.os_homedir() .. "/.local/state") .. "/claudecode-nvim"
end

---@return string
function M.log_file()
  return M.state_dir() .. "/claudecode.log"
end

---The plugin's one spelling of a path on Windows, `C:/proj/a.ts`, in which the binary sends paths too.
---`slashed` in src/lib/system/spelling.ts must give the same answer.
---@param path string
---@return string
function M.spelled(path)
  if (path:find("^%a:[\\/]") or path:find("^[\\/][\\/][^\\/]")) and platform.is_windows() then
    return (path:gsub("\\", "/"):gsub("^%l", string.upper))
  end
  return path
end

---@param path string
---@return boolean
function M.is_absolute(path)
  return path:find("^/") ~= nil or ((path:find("^%a:[\\/]") or path:find("^\\")) ~= nil and platform.is_windows())
end

---An absolute path, with a leading `~` expanded. Nothing else in it is special.
---@param path string
---@return string
function M.absolute(path)
  local full = vim.fn.fnamemodify(path, ":p")
  -- A `~name` that is no user's stays as it is, and relative.
  full = vim.startswith(full, "~") and vim.fn.fnamemodify("./" .. path, ":p") or full
  full = M.spelled(vim.fn.simplify(full))
  return full:find("^%u:/$") and full or (full:gsub("(.)/$", "%1"))
end

local MAX_LINKS = 40

---@param path string
---@param budget integer How many more links to follow. It ends a loop of links.
---@return string
local function resolve_links(path, budget)
  local real, parent = vim.uv.fs_realpath(path), vim.fs.dirname(path)
  if real or parent == path then
    return M.spelled(real or path)
  end
  local folder = resolve_links(parent, budget)
  local in_folder = vim.fs.normalize(vim.fs.joinpath(folder, vim.fs.basename(path)), { expand_env = false })
  local target = budget > 0 and vim.uv.fs_readlink(in_folder)
  if not target then
    return in_folder
  end
  target = M.is_absolute(target) and target or vim.fs.joinpath(folder, target)
  return resolve_links(vim.fs.normalize(target, { expand_env = false }), budget - 1)
end

---The path with every link resolved, also for a file that does not exist yet, or a link to one.
---`realPath` in src/lib/system/files.ts must give the same answer.
---@param path string
---@return string
function M.real(path)
  return resolve_links(path, MAX_LINKS)
end

---The git work tree that holds a path. `repositoryOf` in src/lib/git/git.ts must give the same answer.
---@param path string
---@return string?
function M.repository_of(path)
  -- In a linked worktree or a submodule, `.git` is a file. A `.git` folder without a HEAD is no repository.
  local marker = vim.uv.fs_stat(path .. "/.git")
  if marker and (marker.type == "file" or vim.uv.fs_stat(path .. "/.git/HEAD")) then
    return path
  end
  local parent = vim.fs.dirname(path)
  return parent ~= path and M.repository_of(parent) or nil
end

---Relative where it is inside the working directory.
---@param path string
---@return string
function M.short(path)
  return vim.fn.fnamemodify(path, ":.")
end

return M

local M = {}

---The plugin's folder.
M.root = vim.fn.fnamemodify(debug.getinfo(1, "S").source:sub(2), ":p:h:h:h")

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

---Where the installer puts the binary.
---@return string
function M.installed_binary()
  return M.root .. "/bin/claudecode-nvim" .. (vim.fn.has("win32") == 1 and ".exe" or ".bin")
end

---The binary to run. A `binary_path` that is a bare name is looked up on the PATH.
---@return string
function M.binary()
  local own = require("claudecode.config").get().binary_path
  if not own then
    return M.installed_binary()
  elseif own:find("[/\\]") then
    return M.absolute(own)
  end
  local found = vim.fn.exepath(own)
  return found ~= "" and found or own
end

---An absolute path, with a leading `~` expanded. Nothing else in it is special.
---@param path string
---@return string
function M.absolute(path)
  local full = vim.fn.fnamemodify(path, ":p")
  -- A `~name` that is no user's stays as it is, and relative.
  full = vim.startswith(full, "~") and vim.fn.fnamemodify("./" .. path, ":p") or full
  return (vim.fn.simplify(full):gsub("(.)/$", "%1"))
end

---The path with every link resolved, also for a file that does not exist yet.
---@param path string
---@return string
function M.real(path)
  local parent = vim.fs.dirname(path)
  return vim.uv.fs_realpath(path) or (parent == path and path or vim.fs.joinpath(M.real(parent), vim.fs.basename(path)))
end

---Relative where it is inside the working directory.
---@param path string
---@return string
function M.short(path)
  return vim.fn.fnamemodify(path, ":.")
end

return M

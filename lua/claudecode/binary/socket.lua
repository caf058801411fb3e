---`serverstart()` for a path at which a killed Neovim may have left its socket.
local paths = require("claudecode.util.paths")

local M = {}

local TIMEOUT_MS = 5000
---Every system takes a path of this many bytes. The binary refuses one that is too long for this system.
local SAFE_LENGTH = 103

---@param path string
---@param options { force?: boolean }
---@return string address
function M.start(path, options)
  if type(path) ~= "string" or path == "" then
    error("serverstart() takes the path of a socket", 0)
  elseif vim.list_contains(vim.fn.serverlist(), path) then
    return path
  end
  -- Neovim takes a name without a slash for a host and port, or for part of an address that it makes up.
  if path:find("/") and (vim.uv.fs_lstat(path) or #path > SAFE_LENGTH) then
    local command = { "free-socket", "--log=" .. paths.log_file(), options.force and "--force" or nil }
    local result = require("claudecode.binary.executable").run(vim.list_extend(command, { "--", path }), TIMEOUT_MS)
    if result.code ~= 0 then
      error((vim.trim(result.stderr or ""):gsub("%-%-force", "{ force = true }")), 0)
    end
  end
  return vim.fn.serverstart(path)
end

return M

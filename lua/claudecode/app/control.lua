---Starting, stopping and installing the binary, and reporting on it: by command, or from Lua.
local autostart = require("claudecode.binary.autostart")
local binary = require("claudecode.binary")
local messages = require("claudecode.util.messages")

local M = { commands = {} }

---The port and token. If the binary is starting, this waits for it.
---@return { port: integer, token: string }?
function M.address()
  autostart.start_if_due()
  return binary.address() or (binary.is_running() and binary.await() or nil)
end

---@param notify? boolean
---@return boolean ok
---@return integer|string port_or_error
function M.start(notify)
  autostart.cancel()
  local found, problem = binary.await()
  if not found then
    return false, problem or ""
  end
  if notify ~= false then
    messages.info("The claudecode-nvim binary is running on port %d.", found.port)
  end
  return true, found.port
end

---@return boolean ok
---@return string? error
function M.stop()
  local was_due = autostart.cancel()
  if binary.stop() or was_due then
    return true
  end
  return false, "Not running"
end

function M.commands.start()
  M.start()
end

function M.commands.stop()
  messages.info(M.stop() and "The claudecode-nvim binary has stopped." or "The claudecode-nvim binary is not running.")
end

function M.commands.status()
  if binary.is_installing() then
    return messages.info("The claudecode-nvim binary will start once it has been installed.")
  end
  local port = (M.address() or {}).port
  if not port then
    return messages.info("The claudecode-nvim binary is not running. :ClaudeCodeStart starts it.")
  end
  local count = require("claudecode.core.sessions").count_connected()
  local who = count == 0 and "no Claude" or count == 1 and "1 Claude" or count .. " Claudes"
  messages.info("The claudecode-nvim binary is running on port %d, with %s connected.", port, who)
end

function M.commands.install()
  local install = require("claudecode.binary.install")
  local options = require("claudecode.config").get()
  if options.binary_path then
    return messages.info(
      "binary_path selects %s, so nothing is installed. Remove the option first.",
      options.binary_path
    )
  elseif install.is_under_way() then
    return messages.info("claudecode-nvim is already being installed.")
  end
  install.run(function(ok, text)
    if ok and options.auto_start then
      binary.start()
    elseif not ok and not binary.is_installing() then
      messages.error(text)
    end
  end)
end

function M.commands.log()
  local path = require("claudecode.util.paths").log_file()
  if not vim.uv.fs_stat(path) then
    return messages.info("Nothing has been logged yet in %s.", path)
  end
  vim.cmd.sview({ path, magic = { file = false, bar = false }, mods = { noswapfile = true } })
  vim.cmd("normal! G")
end

return M

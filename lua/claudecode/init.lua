---The public interface. Everything behind it loads on first use, so that `setup()` costs little.

---@class claudecode
---@field version claudecode.Version
local M = {}

---`setup()` has asked for a start, which happens once Neovim is idle.
local start_due = false

local function start_if_due()
  if start_due then
    start_due = false
    require("claudecode.sidecar").start()
  end
end

---@return { port: integer, token: string }?
local function address()
  start_if_due()
  local sidecar = require("claudecode.sidecar")
  return sidecar.address() or (sidecar.is_running() and sidecar.await() or nil)
end

---@class claudecode.State
---@field port integer? The first read waits for a server that is starting.
---@field auth_token string?
---@field config claudecode.Config
M.state = setmetatable({}, {
  __index = function(_, key)
    if key == "config" then
      return require("claudecode.config").get()
    elseif key == "port" or key == "auth_token" then
      return (address() or {})[key == "port" and "port" or "token"]
    end
  end,
})

---@param options? claudecode.Options
---@return claudecode
function M.setup(options)
  if not require("claudecode.supported")() then
    return M
  end
  local config = require("claudecode.config")
  config.set(options)
  require("claudecode.commands").register()
  if package.loaded["claudecode.link"] then
    require("claudecode.link").notify("configure", config.for_binary())
  end
  if type(config.get().terminal.provider) == "table" then
    require("claudecode.terminal.providers").current() -- its own setup() is due now
  end
  start_due = config.get().auto_start
  vim.schedule(start_if_due)
  return M
end

---Starts the server, and waits until its lock file is written.
---@param notify? boolean Say which port it has; true by default.
---@return boolean ok
---@return integer|string port_or_error
function M.start(notify)
  if not require("claudecode.supported")() then
    return false, "Neovim 0.10 or later is needed"
  end
  start_due = false
  local found, problem = require("claudecode.sidecar").await()
  if not found then
    return false, problem or ""
  end
  if notify ~= false then
    require("claudecode.say").info("The Claude Code server is running on port %d.", found.port)
  end
  return true, found.port
end

---@return boolean ok
---@return string? error
function M.stop()
  local was_due = start_due
  start_due = false
  if require("claudecode.sidecar").stop() or was_due then
    return true
  end
  return false, "Not running"
end

---Reads a local mirror, so a statusline may call it.
---@return boolean
function M.is_claude_connected()
  return require("claudecode.sessions").count_connected() > 0
end

---The running Claudes. Reads a local mirror.
---@return claudecode.SessionInfo[]
function M.sessions()
  return require("claudecode.sessions").public()
end

---A short summary, empty with nothing to say. Reads a local mirror.
---@return string
function M.statusline()
  return require("claudecode.statusline")()
end

---Gives the model a tool. See `:help claudecode.register_tool()`.
---@param spec table
function M.register_tool(spec)
  return require("claudecode.tools.custom").register(spec)
end

---Mentions a file or folder in Claude's prompt, now or as soon as Claude is ready.
---@param path string
---@param first? integer 0-based.
---@param last? integer 0-based, inclusive.
---@param context? string Passed on in ClaudeCodeSendComplete.
---@return boolean ok
---@return string? error
function M.send_at_mention(path, first, last, context)
  start_if_due()
  return require("claudecode.context.mentions").send(path, first, last, context)
end

---Asks which model to use, and starts Claude with it.
---@param args? string More arguments for the CLI.
function M.open_with_model(args)
  require("claudecode.terminal").open_with_model(args)
end

---Like `serverstart()`, but it first removes a socket that a killed Neovim has left at the path.
---Raises an error where the path is in use, or is no socket.
---@param path string
---@param options? { force?: boolean } With `force`, it also takes the path from a Neovim that does not answer.
---@return string address
function M.serverstart(path, options)
  return require("claudecode.socket").start(path, options or {})
end

---@return { version: string, major: integer, minor: integer, patch: integer, prerelease: string? }
function M.get_version()
  local version = M.version
  return {
    version = version:string(),
    major = version.major,
    minor = version.minor,
    patch = version.patch,
    prerelease = version.prerelease,
  }
end

return setmetatable(M, {
  __index = function(_, key)
    return key == "version" and require("claudecode.version") or nil
  end,
})

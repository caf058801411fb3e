---Claude's terminal, whichever provider runs it.
local config = require("claudecode.config")
local launch = require("claudecode.terminal.launch")

local M = { commands = {} }

---@return claudecode.Provider
local function provider()
  return require(
    config.get().terminal.provider == "none" and "claudecode.terminal.none" or "claudecode.terminal.native"
  )
end

---@return integer?
function M.get_active_terminal_bufnr()
  return provider().get_active_bufnr()
end

---Shows the terminal after a mention. With `launch`, a Claude is started if we run none.
---@param how { launch: boolean, focus: boolean }
function M.reveal(how)
  if config.get().terminal.provider ~= "none" and (how.launch or M.get_active_terminal_bufnr()) then
    provider().open(launch.command(), launch.env(), config.get().terminal, how.focus)
  end
end

---@param call vim.api.keyset.create_user_command.command_args
function M.commands.toggle(call)
  provider().simple_toggle(launch.command(call.args), launch.env(), config.get().terminal)
end

return M

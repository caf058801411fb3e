---The commands for Claude's terminal.
local config = require("claudecode.config")
local messages = require("claudecode.util.messages")
local terminals = require("claudecode.core.terminals")

local M = { commands = {} }

for command, action in pairs({ toggle = "simple_toggle", focus = "focus_toggle", open = "open" }) do
  ---@param call vim.api.keyset.create_user_command.command_args
  M.commands[command] = function(call)
    if config.get().terminal.provider == "none" then
      return messages.info('terminal.provider is "none". Run `claude --ide` in another terminal.')
    end
    terminals[action](nil, call.args)
  end
end

function M.commands.close()
  terminals.close()
end

---@param call vim.api.keyset.create_user_command.command_args
function M.commands.select_model(call)
  terminals.open_with_model(call.args)
end

---@param call vim.api.keyset.create_user_command.command_args
function M.commands.send_text(call)
  terminals.send_to_terminal(call.args, { submit = not call.bang })
end

return M

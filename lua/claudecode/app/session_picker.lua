---The commands that start one more session, and that pick a session to show, rename or end.
local messages = require("claudecode.util.messages")
local registry = require("claudecode.core.terminals.registry")
local sessions = require("claudecode.core.sessions")
local terminal = require("claudecode.core.terminals")

local M = { commands = {} }

---@type table<string, fun(session: claudecode.Session)>
local ACTIONS = {
  Show = function(session)
    if not terminal.show(session.id) then
      registry.focus(session.id)
      messages.info("%s runs outside Neovim, and is now the active session.", session.name)
    end
  end,
  Rename = function(session)
    vim.ui.input({ prompt = "Name: ", default = session.name }, function(name)
      if name and vim.trim(name) ~= "" then
        sessions.rename(session.id, (vim.trim(name):gsub("%c", " ")))
      end
    end)
  end,
  End = function(session)
    local own, current = registry.get(session.id), sessions.get(session.id)
    if own then
      own.kill()
    elseif current and not (current.pid and vim.uv.kill(current.pid, "sigterm") == 0) then
      messages.warn("%s cannot be ended from here. Quit it in its own terminal.", session.name)
    end
  end,
}

---@param call vim.api.keyset.create_user_command.command_args
function M.commands.new(call)
  terminal.new(call.args)
end

function M.commands.pick()
  if #sessions.list() == 0 then
    return messages.info("No Claude is running. :ClaudeCode starts one.")
  end
  ---@param session claudecode.Session
  local function describe(session)
    local mark = session.active and "*" or " "
    local state = session.state .. (session.absence and ", not recorded" or "")
    return ("%s %s (%s)  %s"):format(mark, session.name, state, vim.fn.fnamemodify(session.cwd, ":~"))
  end
  vim.ui.select(sessions.list(), { prompt = "Claude sessions", format_item = describe }, function(session)
    if session then
      vim.ui.select({ "Show", "Rename", "End" }, { prompt = session.name }, function(action)
        if action then
          ACTIONS[action](session)
        end
      end)
    end
  end)
end

return M

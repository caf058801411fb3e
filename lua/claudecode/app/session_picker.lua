---The commands that start one more session, and that pick a session to show, rename or end.
local messages = require("claudecode.util.messages")
local registry = require("claudecode.core.terminals.registry")
local sessions = require("claudecode.core.sessions")
local terminal = require("claudecode.core.terminals")

local M = { commands = {} }

---@class claudecode.PickerEntry
---@field label string Its line in the picker.
---@field title string The prompt above its actions.
---@field actions claudecode.PickerAction[]

---@class claudecode.PickerAction
---@field label string
---@field run fun()

---@class claudecode.PickerExtension
---@field entries fun(): claudecode.PickerEntry[] They follow the sessions, and are offered also when none runs.
---@field actions fun(session: claudecode.Session): claudecode.PickerAction[] They follow "End".

---Modules that add to the picker. Each has a table `picker`, which is a `claudecode.PickerExtension`.
---@type string[]
local EXTENSIONS = { "claudecode.features.worktrees" }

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

---@param session claudecode.Session
---@return claudecode.PickerEntry
local function entry_of(session)
  local actions = vim.tbl_map(function(label)
    return {
      label = label,
      run = function()
        ACTIONS[label](session)
      end,
    }
  end, { "Show", "Rename", "End" })
  for _, name in ipairs(EXTENSIONS) do
    vim.list_extend(actions, require(name).picker.actions(session))
  end
  local mark = session.active and "*" or " "
  local state = session.state .. (session.absence and ", not recorded" or "")
  local label = ("%s %s (%s)  %s"):format(mark, session.name, state, vim.fn.fnamemodify(session.cwd, ":~"))
  return { label = label, title = session.name, actions = actions }
end

---@param entry claudecode.PickerEntry
local function offer_actions(entry)
  local labels = vim.tbl_map(function(action)
    return action.label
  end, entry.actions)
  vim.ui.select(labels, { prompt = entry.title }, function(label)
    for _, action in ipairs(entry.actions) do
      if action.label == label then
        return action.run()
      end
    end
  end)
end

function M.commands.pick()
  local entries = vim.tbl_map(entry_of, sessions.list())
  for _, name in ipairs(EXTENSIONS) do
    vim.list_extend(entries, require(name).picker.entries())
  end
  if #entries == 0 then
    return messages.info("No Claude is running. :ClaudeCode starts one.")
  end
  ---@param entry claudecode.PickerEntry
  local function label_of(entry)
    return entry.label
  end
  vim.ui.select(entries, { prompt = "Claude sessions", format_item = label_of }, function(entry)
    if entry then
      offer_actions(entry)
    end
  end)
end

return M

---The binary's calls about Claudes that outlive Neovim, and their lines in the picker.
local attention = require("claudecode.app.attention")
local lasting = require("claudecode.core.terminals.lasting")
local messages = require("claudecode.util.messages")
local sessions = require("claudecode.core.sessions")

local M = { calls = { reserved = require("claudecode.core.terminals.lasting.launch").reserved }, picker = {} }

local NEWS = { finished = "%s has finished.", waiting = "%s is waiting for you.", working = "%s is still working." }

---@return claudecode.Viewers
local function viewers()
  local provider, kind = require("claudecode.core.terminals.providers").current()
  return kind == "managed" and provider.viewers or require("claudecode.core.terminals.providers.native").viewers --[[@as claudecode.Viewers]]
end

---@param params claudecode.call.lasting.update
function M.calls.update(params)
  local sentences = {}
  for _, claude in ipairs(lasting.update(params.claudes, viewers)) do
    if claude.news then
      attention.resume(claude.id, claude.news)
      table.insert(sentences, claude.news == "waiting" and 1 or #sentences + 1, NEWS[claude.news]:format(claude.name))
    end
  end
  if #sentences > 0 then
    local command = #sentences > 1 and ":ClaudeCodeNext goes to each." or ":ClaudeCodeNext shows it."
    if require("claudecode.app.recover").waiting()[1] then
      command = ":ClaudeCodeRecover has your saved text." -- this news takes the place of the message that said so
    end
    messages.info("%s %s", table.concat(sentences, " "), command)
  end
end

---Moves a lasting Claude to this Neovim, and shows it.
---@param id string
---@return boolean is_lasting
function M.bring(id)
  local claude = vim.iter(lasting.elsewhere()):find(function(one)
    return one.id == id
  end)
  if claude and lasting.take(id) then
    require("claudecode.core.terminals").show(id)
  elseif claude then
    messages.warn("%s has ended. :ClaudeCodeResume brings its conversation back.", claude.name)
  end
  return claude ~= nil
end

---@return claudecode.PickerAction[]
function M.picker.actions()
  return {}
end

---This project's lasting Claudes that another Neovim has.
---@return claudecode.PickerEntry[]
function M.picker.entries()
  local entries = {}
  for _, claude in ipairs(lasting.elsewhere()) do
    if claude.is_near and not sessions.get(claude.id) then
      local show = {
        label = "Show",
        run = function()
          M.bring(claude.id)
        end,
      }
      local title = claude.caption:sub(#claude.name + 1):gsub("^:", " ")
      local label = ("  %s (open elsewhere)%s  %s"):format(claude.name, title, vim.fn.fnamemodify(claude.cwd, ":~"))
      table.insert(entries, { label = (label:gsub("%c", " ")), title = claude.caption, actions = { show } })
    end
  end
  return entries
end

return M

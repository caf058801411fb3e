---The binary's calls about sessions. They connect sessions with the terminals that run them.
local absence = require("claudecode.core.absence")
local link = require("claudecode.binary.link")
local messages = require("claudecode.util.messages")
local sessions = require("claudecode.core.sessions")

local M = { calls = {} }

---The sessions that the last binary had, kept to tell the next one their names and which is active.
---After a stop, as opposed to a crash, only those in our own terminals are kept.
---@type claudecode.Session[]
local earlier = {}

---Tells the user when a session that is out of sight has finished, or waits for them.
---@param session claudecode.Session
---@param was? string Its state until now.
local function announce(session, was)
  local finished = session.state == "idle" and was == "working"
  local is_nested = not session.connected and vim.startswith(session.id, "pid-") -- a `claude -p` that a Claude ran
  if is_nested or not (finished or (session.state == "waiting" and was ~= "waiting")) then
    return
  end
  local terminal = require("claudecode.core.terminals.registry").get(session.id)
  local buf = not terminal and require("claudecode.core.terminals").get_active_terminal_bufnr() -- a custom provider's
  if not ((terminal and terminal.is_visible()) or (buf and session.active and vim.fn.bufwinid(buf) ~= -1)) then
    messages.info(finished and "%s has finished." or "%s is waiting for you.", session.name)
  end
end

local LIKELY_NEEDED = {
  "claudecode.features.mentions",
  "claudecode.core.terminals.reveal",
  "claudecode.features.proposals",
  "claudecode.features.proposals.display",
}

---Once a Claude runs, a mention or a proposal is likely. Loading their modules now spares the user that wait.
local function warm_up()
  for _, name in ipairs(LIKELY_NEEDED) do
    if not package.loaded[name] then
      vim.schedule(function()
        require(name)
      end)
    end
  end
end

---@param params { sessions: claudecode.Session[] }
function M.calls.update(params)
  if #params.sessions > #sessions.list() then
    warm_up()
  end
  local states = {}
  for _, session in ipairs(sessions.list()) do
    states[session.id] = session.state
  end
  sessions.replace(params.sessions)
  for _, session in ipairs(params.sessions) do
    announce(session, states[session.id])
    absence.note(session)
  end
end

function M.calls.wanted()
  require("claudecode.core.terminals.reveal").show({ launch = true, focus = false })
end

link.on("down", function(crashed)
  earlier = vim.tbl_filter(function(session)
    return crashed or require("claudecode.core.terminals.registry").get(session.id) ~= nil
  end, #sessions.list() > 0 and sessions.list() or earlier)
  M.calls.update({ sessions = {} })
end)

link.on("up", function()
  for _, session in ipairs(earlier) do
    sessions.rename(session.id, session.name)
  end
  vim.schedule(function() -- after the terminals have been handed over
    for _, session in ipairs(earlier) do
      if session.active then
        link.notify("session_focused", { id = session.id })
      end
    end
  end)
end)

return M

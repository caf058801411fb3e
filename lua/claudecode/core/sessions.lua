---A mirror of the binary's sessions, so that reading them costs no call.
local link = require("claudecode.link")
local say = require("claudecode.say")

local M = { calls = {} }

---@class claudecode.SessionInfo
---@field id string
---@field name string
---@field cwd string
---@field state "starting"|"idle"|"working"|"waiting"
---@field active boolean

---@class claudecode.Session: claudecode.SessionInfo
---@field connected boolean
---@field ready boolean
---@field bridged boolean
---@field pid? integer

---@type claudecode.Session[]
local sessions = {}
---What the next binary is told: the sessions as the last one had them. After a stop, only those in our terminals.
---@type claudecode.Session[]
local earlier = {}

---@return claudecode.Session[]
function M.list()
  return sessions
end

---@return claudecode.SessionInfo[]
function M.public()
  return vim.tbl_map(function(session)
    return { id = session.id, name = session.name, cwd = session.cwd, state = session.state, active = session.active }
  end, sessions)
end

---@param id string
---@return claudecode.Session?
function M.get(id)
  return vim.iter(sessions):find(function(session)
    return session.id == id
  end)
end

---@return integer
function M.count_connected()
  return #vim.tbl_filter(function(session)
    return session.connected
  end, sessions)
end

---@param id string
---@param name string
function M.rename(id, name)
  link.notify("session_named", { id = id, name = name })
end

---@param session claudecode.Session
---@param was? string Its state until now.
local function announce(session, was)
  local finished = session.state == "idle" and was == "working"
  local is_nested = not session.connected and vim.startswith(session.id, "pid-") -- a `claude -p` that a Claude ran
  if is_nested or not (finished or (session.state == "waiting" and was ~= "waiting")) then
    return
  end
  local terminal = require("claudecode.terminal.registry").get(session.id)
  local buf = not terminal and require("claudecode.terminal").get_active_terminal_bufnr() -- a custom provider's
  if not ((terminal and terminal.is_visible()) or (buf and session.active and vim.fn.bufwinid(buf) ~= -1)) then
    say.info(finished and "%s has finished." or "%s is waiting for you.", session.name)
  end
end

---Once a Claude is there, a mention or a review is likely: their modules load now, one at a time, and not then.
local function warm_up()
  for _, name in ipairs({ "context.mentions", "terminal", "review", "review.display" }) do
    if not package.loaded["claudecode." .. name] then
      vim.schedule(function()
        require("claudecode." .. name)
      end)
    end
  end
end

---@param params { sessions: claudecode.Session[] }
function M.calls.update(params)
  if #params.sessions > #sessions then
    warm_up()
  end
  local shown, states = M.public(), {}
  for _, session in ipairs(sessions) do
    states[session.id] = session.state
  end
  sessions = params.sessions
  for _, session in ipairs(sessions) do
    announce(session, states[session.id])
  end
  if not vim.deep_equal(shown, M.public()) then
    say.status_changed()
  end
end

function M.calls.wanted()
  require("claudecode.terminal").reveal({ launch = true, focus = false })
end

link.on("down", function(crashed)
  earlier = vim.tbl_filter(function(session)
    return crashed or require("claudecode.terminal.registry").get(session.id) ~= nil
  end, #sessions > 0 and sessions or earlier)
  M.calls.update({ sessions = {} })
end)

link.on("up", function()
  for _, session in ipairs(earlier) do
    M.rename(session.id, session.name)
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

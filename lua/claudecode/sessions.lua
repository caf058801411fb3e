---A mirror of the binary's sessions, so that reading them costs no call.
local link = require("claudecode.link")

local M = { calls = {} }

---@class claudecode.Session
---@field id string
---@field name string
---@field cwd string
---@field state "starting"|"idle"|"working"|"waiting"
---@field active boolean
---@field connected boolean
---@field pid? integer

---@type claudecode.Session[]
local sessions = {}

link.on("down", function()
  sessions = {}
end)

---@param params { sessions: claudecode.Session[] }
function M.calls.update(params)
  sessions = params.sessions
end

function M.calls.wanted()
  require("claudecode.terminal").reveal({ launch = true, focus = false })
end

---@return claudecode.Session[]
function M.list()
  return sessions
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

return M

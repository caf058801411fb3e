---Where every call from the binary lands. src/protocol/lua/ names them as `<area>.<function>`.
local clock = require("claudecode.util.clock")
local decrypted = require("claudecode.core.gate.decrypted")
local link = require("claudecode.binary.link")
local messages = require("claudecode.util.messages")

local M = {}

---Each of these modules has a table `calls`. A call returns its answer, or else a function
---that takes `done(value, problem)` and answers later.
M.areas = {
  core = "claudecode.binary.calls",
  sessions = "claudecode.app.sessions",
  lasting = "claudecode.app.lasting",
  buffers = "claudecode.core.buffers.follow",
  reasons = "claudecode.core.reasons",
  launch = "claudecode.core.terminals.launch",
  proposals = "claudecode.features.proposals",
  plans = "claudecode.app.plans",
  changes = "claudecode.features.changes",
  panel = "claudecode.features.changes.panel",
  timeline = "claudecode.features.changes.timeline",
  mentions = "claudecode.features.mentions",
  prompts = "claudecode.features.prompts.mod",
  replies = "claudecode.features.replies",
  resume = "claudecode.features.resume",
  why = "claudecode.features.why",
  gate = "claudecode.core.gate",
  answers = "claudecode.app.answers",
  comments = "claudecode.features.comments",
  worktrees = "claudecode.features.worktrees",
  worktree_setup = "claudecode.features.worktrees.setup",
  holds = "claudecode.features.holds",
  selection = "claudecode.features.selection",
  diagnostics = "claudecode.features.diagnostics",
  problems = "claudecode.features.diagnostics.problems",
  documents = "claudecode.features.ide-tools.documents",
  language = "claudecode.features.model-tools.language",
  custom = "claudecode.features.model-tools.custom",
}

---@param name string
---@return fun(params: any): any
function M.find(name)
  local area, call = name:match("^(.-)%.(.*)$")
  return require(M.areas[area]).calls[call]
end

---@param expires? number Milliseconds since the epoch.
---@return boolean
local function has_passed(expires)
  return expires ~= nil and clock.now_ms() > expires
end

---@param message { name: string, params: any, id?: integer, expires?: number }
function M.receive(message)
  -- A binary that was told to stop may still warn, but no longer acts.
  if has_passed(message.expires) or not (link.is_open() or message.name == "core.notify") then
    return
  end
  local function done(value, problem)
    if message.id then
      decrypted.examine_loaded()
      link.notify("answer", { id = message.id, value = value, error = problem and tostring(problem) })
    elseif problem then
      messages.error("claudecode-nvim failed in %s: %s", message.name, problem)
    end
  end
  local ok, result = pcall(messages.unasked, function()
    local value = M.find(message.name)(message.params)
    if type(value) == "function" then
      value(done)
    else
      done(value)
    end
  end)
  if not ok then
    done(nil, result)
  end
end

return M

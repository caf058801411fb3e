---Where every call from the binary lands. src/editor/contract/ names them as `<area>.<function>`.
local link = require("claudecode.link")

local M = {}

---Each of these modules has a table `calls`. A call returns its answer, or else a function
---that takes `done(value, problem)` and answers later.
M.areas = {
  core = "claudecode.sidecar",
  sessions = "claudecode.sessions",
  mentions = "claudecode.context.mentions",
  selection = "claudecode.context.selection",
  documents = "claudecode.tools.documents",
  diagnostics = "claudecode.tools.diagnostics",
  language = "claudecode.tools.language",
  custom = "claudecode.tools.custom",
  errors = "claudecode.tools.errors",
  buffers = "claudecode.follow",
  launch = "claudecode.terminal.launch",
  review = "claudecode.review",
  holds = "claudecode.holds",
  changes = "claudecode.changes",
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
  local seconds, microseconds = vim.uv.gettimeofday()
  return expires ~= nil and seconds * 1000 + microseconds / 1000 > expires
end

---@param message { name: string, params: any, id?: integer, expires?: number }
function M.receive(message)
  -- A binary that was told to stop may still warn, but no longer acts.
  if has_passed(message.expires) or not (link.is_open() or message.name == "core.notify") then
    return
  end
  local function done(value, problem)
    if message.id then
      link.notify("answer", { id = message.id, value = value, error = problem and tostring(problem) })
    elseif problem then
      require("claudecode.say").error("claudecode-nvim failed in %s: %s", message.name, problem)
    end
  end
  local ok, result = pcall(function()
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

---Claude in another terminal program, whose window we can neither show nor hide.
local launch = require("claudecode.core.terminals.launch")
local messages = require("claudecode.util.messages")
local starting = require("claudecode.core.terminals.starting")

local OPTION = "terminal.provider_opts.external_terminal_cmd"
local FOLDER, COMMAND = "\1", "\2"
local STDERR_KEPT = 1000

---Terminal programs that still run. Some hand over to a server and exit at once, so 0 proves nothing.
local running = 0

---@return string|function|nil
local function template()
  return (require("claudecode.config").get().terminal.provider_opts or {}).external_terminal_cmd
end

---The folder is filled in after the split, so that it stays one word whatever is in its name.
---@param line string
---@param cmd string
---@param cwd string
---@return string[]? argv
---@return string? problem
local function fill(line, cmd, cwd)
  local count = select(2, line:gsub("%%s", ""))
  if count ~= 1 and count ~= 2 then
    return nil, ("it has %d `%%s`, and needs one (the command) or two (the folder, then the command)."):format(count)
  end
  local before, after = line:gsub("%%s", FOLDER, count - 1):match("^(.-)%%s(.*)$")
  -- Inside quotes, as in `sh -c '%s'`, the command is part of one word, which a shell will read.
  local is_quoted = not launch.split(before .. "x")
  local words, problem = launch.split(before .. (is_quoted and COMMAND or cmd) .. after)
  return words and vim.tbl_map(function(word)
    local folder = word:find(COMMAND) and not word:find("[\"']" .. FOLDER) and launch.quote(cwd) or cwd
    return (word:gsub("[\1\2]", { [FOLDER] = folder, [COMMAND] = cmd }))
  end, words),
    problem
end

---@param cmd string
---@param env table<string, string>
---@param cwd string
---@return string[]? argv
---@return string? problem
local function command_line(cmd, env, cwd)
  local given = template()
  if type(given) == "string" then
    return fill(given, cmd, cwd)
  end
  local ok, result = pcall(given --[[@as function]], cmd, env)
  if not ok then
    return nil, "it failed: " .. tostring(result)
  elseif type(result) == "string" then
    return launch.split(result)
  elseif type(result) == "table" and type(result[1]) == "string" then
    return result
  end
  return nil, ("it returned %s, not a string or a list."):format(type(result))
end

---@param argv string[]
---@param env table<string, string>
---@param cwd string
local function run(argv, env, cwd)
  local stderr = ""
  local job = vim.fn.jobstart(argv, {
    env = next(env) and env or nil,
    cwd = cwd,
    detach = true,
    on_stderr = function(_, lines)
      stderr = (stderr .. table.concat(lines, "\n")):sub(-STDERR_KEPT)
    end,
    on_exit = function(_, code)
      running = running - 1
      if code ~= 0 and vim.v.exiting == vim.NIL then
        starting.finish()
        messages.error("The external terminal `%s` exited with code %d. Check %s.\n%s", argv[1], code, OPTION, stderr)
      end
    end,
  })
  running = running + (job > 0 and 1 or 0)
end

local function nothing() end

local M = { setup = nothing, close = nothing, get_active_bufnr = nothing }

---@param cmd string
---@param env table<string, string>
---@param config table
function M.new(cmd, env, config)
  local cwd, bad_folder = launch.folder(config)
  if not cwd then
    return messages.error(bad_folder or "")
  end
  local argv, problem = command_line(cmd, env, cwd)
  if not argv then
    return messages.error("Cannot use %s: %s", OPTION, problem)
  elseif vim.fn.executable(argv[1]) == 0 then
    return messages.error("The external terminal `%s` was not found. Install it, or change %s.", argv[1], OPTION)
  end
  -- Only a warning: the terminal may have another PATH, or be on another machine.
  local _, missing = launch.locate((launch.split(cmd) or { cmd })[1], env)
  if missing then
    messages.warn(missing)
  end
  run(argv, env, cwd)
end

---@param cmd string
---@param env table<string, string>
---@param config table
---@param focus? boolean
function M.open(cmd, env, config, focus)
  if running == 0 then
    M.new(cmd, env, config)
  elseif focus ~= false then
    messages.info("Claude is running in its own terminal window.")
  end
end

M.simple_toggle, M.focus_toggle, M.toggle = M.open, M.open, M.open

---@return boolean
function M.is_running()
  return running > 0
end

---@return boolean
function M.is_available()
  return template() ~= nil and template() ~= ""
end

return M

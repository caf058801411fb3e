---The binary's process: starting it, stopping it, and starting it again when it dies.
local config = require("claudecode.config")
local install = require("claudecode.install")
local link = require("claudecode.link")
local paths = require("claudecode.paths")
local say = require("claudecode.say")

local M = { calls = {} }

local START_TIMEOUT_MS = 10000
local STOP_TIMEOUT_MS = 1500
local BACKOFF_MS = { 20, 100, 300, 800, 1500 }
---A binary that lasted this long has its earlier crashes forgiven.
local STABLE_MS = 10000
local INSTALLING = "claudecode-nvim is being installed. The server starts after that."

---From a start to the stop; it may span several processes.
---@class claudecode.Run
---@field lock_dir string
---@field group integer
---@field crashes integer
---@field address? { port: integer, token: string } Known before the lock file is written, in case it dies just then.
---@field served? boolean It has been listening at some time.
---@field listening? boolean
---@field problem? string Why it ended.
---@field installing? { postponed: fun()[], announced?: boolean }
---@field examined? boolean The installer has just found that the binary fits, though it may have left no stamp.
---@field waited_for? boolean A caller is waiting, and reports a failure itself.

---@type claudecode.Run?
local run
---The run that was last stopped.
---@type claudecode.Run?
local stopped
---The process, which may belong to an earlier run and still be leaving.
---@type { job: integer, discarded?: boolean }?
local process

---What a killed binary could not do for itself. The file goes only if it is still this run's.
---@param ended claudecode.Run
local function remove_lock(ended)
  local path = ended.address and ("%s/%d.lock"):format(ended.lock_dir, ended.address.port)
  local file = path and vim.fn.getftype(path) == "file" and io.open(path)
  if path and file then
    local ours = file:read("*a"):find(ended.address.token, 1, true)
    file:close()
    if ours then
      vim.uv.fs_unlink(path)
    end
  end
end

---@param problem string
local function give_up(problem)
  local failed = assert(run, "the server is not running")
  failed.problem = problem
  M.stop(true)
  remove_lock(failed)
  if not failed.waited_for then
    say.error(problem)
  end
end

local spawn

---@param owner claudecode.Run
---@param code integer
---@param lasted_ms number
---@param last_words string
local function on_exit(owner, code, lasted_ms, last_words)
  local discarded = process and process.discarded
  process = nil
  if discarded then
    return spawn()
  elseif owner ~= run then
    remove_lock(owner)
    return spawn()
  end
  owner.listening = false
  owner.crashes = lasted_ms > STABLE_MS and 1 or owner.crashes + 1
  local delay = BACKOFF_MS[owner.crashes]
  if not delay then
    local text = "The claudecode-nvim binary keeps dying (exit code %d%s). See :ClaudeCodeLog, then run "
      .. (config.get().binary_path and ":ClaudeCodeStart. Check binary_path too." or ":ClaudeCodeStart.")
    return give_up(text:format(code, last_words ~= "" and ": " .. last_words or ""))
  end
  link.close(true)
  vim.defer_fn(spawn, delay)
end

---The run goes on meanwhile, so mentions wait in their queue as they do during a restart.
---@param owner claudecode.Run
local function install_then_spawn(owner)
  local installing = { postponed = {} }
  owner.installing = installing
  install.run(function(ok, text)
    owner.installing = nil
    if owner ~= run then
      return
    elseif not ok then
      return give_up(text)
    end
    owner.examined = true
    spawn()
    -- In one callback: an action may wait for the port, and a second callback would overtake it meanwhile.
    vim.schedule(function()
      for _, action in ipairs(installing.postponed) do
        if owner == run then
          action()
        end
      end
    end)
  end)
end

function spawn()
  if not run or run.installing or process or vim.v.exiting ~= vim.NIL then
    return
  end
  local owner, started, last_words = run, vim.uv.now(), ""
  local binary = paths.binary()
  local ok, job = pcall(vim.fn.jobstart, { binary, "serve" }, {
    rpc = true,
    -- Bun refuses to start in a folder that has been deleted.
    cwd = vim.fn.getcwd() == "" and paths.root or nil,
    env = require("claudecode.cli").BLANKED,
    on_stderr = function(_, lines)
      local text = vim.trim(table.concat(lines, " "))
      -- Lines that start with a date are the log's, and say nothing about a crash.
      last_words = (text == "" or text:find("^%d+%-%d+")) and last_words or text:sub(1, 200)
    end,
    on_exit = function(_, code)
      on_exit(owner, code, vim.uv.now() - started, last_words)
    end,
  })
  process = ok and job > 0 and { job = job } or nil
  -- The sources are hashed while the binary boots. It does nothing until it gets `hello`.
  local status, is_own, examined = install.status(), config.get().binary_path ~= nil, owner.examined
  owner.examined = false
  if not (is_own or examined or (status.ok and process)) then
    if process then
      process.discarded = true
      vim.fn.jobstop(job)
    end
    return install_then_spawn(owner)
  elseif not process then
    return give_up(status.problem or ("Could not run %s. Check that it is meant for this machine."):format(binary))
  end
  link.open(job, {
    version = require("claudecode.version"):string(),
    source_hash = status.source_hash,
    own_binary = is_own,
    pid = vim.fn.getpid(),
    lock_dir = owner.lock_dir,
    log_file = paths.log_file(),
    temp_dir = vim.fs.dirname(vim.fn.tempname()),
    port_range = config.get().port_range,
    previous = owner.address,
    folders = require("claudecode.context.workspace").folders(),
    settings = config.for_binary(),
  })
end

---A Claude that outlived the stop knows only the old port and token, for its connection and for its hooks.
---@return { port: integer, token: string }?
local function address_in_use()
  local address, range = stopped and stopped.address, config.get().port_range
  local is_allowed = address and range.min <= address.port and address.port <= range.max
  return is_allowed and require("claudecode.terminal.registry").active() and address or nil
end

---Starts the binary, unless it runs. Does not wait for it.
---@return claudecode.Run
function M.start()
  if run then
    return run
  end
  local group = vim.api.nvim_create_augroup("claudecode.run", {})
  local started = { lock_dir = require("claudecode.lockfile").lock_dir, group = group, crashes = 0 }
  started.address = address_in_use()
  run = started
  vim.api.nvim_create_autocmd("VimLeavePre", {
    group = group,
    callback = function()
      M.stop()
    end,
  })
  spawn()
  if run then
    require("claudecode.context.workspace").track(group)
    require("claudecode.context.selection").track(group)
    require("claudecode.follow").track(group)
  end
  return started
end

---@return boolean
function M.is_installing()
  return run ~= nil and run.installing ~= nil
end

---@param installing { announced?: boolean }
local function announce(installing)
  -- Once, since a statusline may ask for the port at every redraw.
  if not installing.announced then
    installing.announced = true
    say.info(INSTALLING)
  end
end

---Starts the server. If the binary has to be installed first, `action` runs after that.
---@param action fun() Dropped if the install fails, or the server is stopped.
---@return boolean postponed False if the caller should go ahead now.
function M.postpone(action)
  local installing = M.start().installing
  if installing then
    table.insert(installing.postponed, action)
    announce(installing)
  end
  return installing ~= nil
end

---Starts the binary, and waits until it listens and its lock file is written. It never waits for an install.
---@return { port: integer, token: string }? address
---@return string? problem Already shown to the user.
function M.await()
  local awaited = M.start()
  if not awaited.problem then
    awaited.waited_for = true
    vim.wait(START_TIMEOUT_MS, function()
      return awaited.listening or awaited.installing ~= nil or awaited ~= run
    end, 1)
    awaited.waited_for = false
    if awaited.listening and awaited == run then
      return awaited.address
    elseif awaited.installing then
      announce(awaited.installing)
      return nil, INSTALLING
    end
    say.error(awaited.problem or "The claudecode-nvim binary has not started in time. See :ClaudeCodeLog.")
  end
  return nil, awaited.problem or "The binary has not started in time"
end

---@param crashed? boolean It ends by a failure, not by the user's wish.
---@return boolean was_running
function M.stop(crashed)
  if not run then
    return false
  end
  vim.api.nvim_del_augroup_by_id(run.group)
  if not process then -- between a crash and the restart, nobody else would
    remove_lock(run)
  end
  run, stopped = nil, run
  link.notify("stop", true)
  link.close(crashed == true)
  local leaving = process
  if leaving then
    vim.defer_fn(function()
      if process == leaving then
        vim.uv.kill(vim.fn.jobpid(leaving.job), "sigkill")
      end
    end, STOP_TIMEOUT_MS)
  end
  return true
end

---@return boolean
function M.is_running()
  return run ~= nil
end

---Whether it runs, or has at some time.
---@return boolean
function M.has_started()
  return (run or stopped) ~= nil
end

---The port and token, without waiting. They stay known while a crashed binary starts again.
---@return { port: integer, token: string }?
function M.address()
  return run and run.served and run.address or nil
end

---@param params { port: integer, token: string, version?: string }
function M.calls.bound(params)
  local current = assert(run, "the server is not running")
  local address, version = { port = params.port, token = params.token }, require("claudecode.version"):string()
  if params.version ~= version then
    local text = "The plugin is version %s, but %s is %s. Update both to one version, and restart Neovim."
    return give_up(text:format(version, paths.binary(), params.version or "older"))
  end
  if current.address and current.address.port ~= address.port then
    remove_lock(current)
    say.warn("Port %d was taken while the server restarted. Run /ide in Claude to reconnect.", current.address.port)
  end
  current.address = address
end

function M.calls.listening()
  local current = assert(run, "the server is not running")
  current.listening, current.served = true, true
end

---@param params { message: string }
function M.calls.failed(params)
  give_up(params.message)
end

---@param params { level: "info"|"warn"|"error", text: string }
function M.calls.notify(params)
  say[params.level](params.text)
end

return M

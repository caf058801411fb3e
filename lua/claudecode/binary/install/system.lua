---The machine, as the installer's own process sees it. These functions wait, so the editor never calls them.
local executable = require("claudecode.binary.executable")

local M = {}

---@param message table Read by job.lua.
function M.report(message)
  io.write(vim.json.encode(message), "\n")
  io.flush()
end

---@param text string
function M.progress(text, ...)
  M.report({ progress = "claudecode-nvim: " .. text:format(...) })
end

---Raises an error that is meant for the user, with no position in front.
---@param text string
function M.fail(text, ...)
  error(text:format(...), 0)
end

---@param name string
---@return string? path
function M.which(name)
  local path = vim.fn.exepath(name)
  return path ~= "" and path or nil
end

---@class claudecode.RunOptions
---@field cwd? string
---@field timeout_s? number
---@field watch? fun(): string? Polled meanwhile; ends the program by returning why.

---@param command string[]
---@param options? claudecode.RunOptions
---@return string? stdout Nil if it failed.
---@return string? problem
function M.run(command, options)
  options = options or {}
  local result, problem
  local started, process = pcall(vim.system, command, {
    cwd = options.cwd,
    text = true,
    env = vim.tbl_extend("force", executable.SAFE_ENV, { NO_COLOR = "1" }),
  }, function(completed)
    result = completed
  end)
  if not started then
    return nil, ("%s cannot be run (%s)"):format(command[1], tostring(process):match("E%u+: [^:]*") or process)
  end
  local timeout_s = options.timeout_s or 60
  vim.wait(timeout_s * 1000, function()
    problem = problem or (options.watch and options.watch())
    return result ~= nil or problem ~= nil
  end, 20)
  if not result then
    process:kill("sigkill")
    return nil, problem or ("%s did not finish in %d s"):format(vim.fs.basename(command[1]), timeout_s)
  elseif result.code == 0 and result.signal == 0 then
    return result.stdout
  end
  local lines = vim.split(vim.trim(result.stderr), "\n")
  local said = table.concat(lines, "\n", math.max(#lines - 7, 1))
  local how = result.signal ~= 0 and "signal " .. result.signal or "exit code " .. result.code
  return nil, said ~= "" and said or ("%s ended with %s"):format(vim.fs.basename(command[1]), how)
end

---Debian's musl package puts its loader beside glibc's, so the loader alone does not tell.
---@return boolean
local function is_musl()
  return #vim.fn.glob("/lib/ld-musl-*", true, true) > 0 and not M.run({ "getconf", "GNU_LIBC_VERSION" })
end

---@param uname? { sysname: string, machine: string } This machine's by default.
---@return string target Such as `linux-arm64-musl`, as build.ts names them.
function M.target(uname)
  uname = uname or vim.uv.os_uname()
  local system, machine = uname.sysname:lower(), uname.machine:lower()
  system = (system:find("^windows") or system:find("^mingw")) and "windows" or system
  local cpu = ({ x86_64 = "x64", amd64 = "x64", aarch64 = "arm64" })[machine] or machine
  return ("%s-%s%s"):format(system, cpu, system == "linux" and is_musl() and "-musl" or "")
end

return M

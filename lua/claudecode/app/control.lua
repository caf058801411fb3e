---The commands that control the server, and report on it.
local claudecode = require("claudecode")
local say = require("claudecode.say")

local M = { commands = {} }

function M.commands.start()
  claudecode.start()
end

function M.commands.stop()
  say.info(claudecode.stop() and "The Claude Code server has stopped." or "The Claude Code server is not running.")
end

function M.commands.status()
  if require("claudecode.sidecar").is_installing() then
    return say.info("The Claude Code server starts when its binary has been installed.")
  end
  local port = claudecode.state.port
  if not port then
    return say.info("The Claude Code server is not running. :ClaudeCodeStart starts it.")
  end
  local count = require("claudecode.sessions").count_connected()
  local who = count == 0 and "no Claude" or count == 1 and "1 Claude" or count .. " Claudes"
  say.info("The Claude Code server is running on port %d, with %s connected.", port, who)
end

function M.commands.install()
  local install, sidecar = require("claudecode.install"), require("claudecode.sidecar")
  local options = require("claudecode.config").get()
  if options.binary_path then
    return say.info("binary_path selects %s, so nothing is installed. Remove the option first.", options.binary_path)
  elseif install.is_under_way() then
    return say.info("claudecode-nvim is already being installed.")
  end
  install.run(function(ok, text)
    if ok and options.auto_start then
      sidecar.start()
    elseif not ok and not sidecar.is_installing() then
      say.error(text)
    end
  end)
end

function M.commands.log()
  local path = require("claudecode.paths").log_file()
  if not vim.uv.fs_stat(path) then
    return say.info("Nothing has been logged yet in %s.", path)
  end
  vim.cmd.sview({ path, magic = { file = false, bar = false }, mods = { noswapfile = true } })
  vim.cmd("normal! G")
end

return M

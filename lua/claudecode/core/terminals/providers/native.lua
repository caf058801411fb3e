---Claude in one of Neovim's own terminal windows.
local embedded = require("claudecode.core.terminals.providers.embedded")
local messages = require("claudecode.util.messages")
local window = require("claudecode.core.terminals.window")

local tip_shown = false

---@param spec claudecode.Spawn
local function start_job(spec)
  if vim.fn.has("nvim-0.11") == 1 then
    vim.fn.jobstart(spec.argv, { env = spec.env, cwd = spec.cwd, term = true })
  else
    vim.fn.termopen(spec.argv, { env = spec.env, cwd = spec.cwd }) ---@diagnostic disable-line: deprecated
  end
end

---@param spec claudecode.Spawn
---@return claudecode.Terminal
local function spawn(spec)
  embedded.clear_remains()
  local buf = vim.api.nvim_create_buf(false, true)
  local ok, problem = pcall(function()
    vim.api.nvim_win_call(window.open(buf, spec.config), function()
      start_job(spec)
    end)
  end)
  if not ok or vim.bo[buf].buftype ~= "terminal" then
    vim.api.nvim_buf_delete(buf, { force = true })
    error(problem or spec.argv[1] .. " could not be run. Check terminal_cmd.", 0)
  end

  local terminal = embedded.adopt(buf, spec, function(config, focus)
    local win = window.of(buf) or window.open(buf, config)
    if not focus then
      return
    end
    window.focus(win, config)
    if config.show_native_term_exit_tip and not tip_shown then
      tip_shown = true
      messages.tip("Ctrl-\\ Ctrl-N leaves Terminal mode.")
    end
  end)
  terminal.show(spec.config, spec.focus)
  return terminal
end

return require("claudecode.core.terminals.providers.managed").provider(spawn, function()
  return true
end)

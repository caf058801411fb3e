---Claude's terminal, whichever provider runs it.
local config = require("claudecode.config")
local launch = require("claudecode.terminal.launch")
local paste = require("claudecode.terminal.paste")
local providers = require("claudecode.terminal.providers")
local registry = require("claudecode.terminal.registry")
local say = require("claudecode.say")
local sessions = require("claudecode.sessions")
local starting = require("claudecode.terminal.starting")
local window = require("claudecode.terminal.window")

local M = { commands = {} }

---Mentions this close together show a terminal outside Neovim once, since that costs a process.
local BURST_MS = 500
local burst_ends = 0

---What a provider outside the registry was last given.
---@type table<string, string>?
local last_env

---@return integer?
function M.get_active_terminal_bufnr()
  if type(config.get().terminal.provider) ~= "table" then
    return (registry.active() or {}).buf
  end
  local buf = providers.current().get_active_bufnr()
  return type(buf) == "number" and vim.api.nvim_buf_is_valid(buf) and buf or nil
end

---@param buf integer
---@return boolean
local function is_claude(buf)
  return buf == M.get_active_terminal_bufnr()
end

---@return integer? job Of the active terminal in Neovim, while it runs.
local function active_job()
  local buf = M.get_active_terminal_bufnr()
  local job = buf and (vim.b[buf].terminal_job_id or vim.bo[buf].channel)
  return job and pcall(vim.fn.jobpid, job) and job or nil
end

---@param kind string
---@return boolean
local function is_running(kind)
  if kind == "external" then
    return require("claudecode.terminal.external").is_running()
  end
  return registry.active() ~= nil or active_job() ~= nil
end

---@param overrides? table
---@return table
local function options_with(overrides)
  local options = vim.tbl_extend("force", config.get().terminal, overrides or {})
  local side, share = options.split_side, options.split_width_percentage
  if not vim.list_contains({ "left", "right", "top", "bottom", "float" }, side) then
    say.warn("split_side is %s, and must be left, right, top, bottom or float.", vim.inspect(side))
    options.split_side = config.get().terminal.split_side
  end
  if type(share) ~= "number" or share <= 0 or share > 1 then
    say.warn("split_width_percentage is %s, and must be a number between 0 and 1.", vim.inspect(share))
    options.split_width_percentage = config.get().terminal.split_width_percentage
  end
  return options
end

---Calls one of the provider's functions that may start Claude.
---@param action "open"|"new"|"toggle"|"simple_toggle"|"focus_toggle"
---@param overrides? table
---@param args? string
---@param focus? boolean
local function act(action, overrides, args, focus)
  local provider, kind = providers.current()
  if kind == "none" then
    return
  end
  local options, starts = options_with(overrides), action == "new" or not is_running(kind)
  local function later()
    act(action == "new" and "new" or "open", overrides, args, focus)
  end
  -- A Claude launched during an install would get no port.
  if starts and require("claudecode.sidecar").postpone(later) then
    return
  end
  if starts or kind == "custom" then
    options.cwd = require("claudecode.cwd").resolve(options)
  end
  -- A running terminal needs no port, so nothing waits for one.
  local env = not starts and (kind ~= "custom" and {} or last_env) or launch.env()
  paste.join_chunks(is_claude)
  burst_ends = 0
  local run = provider[action] or provider.simple_toggle ---@type function
  run(launch.command(args), env, options, focus)
  if kind ~= "managed" then
    last_env = env
    if starts and not (kind == "custom" and is_running(kind)) then
      starting.begin()
    end
  end
end

---Shows and focuses the terminal. Here and below, `args` apply only if Claude has to be started.
---@param overrides? table `terminal` options for this call.
---@param args? string
function M.open(overrides, args)
  act("open", overrides, args, true)
end

---Shows the terminal, or hides it if it is visible.
---@param overrides? table
---@param args? string
function M.simple_toggle(overrides, args)
  act("simple_toggle", overrides, args)
end

---Focuses the terminal, or hides it if it has the focus.
---@param overrides? table
---@param args? string
function M.focus_toggle(overrides, args)
  act("focus_toggle", overrides, args)
end

---A custom provider's own `toggle`, else `simple_toggle`.
---@param overrides? table
---@param args? string
function M.toggle(overrides, args)
  act("toggle", overrides, args)
end

---Shows the terminal, and leaves the focus where it is.
---@param overrides? table
---@param args? string
function M.toggle_open_no_focus(overrides, args)
  local buf = M.get_active_terminal_bufnr()
  if not (buf and window.of(buf)) then
    act("open", overrides, args, false)
  end
end

---A custom provider's own `ensure_visible`, else `toggle_open_no_focus`.
---@param overrides? table
---@param args? string
function M.ensure_visible(overrides, args)
  local own = providers.current().ensure_visible
  if own then
    own()
  else
    M.toggle_open_no_focus(overrides, args)
  end
end

---Closes the terminal's windows. Claude keeps running.
function M.close()
  burst_ends = 0
  providers.current().close()
end

---Starts one more Claude.
---@param args? string
---@return boolean ok False if the provider cannot; the user has been told.
function M.new(args)
  local provider, kind = providers.current()
  if kind == "none" then
    say.error('terminal.provider is "none", so nothing is launched. Run `claude --ide` in another terminal.')
  elseif provider.new or not (is_running(kind) or last_env) then
    act(provider.new and "new" or "open", nil, args, true)
    return true
  else
    say.error("The custom terminal provider runs one Claude. Give it a function new(cmd, env, config, focus).")
  end
  return false
end

---Shows and focuses a session's terminal, and makes it the active one.
---@param id string
---@return boolean shown False for a session whose terminal is not ours.
function M.show(id)
  local terminal = registry.get(id)
  if terminal then
    registry.focus(id)
    terminal.show(config.get().terminal, true)
  end
  return terminal ~= nil
end

---Whether mentions go to a Claude outside Neovim, and not to the one in our terminal.
---@return boolean
local function is_meant_for_another()
  local own = sessions.get((registry.active() or {}).id)
  -- A terminal with no connection of its own may hold a wrapper, whose Claude counts as another session.
  return config.get().mention_target == "active"
    and (own or {}).connected == true
    and vim.iter(sessions.list()):any(function(session)
      return session.active and not registry.get(session.id)
    end)
end

---Shows the terminal after a mention. With `launch`, a Claude is started if we run none and none is starting.
---@param how { launch: boolean, focus: boolean }
function M.reveal(how)
  local options = config.get().terminal
  if options.provider == "none" or is_meant_for_another() then
    return
  elseif vim.fn.getcmdwintype() ~= "" then
    -- No window can open until the command-line window has closed.
    local later = vim.schedule_wrap(function()
      M.reveal(how)
    end)
    vim.api.nvim_create_autocmd("CmdwinLeave", { once = true, callback = later })
    return
  end
  local buf, terminal = M.get_active_terminal_bufnr(), registry.active()
  if not buf and vim.uv.now() < burst_ends then
    return
  elseif terminal and type(options.provider) ~= "table" then
    terminal.show(options, how.focus)
  elseif how.launch and not (terminal or active_job()) then
    if starting.is_under_way() then
      return
    end
    act("open", nil, nil, false)
  elseif buf or (last_env and type(options.provider) == "table") then
    if how.focus then
      M.open()
    elseif buf or providers.current().ensure_visible then
      M.ensure_visible()
    end
  else
    return
  end
  -- A launch that failed is part of the burst too: one error is enough.
  burst_ends = M.get_active_terminal_bufnr() and 0 or vim.uv.now() + BURST_MS
end

---Types into Claude's prompt.
---@param text string
---@param how? { submit?: boolean, focus?: boolean } It submits, and leaves the focus, unless told otherwise.
---@return boolean sent
function M.send_to_terminal(text, how)
  how = how or {}
  local job, terminal = active_job(), registry.active()
  if type(text) ~= "string" or text == "" then
    say.warn("There is no text to send to Claude.")
    return false
  end
  local bytes = paste.encode(text) .. (how.submit ~= false and "\r" or "")
  if job then
    vim.api.nvim_chan_send(job, bytes)
  elseif terminal then
    terminal.send(bytes)
  else
    say.warn("No Claude is running in a terminal that Neovim can type into. :ClaudeCode starts one.")
    return false
  end
  if how.focus then
    M.open()
  end
  return true
end

---Asks for one of `models`, and starts Claude with it: one more, if one is running.
---@param args? string
function M.open_with_model(args)
  local function name_of(model)
    return model.name
  end
  vim.ui.select(config.get().models, { prompt = "Claude model", format_item = name_of }, function(model)
    if not model then
      return
    end
    local all = "--model " .. launch.quote(model.value) .. ((args and args ~= "") and " " .. args or "")
    local provider, kind = providers.current()
    act(provider.new and is_running(kind) and "new" or "open", nil, all, true)
  end)
end

for command, action in pairs({ toggle = "simple_toggle", focus = "focus_toggle", open = "open" }) do
  ---@param call vim.api.keyset.create_user_command.command_args
  M.commands[command] = function(call)
    if config.get().terminal.provider == "none" then
      return say.info('terminal.provider is "none". Run `claude --ide` in another terminal.')
    end
    M[action](nil, call.args)
  end
end

function M.commands.close()
  M.close()
end

---@param call vim.api.keyset.create_user_command.command_args
function M.commands.select_model(call)
  M.open_with_model(call.args)
end

---@param call vim.api.keyset.create_user_command.command_args
function M.commands.send_text(call)
  M.send_to_terminal(call.args, { submit = not call.bang })
end

return M

---Brings Claude's terminal into view when a mention is sent.
local config = require("claudecode.config")
local dispatch = require("claudecode.core.terminals.dispatch")
local providers = require("claudecode.core.terminals.providers")
local registry = require("claudecode.core.terminals.registry")
local sessions = require("claudecode.core.sessions")
local starting = require("claudecode.core.terminals.starting")
local terminals = require("claudecode.core.terminals")

local M = {}

---Showing a terminal outside Neovim costs a process. So for mentions this close together, it is shown only once.
local BURST_MS = 500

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
function M.show(how)
  local options = config.get().terminal
  if options.provider == "none" or is_meant_for_another() then
    return
  elseif vim.fn.getcmdwintype() ~= "" then
    -- No window can open until the command-line window has closed.
    local later = vim.schedule_wrap(function()
      M.show(how)
    end)
    vim.api.nvim_create_autocmd("CmdwinLeave", { once = true, callback = later })
    return
  end
  local buf, terminal = dispatch.active_buffer(), registry.active()
  if not buf and vim.uv.now() < dispatch.burst_ends then
    return
  elseif terminal and type(options.provider) ~= "table" then
    terminal.show(options, how.focus)
  elseif how.launch and not (terminal or dispatch.active_job()) then
    if starting.is_under_way() then
      return
    end
    dispatch.run("open", nil, nil, false)
  elseif buf or (dispatch.has_launched() and type(options.provider) == "table") then
    if how.focus then
      terminals.open()
    elseif buf or providers.current().ensure_visible then
      terminals.ensure_visible()
    end
  else
    return
  end
  -- A launch that failed is part of the burst too: one error is enough.
  dispatch.burst_ends = dispatch.active_buffer() and 0 or vim.uv.now() + BURST_MS
end

return M

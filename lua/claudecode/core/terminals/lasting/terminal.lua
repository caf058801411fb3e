---A lasting Claude in the registry. Our terminal runs only a viewer, so the entry stays when that closes.
local binary = require("claudecode.binary")
local config = require("claudecode.config")
local executable = require("claudecode.binary.executable")
local holder = require("claudecode.core.terminals.lasting.holder")
local messages = require("claudecode.util.messages")
local paths = require("claudecode.util.paths")
local registry = require("claudecode.core.terminals.registry")

local M = {}

---What a provider needs to know of a terminal that runs a viewer. It calls `on_gone` in place of `registry.remove`.
---@class claudecode.Viewing
---@field program string The program that runs Claude, for messages.
---@field on_gone fun(is_closed_by_user: boolean): boolean Gives whether Claude goes on.

---How a provider gives a lasting Claude a viewer.
---@class claudecode.Viewers
---@field open fun(spec: claudecode.Spawn): claudecode.Terminal?
---@field find? fun(spec: claudecode.Spawn): claudecode.Terminal? One that an earlier Neovim has left open.

local function say_goodbye()
  local names = {}
  for _, terminal in ipairs(registry.list()) do
    names[#names + 1] = terminal.lasting and holder.of(terminal.id) and terminal.lasting.name or nil
  end
  if #names > 0 then
    local text = "Claude goes on (%s). :ClaudeCode in the next Neovim here shows it."
    messages.at_exit((text:format(messages.name_some(names, 3)):gsub("%c", " ")))
  end
end

---The registry's entry for a lasting Claude. It has no viewer until it is shown.
---@param facts { id: string, cwd: string, args: string[], pid?: integer, name?: string }
---@param viewers claudecode.Viewers
---@param first? claudecode.Spawn The launch that starts it.
---@return claudecode.Terminal? terminal Nil if that launch has failed.
function M.new(facts, viewers, first)
  local id = facts.id
  local view ---@type claudecode.Terminal?
  local terminal ---@type claudecode.Terminal

  ---@param is_told boolean
  local function lose_view(is_told)
    view, terminal.buf, terminal.entitle = nil, nil, nil
    holder.offer_editor(id, false)
    if is_told and vim.v.exiting == vim.NIL then
      messages.info("%s has left this window, and goes on. :ClaudeCodeSessions brings it back.", terminal.lasting.name)
    end
  end

  ---@param start fun(spec: claudecode.Spawn): claudecode.Terminal?
  ---@param spec claudecode.Spawn
  local function open_view(start, spec)
    local own
    ---@param is_closed_by_user boolean
    local function on_gone(is_closed_by_user)
      if view ~= own or vim.v.exiting ~= vim.NIL then
        return not holder.over[id]
      elseif is_closed_by_user or not holder.of(id) then
        lose_view(false)
        holder.end_claude(id)
        return false
      end
      lose_view(true)
      return true
    end
    own = start(vim.tbl_extend("force", spec, { viewing = { program = facts.args[1], on_gone = on_gone } }))
    if own then
      view, terminal.buf, terminal.pid = own, own.buf, terminal.pid or own.pid
      terminal.entitle = own.entitle
      holder.offer_editor(id, true)
      require("claudecode.core.terminals.titles").refresh(terminal)
    end
  end

  ---@param options table
  ---@param focus boolean
  ---@return claudecode.Spawn
  local function viewer(options, focus)
    local cwd = vim.fn.isdirectory(facts.cwd) == 1 and facts.cwd or paths.root
    local argv = { executable.path(), "view", id, "--take" }
    return { id = id, argv = argv, env = executable.SAFE_ENV, cwd = cwd, config = options, focus = focus }
  end

  terminal = {
    id = id,
    cwd = facts.cwd,
    pid = facts.pid,
    args = facts.args,
    lasting = {
      name = facts.name or "Claude",
      is_viewed = function()
        return view ~= nil
      end,
      let_go = function()
        local last = view
        lose_view(last ~= nil)
        if last and last.let_go then
          last.let_go()
        end
      end,
    },
    show = function(options, focus)
      if view then
        view.show(options, focus)
      elseif focus or not holder.has_viewer(id) then -- a mention does not take it from a plain terminal
        open_view(viewers.open, viewer(options, focus))
      end
    end,
    hide = function(in_every_tab)
      if view then
        view.hide(in_every_tab)
      end
    end,
    is_visible = function()
      return view ~= nil and view.is_visible()
    end,
    is_focused = function()
      return view ~= nil and view.is_focused()
    end,
    send = function(text)
      assert(view, "its terminal is open elsewhere").send(text)
    end,
    screen = function()
      return view and view.screen() or {}
    end,
    kill = function()
      local last = view
      lose_view(false)
      holder.end_claude(id)
      if last then
        last.kill()
      end
    end,
    check = function()
      if view and view.check then
        view.check()
      end
    end,
  }
  if first then
    open_view(viewers.open, first)
    if not view then
      holder.end_claude(id)
      return nil
    end
  elseif viewers.find then
    open_view(viewers.find, viewer(config.get().terminal, false))
  end
  binary.add_editor_file(holder.folder(id) .. "/editor.json")
  local group = vim.api.nvim_create_augroup("claudecode.lasting", {})
  vim.api.nvim_create_autocmd("VimLeave", { group = group, callback = say_goodbye })
  return terminal
end

return M

---What every terminal inside Neovim does, whoever draws its window: its keys, and its end.
local managed = require("claudecode.core.terminals.providers.managed")
local messages = require("claudecode.util.messages")
local registry = require("claudecode.core.terminals.registry")
local window = require("claudecode.core.terminals.window")

local api = vim.api
local M = {}

local LINES_QUOTED = 8
---The status of a terminal whose buffer has been deleted.
local WIPED = -1
---The CLI's own Alt-Enter.
local NEW_LINE = "\27\r"

---Buffers of ended Claudes, which stay to be read until the next one starts.
---@type integer[]
local remains = {}

---@param buf integer
local function discard(buf)
  if api.nvim_buf_is_valid(buf) then
    window.hide(buf, true)
    api.nvim_buf_delete(buf, { force = true })
  end
end

function M.clear_remains()
  vim.tbl_map(discard, remains)
  remains = {}
end

---@param buf integer
---@return string
local function last_words(buf)
  local win = vim.fn.win_findbuf(buf)[1]
  local width, lines, is_wrapped = win and api.nvim_win_get_width(win), {}, false
  for _, line in ipairs(api.nvim_buf_get_lines(buf, 0, -1, false)) do
    if is_wrapped then
      lines[#lines] = lines[#lines] .. line
    elseif line:find("%S") and not line:find("^%[Process exited") then
      table.insert(lines, line)
    end
    is_wrapped = #lines > 0 and api.nvim_strwidth(line) == width
  end
  return table.concat(lines, "\n", math.max(1, #lines - LINES_QUOTED + 1))
end

---@param buf integer
---@param spec claudecode.Spawn
---@param code integer
local function wind_up(buf, spec, code)
  if not api.nvim_buf_is_loaded(buf) or vim.v.exiting ~= vim.NIL then
    return
  elseif code == 0 and spec.config.auto_close then
    return discard(buf)
  end
  table.insert(remains, buf)
  if api.nvim_get_current_buf() == buf then
    -- In Terminal mode the next key would close the window unread.
    vim.cmd.stopinsert()
  end
  if code ~= 0 then
    local words = last_words(buf)
    local detail = words ~= "" and ":\n" .. words or ". Run it in a shell to see why."
    messages.error(
      "`%s` exited with code %d%s",
      vim.fs.basename((spec.viewing or {}).program or spec.argv[1]),
      code,
      detail
    )
  end
end

---@param buf integer
---@param key string
---@param action function
---@param desc string
local function map_unless_taken(buf, key, action, desc)
  local taken = api.nvim_buf_call(buf, function()
    return vim.fn.maparg(key, "t") ~= ""
  end)
  if not taken then
    vim.keymap.set("t", key, action, { buffer = buf, desc = desc })
  end
end

---Neovim names a terminal after the program that it has started, which for a lasting Claude is our binary.
---@param buf integer
---@param program string
local function name_after(buf, program)
  local old = api.nvim_buf_get_name(buf)
  local start = old:match("^term://.-//%d+:")
  if start then
    require("claudecode.core.buffers.rename").set_name(buf, start .. program)
    if vim.b[buf].term_title == old then
      vim.b[buf].term_title = start .. program
    end
  end
end

---@param buf integer A terminal whose job has just started.
---@param spec claudecode.Spawn
---@param show fun(config: table, focus: boolean)
---@return claudecode.Terminal
function M.adopt(buf, spec, show)
  local job, was_killed = vim.bo[buf].channel, false
  vim.bo[buf].bufhidden, vim.bo[buf].buflisted = "hide", false
  if spec.viewing then
    name_after(buf, spec.viewing.program)
  end
  require("claudecode.core.terminals.mksession").leave_out(buf)

  ---@type claudecode.Terminal
  local terminal = {
    id = spec.id,
    cwd = spec.cwd,
    buf = buf,
    pid = vim.fn.jobpid(job),
    show = show,
    hide = function(in_every_tab)
      window.hide(buf, in_every_tab)
    end,
    is_visible = function()
      return window.of(buf) ~= nil
    end,
    is_focused = function()
      return api.nvim_get_current_buf() == buf
    end,
    send = function(text)
      api.nvim_chan_send(job, text)
    end,
    screen = function()
      return window.screen(buf)
    end,
    kill = function()
      was_killed = true
      vim.fn.jobstop(job)
    end,
  }

  map_unless_taken(buf, "<S-CR>", function()
    terminal.send(NEW_LINE)
  end, "New line in Claude's prompt")
  map_unless_taken(buf, "<C-z>", function()
    messages.info("Ctrl-Z is off here: there is no shell to resume Claude from. :ClaudeCode hides it.")
  end, "Do not suspend Claude")

  local function on(event, callback)
    api.nvim_create_autocmd(event, { buffer = buf, callback = callback })
  end
  on("BufEnter", function()
    if registry.get(spec.id) then
      registry.focus(spec.id)
    end
  end)
  terminal.let_go = terminal.kill
  on("BufUnload", function()
    managed.gone(spec, true)
  end)
  on("TermClose", function()
    local code = vim.v.event.status --[[@as integer]]
    local goes_on = managed.gone(spec, code == WIPED)
    vim.schedule(function()
      if was_killed or (goes_on and vim.v.exiting == vim.NIL) then
        discard(buf)
      else
        wind_up(buf, spec, code)
      end
    end)
  end)
  return terminal
end

return M

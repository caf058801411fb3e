---Edits a file for the CLI, which waits meanwhile: the prompt after Ctrl-G, or a file such as that of `/memory`.
---libexec/editor.lua calls this over a connection of its own. Closing that connection lets the CLI go on.
local focus = require("claudecode.features.prompts.ctrl_g.focus")
local messages = require("claudecode.util.messages")
local prompt = require("claudecode.features.prompts.ctrl_g.prompt")
local windows = require("claudecode.core.buffers.windows")

local api = vim.api
local M = {}

---No event tells that a connection has closed, nor that a window was closed under `:noautocmd`.
local CHECK_MS = 100
local WINBAR = " Claude's prompt %<· :wq hands it back · :q! leaves it as it was"

---@class claudecode.EditRequest
---@field channel integer
---@field path string
---@field line? integer
---@field session? string
---@field tmux? string The caller's $TMUX.
---@field pane? string The caller's $TMUX_PANE.

---What the user edits.
---@class claudecode.Edited
---@field buf integer
---@field is_open fun(win: integer): boolean Whether the user is still at it. `win` was opened for it.
---@field abandon? fun(is_cancelled: boolean) The CLI has stopped waiting.

---The connections whose user has cancelled in Claude's terminal.
---@type table<integer, true>
local cancelled = {}

---@param path string
---@return claudecode.Edited
local function ordinary_file(path)
  local buf = require("claudecode.core.buffers").load(path)
  vim.bo[buf].buflisted = true
  return {
    buf = buf,
    is_open = function(win)
      return api.nvim_win_is_valid(win) and api.nvim_win_get_buf(win) == buf
    end,
  }
end

---@param request claudecode.EditRequest
---@param is_awaited fun(): boolean
local function edit(request, is_awaited)
  local is_prompt = vim.fs.basename(request.path):find("^claude%-prompt%-") ~= nil
  local edited = is_prompt and prompt.create(request, is_awaited) or ordinary_file(request.path)
  local win, give_back = focus.take(edited.buf, request)
  if is_prompt then
    require("claudecode.core.buffers.window_options").set(win, { wrap = true, linebreak = true, winbar = WINBAR })
  else
    messages.info("Claude waits until you close this window.")
  end
  local group = api.nvim_create_augroup(("claudecode.ctrl_g.%d"):format(request.channel), {})
  local timer = assert(vim.uv.new_timer())
  local has_focus, is_abandoned = true, false

  local check = vim.schedule_wrap(function()
    if timer:is_closing() then
      return
    elseif not is_abandoned and not is_awaited() then
      is_abandoned = true
      if edited.abandon then
        edited.abandon(cancelled[request.channel] == true)
      end
    end
    if edited.is_open(win) then
      has_focus = api.nvim_get_current_buf() == edited.buf
      return
    end
    timer:close()
    api.nvim_del_augroup_by_id(group)
    cancelled[request.channel] = nil
    pcall(vim.fn.chanclose, request.channel)
    -- A window that is still there shows a file that the user went on to.
    if has_focus and not api.nvim_win_is_valid(win) then
      give_back()
    end
  end)
  timer:start(CHECK_MS, CHECK_MS, check)
  api.nvim_create_autocmd({ "BufEnter", "WinEnter", "WinClosed" }, {
    group = group,
    callback = function()
      has_focus = has_focus or api.nvim_get_current_buf() == edited.buf
      check()
    end,
  })
  api.nvim_create_autocmd("QuitPre", {
    group = group,
    buffer = edited.buf,
    callback = function()
      if windows.is_last() and not windows.is_floating(0) then -- Claude's window may have closed meanwhile
        api.nvim_open_win(api.nvim_create_buf(true, false), false, { split = "above" })
      end
    end,
  })
end

---@param request claudecode.EditRequest
function M.open(request)
  local function is_awaited()
    return api.nvim_get_chan_info(request.channel).id ~= nil
  end
  local function try()
    if vim.fn.getcmdwintype() ~= "" or vim.fn.mode() == "c" then -- no window can take the focus
      return vim.defer_fn(try, CHECK_MS)
    elseif not is_awaited() then
      return
    end
    local ok, problem = pcall(edit, request, is_awaited)
    if not ok then
      pcall(vim.fn.chanclose, request.channel)
      messages.error("Could not open %s for Claude: %s", request.path, problem)
    end
  end
  vim.schedule(try)
end

---@param channel integer
function M.cancel(channel)
  cancelled[channel] = true
  pcall(vim.fn.chanclose, channel)
end

return M

---Buffers in which `:w` means something, such as "accept" or "send", and so must be a write that the user asked for.
---`:w`, `:x`, `ZZ`, a mapping and RPC count. `:wall`, 'autowrite' and autosave plugins never do.
---
---    local buf = deliberate.create("Prompt")
---    deliberate.on_write(buf, send, { hint = "To send the prompt, use :w in it." })
---
---Such a buffer stays 'modified', or `ZZ` and `:x` would skip the write. Its guard is a hidden, modified buffer with a
---lower number: `:wall` and 'autowrite' write it first, which is the only sign that they give. That is why the buffer
---must come from `create`. Wiping the buffer removes the guard and the autocommands.
local autosave = require("claudecode.core.buffers.autosave")
local messages = require("claudecode.util.messages")
local paths = require("claudecode.util.paths")
local scratch = require("claudecode.core.buffers.scratch")

local M = {}

---@class claudecode.WriteRules
---@field hint? string Shown once, at a write that does not count.
---@field is_edited? fun(): boolean Whether the buffer has text that must stop `:qa` and `:bd`. By default it never has.
---@field is_over? fun(): boolean Once it is, a write does nothing.
---@field may_copy_to? fun(path: string): boolean Whether `:w path` may write that file. By default it may.

---@type table<integer, { guard: integer, group: integer }>
local guarded = {}

---An unlisted, empty `acwrite` buffer that hides when its window closes.
---@param name string
---@return integer buf, integer guard Without its guard, no write of the buffer counts.
function M.create(name)
  local guard = scratch.create(name .. " (write guard)", "acwrite")
  local buf = scratch.create(name, "acwrite")
  local group = vim.api.nvim_create_augroup(("claudecode.deliberate.%d"):format(buf), {})
  guarded[buf] = { guard = guard, group = group }
  vim.api.nvim_create_autocmd("BufWipeout", {
    group = group,
    buffer = buf,
    callback = function()
      guarded[buf] = nil
      vim.api.nvim_del_augroup_by_id(group)
      if vim.api.nvim_buf_is_valid(guard) then
        vim.bo[guard].modified = false
      end
      vim.schedule(function()
        scratch.wipe(guard)
      end)
    end,
  })
  return buf, guard
end

---Lets an exit pass these buffers once more, after it has stood still at a question.
function M.resume_exit()
  for _, own in pairs(guarded) do
    vim.api.nvim_exec_autocmds("ExitPre", { group = own.group, modeline = false })
  end
end

---Whether the command line that is about to run would be stopped by 'modified', or would write because of it.
---@return boolean
local function is_leaving_by_command()
  if vim.fn.getcmdtype() ~= ":" then
    return false
  end
  local word, rest = vim.fn.getcmdline():gsub("^%s*sil%a*!?", ""):match("^%s*(%a*)%s*(.*)")
  local command = vim.fn.fullcommand(word)
  local deletes = (command == "bdelete" or command == "bwipeout") and rest == ""
  return deletes or ((command == "edit" or command == "view") and vim.o.autowriteall and not rest:find("^!"))
end

---@return boolean
local function never()
  return false
end

---Calls `action` at each write of `buf` that the user asked for. `:w other.txt` writes a copy instead.
---`action` must put off closing windows with `vim.schedule`: inside the write, that would make `:wq` exit Neovim.
---@param buf integer From `create`.
---@param action fun(): boolean? Gives false to fail the write, so that `:wq` leaves the window open.
---@param rules? claudecode.WriteRules
function M.on_write(buf, action, rules)
  local own = assert(guarded[buf], "make the buffer with deliberate.create(), which gives it a guard")
  rules = rules or {}
  local guard, name = own.guard, vim.api.nvim_buf_get_name(buf)
  local is_edited, is_over = rules.is_edited or never, rules.is_over or never
  local sweeping, exiting, relaxed, hinted = false, false, false, false

  ---@param event string
  ---@param buffer? integer
  ---@param callback fun(event: vim.api.keyset.create_autocmd.callback_args)
  local function on(event, buffer, callback)
    vim.api.nvim_create_autocmd(event, { group = own.group, buffer = buffer, callback = callback })
  end
  local function rearm()
    if relaxed and not is_over() and vim.api.nvim_buf_is_loaded(guard) and vim.api.nvim_buf_is_valid(buf) then
      sweeping, exiting, relaxed = false, false, false
      vim.bo[buf].modified, vim.bo[guard].modified = true, true
    end
  end
  ---Lets the command that is running treat the buffer as saved. An edited one still stops a quit.
  local function relax()
    relaxed = true
    vim.bo[buf].modified, vim.bo[guard].modified = is_edited(), false
    vim.schedule(rearm)
  end
  local function hint()
    if rules.hint and not hinted and not exiting then
      hinted = true
      messages.warn("%s", rules.hint)
    end
  end
  local is_automatic = autosave.watch(buf, own.group, rearm)

  local function on_write(event)
    if is_over() then
      vim.bo[buf].modified = false
    elseif paths.spelled(event.match) ~= paths.spelled(name) then -- on Windows, only the match has slashes
      if not rules.may_copy_to or rules.may_copy_to(event.match) then
        scratch.write_copy(buf, event.match)
      end
      hint()
    elseif sweeping or exiting then
      sweeping = false
      relax()
      -- An edited buffer is still modified, so a second sweep in the same command needs the guard again.
      vim.bo[guard].modified = vim.bo[buf].modified and not exiting
      hint()
    elseif is_automatic(on_write) or not vim.api.nvim_buf_is_loaded(guard) then
      hint()
    else
      local is_done = action() ~= false
      if is_done and vim.api.nvim_buf_is_loaded(buf) then
        vim.bo[buf].modified = false
      end
    end
  end

  vim.bo[buf].modified, vim.bo[guard].modified = true, true
  on("BufWriteCmd", buf, on_write)
  on("BufWriteCmd", guard, function()
    vim.bo[guard].modified, relaxed, sweeping = false, true, true
    vim.schedule(rearm)
  end)
  on("ExitPre", nil, function()
    exiting = true
    if not vim.api.nvim_buf_is_loaded(guard) then
      return
    elseif is_over() then
      vim.bo[guard].modified = false
    else
      relax()
    end
  end)
  on("CmdlineLeave", buf, function()
    if not is_over() and vim.api.nvim_buf_is_loaded(guard) and is_leaving_by_command() then
      relax()
      sweeping = true -- 'autowriteall' writes before `:edit`, and this buffer alone
    end
  end)
  on(
    "BufFilePost",
    buf,
    vim.schedule_wrap(function()
      scratch.restore_name(buf, name)
    end)
  )
end

return M

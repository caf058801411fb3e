---The commands that mention files.
local claudecode = require("claudecode")
local say = require("claudecode.say")

local M = { commands = {} }

---@param path string
---@param first? integer 1-based.
---@param last? integer
---@param context string
local function mention(path, first, last, context)
  local ok, problem = claudecode.send_at_mention(path, first and first - 1, last and last - 1, context)
  if not ok then
    say.error(problem or "")
  end
end

---@param call vim.api.keyset.create_user_command.command_args
function M.commands.add(call)
  local path, first, last = unpack(call.fargs)
  mention(path, tonumber(first), tonumber(last), "ClaudeCodeAdd")
end

---@param call vim.api.keyset.create_user_command.command_args
function M.commands.send(call)
  local first, last = call.line1, call.line2
  if call.range == 0 and vim.api.nvim_get_mode().mode:find("^[vV\22]") then
    first, last = math.min(vim.fn.line("v"), vim.fn.line(".")), math.max(vim.fn.line("v"), vim.fn.line("."))
    vim.cmd("normal! \27")
  end
  if not require("claudecode.buffers").is_file(0) then
    return say.error("This buffer is not a file, so there is nothing to mention.")
  end
  mention(vim.api.nvim_buf_get_name(0), first, last, "ClaudeCodeSend")
end

return M

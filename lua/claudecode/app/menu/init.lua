---`:ClaudeCodeMenu`. It offers the entries of entries.lua, and runs the chosen one's command where the menu was opened.
local entries = require("claudecode.app.menu.entries")
local messages = require("claudecode.util.messages")
local origins = require("claudecode.features.prompts.origin")

local M = { commands = {} }

---The command's range, else the selection, which a `<Cmd>` mapping does not turn into a range.
---@param call vim.api.keyset.create_user_command.command_args
---@return claudecode.Excerpt?
local function range_of(call)
  if call.range > 0 then
    return { first = math.max(call.line1, 1), last = math.max(call.line2, 1) }
  elseif vim.fn.mode():find("^[vV\22]") then
    vim.cmd("normal! \27")
    return { first = vim.fn.line("'<"), last = vim.fn.line("'>") }
  end
end

---Each label ends with its command, so that the menu teaches them.
---@param offered claudecode.MenuEntry[]
---@return string[]
local function labels_of(offered)
  local texts, width = {}, 0
  for index, entry in ipairs(offered) do
    texts[index] = vim.fn.strtrans(entry.label)
    width = math.max(width, vim.fn.strwidth(texts[index]))
  end
  for index, entry in ipairs(offered) do
    local gap = (" "):rep(math.max(math.min(width, 44) - vim.fn.strwidth(texts[index]), 0) + 2)
    local command = entry.command and (":%s%s"):format(entry.command, entry.bang and "!" or "")
    texts[index] = texts[index] .. (command and gap .. command or "")
  end
  return texts
end

---A picker may stay open for long. So the entry runs on what it named, or not at all.
---@param entry claudecode.MenuEntry
---@param win integer Where the menu was opened.
---@param origin claudecode.Origin? Where its lines are now.
local function run(entry, win, origin)
  local pending, range = entry.pending, nil
  if pending and (pending.settled or vim.fn.win_gotoid(pending.win) == 0) then
    return messages.warn("That %s has closed since the menu opened.", pending.kind.noun)
  elseif pending then
    vim.cmd.stopinsert()
  elseif entry.on_lines then
    if not (origin and vim.fn.winbufnr(win) == origin.buf and vim.fn.win_gotoid(win) == 1) then
      return messages.warn("Those lines have left the screen since the menu opened. Open it again.")
    end
    range = origin.range and { origin.range.first, origin.range.last } or { origin.line }
  else
    vim.fn.win_gotoid(win)
  end
  local function execute(argument)
    if argument == nil or vim.trim(argument) ~= "" then
      local command = { cmd = entry.command, args = { argument }, range = range, bang = entry.bang }
      vim.api.nvim_cmd(command, {})
    end
  end
  if entry.ask then
    entry.ask(function(argument)
      execute(argument or "")
    end)
  elseif entry.command then
    execute(entry.argument)
  end
end

---@param call vim.api.keyset.create_user_command.command_args
function M.commands.open(call)
  if vim.fn.getcmdwintype() ~= "" then
    return messages.warn("Close the command-line window first.")
  end
  local win, range = vim.api.nvim_get_current_win(), range_of(call)
  local offered = entries(range)
  local locate, untrack = origins.track(origins.here(range))
  local options = { prompt = "Claude Code", kind = "claudecode.menu" }
  local ok, problem = pcall(vim.ui.select, labels_of(offered), options, function(_, index)
    local origin = locate()
    untrack()
    vim.cmd.redraw() -- Neovim's own picker would stay on screen, and wait for Enter
    if offered[index] then
      run(offered[index], win, origin)
    end
  end)
  if not ok then
    untrack()
    -- CTRL-C in Neovim's own picker arrives as an error.
    assert(tostring(problem):find("Keyboard interrupt"), problem)
    vim.cmd.redraw()
  end
end

return M

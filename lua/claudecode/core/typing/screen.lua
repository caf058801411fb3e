---Reads what the CLI has drawn in its terminal. test/e2e/prompts.test.ts checks each of these against the real CLI.
local M = {}

local RULE, MARK = "──", "❯"
---The start of the label, such as "[⧉ In a.txt]", that stands before the typed text while a file is open in Neovim.
local SELECTION = "[⧉"
---What an empty box may show, dimmed. A terminal buffer does not tell dim text from typed text.
local HINTS = { '^Try ".*["…]$', "^Press up to edit" }

---@class claudecode.PromptBox
---@field text string What is typed in it, as it is wrapped on the screen.
---@field is_shell boolean After a `!`: what is typed would run as a command.
---@field has_stash boolean Ctrl-S has set some text aside.

---The box in which a prompt is typed. A dialog takes its place.
---@param lines string[]
---@return claudecode.PromptBox?
function M.box(lines)
  local bottom
  for row = #lines, 1, -1 do
    if vim.startswith(lines[row], RULE) then
      local first = bottom and lines[row + 1] or ""
      local is_scrolled = bottom and lines[row]:find("↑ %d") -- the mark is out of sight then
      local mark = is_scrolled and "" or first:match("^" .. MARK) or first:match("^!")
      if mark then
        local text = vim.trim((table.concat(lines, "\n", row + 1, bottom - 1):sub(#mark + 1):gsub("\194\160", " ")))
        if vim.startswith(text, SELECTION) then
          text = vim.trim((text:gsub("^.-%]", "")))
        end
        local is_hint = vim.iter(HINTS):any(function(hint)
          return text:find(hint) ~= nil
        end)
        local around = (lines[row - 1] or "") .. table.concat(lines, "\n", bottom)
        return { text = is_hint and "" or text, is_shell = mark == "!", has_stash = around:find("stashed") ~= nil }
      end
      bottom = row
    end
  end
end

---Whether it shows a dialog, such as the one about trusting the folder, which comes before any hook or status file.
---@param lines string[]
---@return boolean
function M.shows_dialog(lines)
  if M.box(lines) then
    return false
  end
  local text = table.concat(lines, " "):gsub("%s+", " "):lower()
  return (text:find("esc to cancel") or text:find("enter to confirm") or text:find(MARK .. " %d%. ")) ~= nil
end

---Whether the CLI's completion menu has a row for this slash command.
---@param lines string[]
---@param command string Such as "/clear".
---@return boolean
function M.offers(lines, command)
  local name = vim.pesc(command)
  return vim.iter(lines):any(function(line)
    line = line .. " "
    return (line:find("^ +" .. MARK .. " " .. name .. " ") or line:find("^ *" .. name .. "  +%S")) ~= nil
  end)
end

return M

---Every command and `<Plug>` mapping. Each loads its module only when it runs.
local M = {}

---@class claudecode.Command
---@field name string
---@field desc string
---@field run [string, string] A module below `claudecode.`, and a function in its table `commands`.
---@field args? string As the help writes them: `{required}`, `[optional]`.
---@field range? boolean
---@field bang? boolean
---@field complete? string|string[] A function of the same module, or the words to offer.
---@field plug? string[] The modes in which `<Plug>(<name>)` runs it.

-- stylua: ignore
---@type claudecode.Command[]
M.list = {
  { name = "ClaudeCodeStart", run = { "server", "start" }, desc = "Start the server" },
  { name = "ClaudeCodeStop", run = { "server", "stop" }, desc = "Stop the server" },
  { name = "ClaudeCodeStatus", run = { "server", "status" }, desc = "Report on the server" },
  { name = "ClaudeCodeLog", run = { "server", "log" }, desc = "Open the log" },
  { name = "ClaudeCodeInstall", run = { "server", "install" }, desc = "Download or build the binary" },

  { name = "ClaudeCode", run = { "terminal", "toggle" }, args = "[args]", plug = { "n", "t" }, desc = "Show or hide Claude's terminal" },
  { name = "ClaudeCodeFocus", run = { "terminal", "focus" }, args = "[args]", plug = { "n", "t" }, desc = "Focus the terminal, or hide it if it has the focus" },
  { name = "ClaudeCodeOpen", run = { "terminal", "open" }, args = "[args]", plug = { "n" }, desc = "Open and focus the terminal" },
  { name = "ClaudeCodeClose", run = { "terminal", "close" }, plug = { "n", "t" }, desc = "Close the terminal's window; Claude goes on" },
  { name = "ClaudeCodeSelectModel", run = { "terminal", "select_model" }, args = "[args]", plug = { "n" }, desc = "Pick a model, and start Claude with it" },
  { name = "ClaudeCodeNew", run = { "picker", "new" }, args = "[args]", plug = { "n" }, desc = "Start one more Claude" },
  { name = "ClaudeCodeSessions", run = { "picker", "pick" }, plug = { "n" }, desc = "Pick a session to show, rename or end" },
  { name = "ClaudeCodeSendText", run = { "terminal", "send_text" }, args = "{text}", bang = true, desc = "Type text into the terminal, and submit it unless there is a !" },

  { name = "ClaudeCodeAdd", run = { "context.send", "add" }, args = "{path} [first] [last]", complete = "complete", desc = "Mention a file or folder" },
  { name = "ClaudeCodeSend", run = { "context.send", "send" }, range = true, plug = { "n", "x" }, desc = "Mention the range or selection" },
  { name = "ClaudeCodeTreeAdd", run = { "context.send", "tree_add" }, range = true, plug = { "n", "x" }, desc = "Mention the explorer's entry, marks or selection" },

  { name = "ClaudeCodeDiffAccept", run = { "diff", "accept" }, plug = { "n" }, desc = "Accept the proposal" },
  { name = "ClaudeCodeDiffDeny", run = { "diff", "deny" }, args = "[reason]", plug = { "n" }, desc = "Reject the proposal" },
  { name = "ClaudeCodeCloseAllDiffs", run = { "diff", "close_all" }, desc = "Reject all proposals, and recover unwritten text" },
  { name = "ClaudeCodeDiffRecover", run = { "diff", "recover" }, desc = "Show the last edited proposal that you threw away" },

  { name = "ClaudeCodeHunkNext", run = { "hunks", "next" }, plug = { "n" }, desc = "Go to the next hunk" },
  { name = "ClaudeCodeHunkPrev", run = { "hunks", "previous" }, plug = { "n" }, desc = "Go to the previous hunk" },
  { name = "ClaudeCodeHunkAccept", run = { "hunks", "accept" }, range = true, plug = { "n", "x" }, desc = "Keep the hunk, and move on" },
  { name = "ClaudeCodeHunkReject", run = { "hunks", "reject" }, range = true, args = "[reason]", plug = { "n", "x" }, desc = "Put the hunk's old lines back" },
  { name = "ClaudeCodeHunkPreview", run = { "hunks", "preview" }, plug = { "n" }, desc = "Show the hunk's old lines" },

  { name = "ClaudeCodeChanges", run = { "changes.commands", "list" }, args = "[turn]", complete = { "turn" }, plug = { "n" }, desc = "Put Claude's unreviewed hunks, or the last turn's, in the quickfix list" },
  { name = "ClaudeCodeKeep", run = { "changes.commands", "keep" }, args = "[file|turn|all]", complete = { "file", "turn", "all" }, plug = { "n" }, desc = "Keep Claude's changes; by default, this file's" },
  { name = "ClaudeCodeRevert", run = { "changes.commands", "revert" }, args = "[file|turn|all|undo] [reason]", bang = true, complete = { "file", "turn", "all", "undo" }, plug = { "n" }, desc = "Revert Claude's changes, or undo the last revert. With a !, it does not ask about what changed during a command" },
  { name = "ClaudeCodeConflict", run = { "follow", "conflict" }, desc = "Open a conflict between unsaved edits and Claude's write as a review" },
  { name = "ClaudeCodeHolds", run = { "holds", "list" }, desc = "List the files that sessions hold, and release one" },
}

---@param command claudecode.Command
local function create(command)
  local words = command.complete
  vim.api.nvim_create_user_command(command.name, function(call)
    require("claudecode." .. command.run[1]).commands[command.run[2]](call)
  end, {
    desc = command.desc,
    nargs = command.args and (command.args:find("^{") and "+" or "*"),
    range = command.range,
    bang = command.bang,
    -- Where a command takes text, `|` and `"` are part of it.
    bar = not command.args,
    complete = words and function(lead, line, position)
      if type(words) == "string" then
        return require("claudecode." .. command.run[1])[words](lead, line, position)
      end
      return vim.tbl_filter(function(word)
        return vim.startswith(word, lead)
      end, words)
    end,
  })
  for _, mode in ipairs(command.plug or {}) do
    local keys = (mode == "x" and ":%s<CR>" or "<Cmd>%s<CR>"):format(command.name)
    vim.api.nvim_set_keymap(mode, ("<Plug>(%s)"):format(command.name), keys, { noremap = true, silent = true })
  end
end

local registered = false

function M.register()
  if not registered then
    registered = true
    vim.tbl_map(create, M.list)
  end
end

return M

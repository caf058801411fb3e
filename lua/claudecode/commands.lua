---Every command and `<Plug>` mapping. Each loads its module only when it runs.
local M = {}

---@class claudecode.Command
---@field name string
---@field desc string
---@field run [string, string] A module below `claudecode.`, and a function in its table `commands`.
---@field nargs? string
---@field range? boolean
---@field bang? boolean
---@field complete? string|string[] One of Vim's kinds, or the words to offer.
---@field plug? string[] The modes in which `<Plug>(<name>)` runs it.

-- stylua: ignore
---@type claudecode.Command[]
M.list = {
  { name = "ClaudeCodeStart", run = { "server", "start" }, desc = "Start the server" },
  { name = "ClaudeCodeStop", run = { "server", "stop" }, desc = "Stop the server" },
  { name = "ClaudeCodeStatus", run = { "server", "status" }, desc = "Report on the server" },
  { name = "ClaudeCodeLog", run = { "server", "log" }, desc = "Open the log" },

  { name = "ClaudeCode", run = { "terminal", "toggle" }, nargs = "*", plug = { "n", "t" }, desc = "Show or hide Claude's terminal" },

  { name = "ClaudeCodeAdd", run = { "context.send", "add" }, nargs = "+", complete = "file", desc = "Mention a file or folder" },
  { name = "ClaudeCodeSend", run = { "context.send", "send" }, range = true, plug = { "n", "x" }, desc = "Mention the range or selection" },

  { name = "ClaudeCodeDiffAccept", run = { "diff", "accept" }, plug = { "n" }, desc = "Accept the proposal" },
  { name = "ClaudeCodeDiffDeny", run = { "diff", "deny" }, nargs = "*", plug = { "n" }, desc = "Reject the proposal" },
  { name = "ClaudeCodeCloseAllDiffs", run = { "diff", "close_all" }, desc = "Reject all proposals, and recover unwritten text" },
  { name = "ClaudeCodeDiffRecover", run = { "diff", "recover" }, desc = "Show the last edited proposal that you threw away" },

  { name = "ClaudeCodeHunkNext", run = { "hunks", "next" }, plug = { "n" }, desc = "Go to the next hunk" },
  { name = "ClaudeCodeHunkPrev", run = { "hunks", "previous" }, plug = { "n" }, desc = "Go to the previous hunk" },
  { name = "ClaudeCodeHunkAccept", run = { "hunks", "accept" }, range = true, plug = { "n", "x" }, desc = "Keep the hunk, and move on" },
  { name = "ClaudeCodeHunkReject", run = { "hunks", "reject" }, range = true, nargs = "*", plug = { "n", "x" }, desc = "Put the hunk's old lines back" },
  { name = "ClaudeCodeHunkPreview", run = { "hunks", "preview" }, plug = { "n" }, desc = "Show the hunk's old lines" },
}

---@param command claudecode.Command
local function create(command)
  local words = command.complete
  vim.api.nvim_create_user_command(command.name, function(call)
    require("claudecode." .. command.run[1]).commands[command.run[2]](call)
  end, {
    desc = command.desc,
    nargs = command.nargs,
    range = command.range,
    bang = command.bang,
    -- Where a command takes text, `|` and `"` are part of it.
    bar = not command.nargs,
    complete = type(words) == "table" and function(lead)
      return vim.tbl_filter(function(word)
        return vim.startswith(word, lead)
      end, words)
    end or words,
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

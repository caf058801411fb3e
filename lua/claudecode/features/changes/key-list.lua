---The window that lists the keys of the panel or the history.
local M = {}

---In two columns where one would be too tall for the screen.
---@param title string
---@param keys [string, string][] Each key, and what it does.
---@param opened_by? string This key closes it too.
function M.open(title, keys, opened_by)
  local lines = vim.tbl_map(function(key)
    return (" %-5s %s "):format(key[1], key[2])
  end, keys)
  if #lines > vim.o.lines - 6 then
    local left = vim.list_slice(lines, 1, math.ceil(#lines / 2))
    local width = math.max(unpack(vim.tbl_map(vim.api.nvim_strwidth, left)))
    for index, line in ipairs(left) do
      left[index] = line .. (" "):rep(width - vim.api.nvim_strwidth(line)) .. (lines[#left + index] or "")
    end
    lines = left
  end
  local width = math.min(math.max(unpack(vim.tbl_map(vim.api.nvim_strwidth, lines))), vim.o.columns - 2)
  local buf = require("claudecode.core.buffers.scratch").read_only("claudecode-review://keys", lines)
  local win = vim.api.nvim_open_win(buf, true, {
    relative = "editor",
    row = math.max(math.floor((vim.o.lines - #lines) / 2) - 2, 0),
    col = math.floor((vim.o.columns - width) / 2) - 1,
    width = width,
    height = math.max(math.min(#lines, vim.o.lines - 4), 1),
    style = "minimal",
    border = "rounded",
    title = (" %s keys (q closes) "):format(title),
  })
  vim.wo[win][0].wrap = false
  local function close()
    pcall(vim.api.nvim_win_close, win, true)
  end
  for _, lhs in ipairs({ "q", "<Esc>", "<CR>", opened_by }) do
    vim.keymap.set("n", lhs, close, { buffer = buf, nowait = true })
  end
  vim.api.nvim_create_autocmd("WinLeave", { buffer = buf, once = true, callback = vim.schedule_wrap(close) })
end

return M

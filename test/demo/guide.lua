-- The guided demo's whole config. The tabline says what to do next, in 80 columns.
vim.opt.rtp:prepend(vim.env.PLUGIN)
require("claudecode").setup(vim.json.decode(vim.env.PLUGIN_OPTIONS))

vim.o.number = true
vim.o.showtabline = 2
vim.o.laststatus = 3
vim.o.statusline = " Demo: the real CLI with a scripted model. No account is used. :qa! quits"

local file = vim.fn.fnamemodify(vim.fn.argv(0), ":p")
local original = vim.fn.readfile(file)
local has_mentioned = false -- remembered, since the mention scrolls out of a small terminal

local function is_proposal(buf)
  return vim.b[buf].claudecode_diff_tab_name ~= nil and vim.bo[buf].buftype == "acwrite"
end

local function shows_mention(buf)
  local text = vim.bo[buf].buftype == "terminal" and table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, false))
  return text and text:find("@" .. vim.fs.basename(file), 1, true) ~= nil
end

-- Worked out from what is on screen, so the guide keeps up with a user who rejects, retries or wanders off.
local function next_step()
  local buffers = vim.tbl_filter(vim.api.nvim_buf_is_loaded, vim.api.nvim_list_bufs())
  local in_terminal = vim.fn.mode() == "t"
  if is_proposal(vim.api.nvim_get_current_buf()) then
    return "3/4 Edit the proposal if you like. :w accepts, :ClaudeCodeDiffDeny rejects"
  elseif vim.iter(buffers):any(is_proposal) then
    return "3/4 Go to the proposal's window: click it, or Ctrl-\\ Ctrl-N, then Ctrl-W w"
  elseif vim.fn.filereadable(file) == 1 and not vim.deep_equal(vim.fn.readfile(file), original) then
    return "4/4 The edit is on disk. To leave: " .. (in_terminal and "Ctrl-\\ Ctrl-N, then :qa!" or ":qa!")
  elseif has_mentioned or vim.iter(buffers):any(shows_mention) then
    has_mentioned = true
    return in_terminal and '2/4 Ask for anything, such as "fix this", and press Enter'
      or "2/4 The mention is in Claude's prompt. Go there with :ClaudeCodeOpen"
  end
  return (in_terminal and "1/4 Ctrl-\\ Ctrl-N, Ctrl-W h, then" or "1/4 average() has a bug. Mention it to Claude:")
    .. " :1,3ClaudeCodeSend"
end

vim.fn.timer_start(100, function()
  local tabline = "%#Search# " .. next_step()
  if vim.o.tabline ~= tabline then
    vim.o.tabline = tabline
  end
end, { ["repeat"] = -1 })

-- The guided demo's whole config. The tabline says what to do next, in 80 columns.
vim.opt.rtp:prepend(vim.env.PLUGIN)
local claudecode, options = require("claudecode"), vim.json.decode(vim.env.PLUGIN_OPTIONS)
claudecode.setup(options)

vim.o.number = true
vim.o.showtabline = 2
vim.o.laststatus = 3
vim.o.statusline = " Demo: a scripted model, no account. :qa! quits%=%{v:lua.require'claudecode'.statusline()} "

local script = vim.json.decode(vim.env.DEMO_SCRIPT)
local file = vim.fn.fnamemodify(vim.fn.argv(0), ":p")
local written, has_sent, has_proposals = {}, false, false -- remembered, since the user may take these back

---@param turn integer
---@return boolean
local function is_on_disk(turn)
  local text = vim.fn.filereadable(file) == 1 and table.concat(vim.fn.readfile(file), "\n") or ""
  return text:find(script.turns[turn].to, 1, true) ~= nil
end

local function is_proposal(buf)
  return vim.api.nvim_buf_is_loaded(buf) and vim.b[buf].claudecode_diff_tab_name and vim.bo[buf].buftype == "acwrite"
end

local function is_busy()
  return vim.iter(claudecode.sessions()):any(function(session)
    return session.state == "working" or session.state == "starting"
  end)
end

local function comment_step()
  if vim.bo.filetype == "claudecode-comment" then
    return ('5/7 Type "%s", then Esc and :wq'):format(script.comment)
  elseif vim.bo.filetype ~= "claudecode-review" then
    return "4/7 Three turns are on disk. Look at them:  :ClaudeCodeReview"
  end
  return claudecode.comments()[1] and "5/7 Press S to send your comment to Claude"
    or "5/7 An empty list gives NaN here. Press c to comment on this hunk"
end

local function proposal_step()
  if not has_proposals then
    has_proposals = true
    claudecode.setup(vim.tbl_extend("force", options, { review = "before" }))
  end
  return written[4] and "That is all. :ClaudeCodeMenu shows what else you can do, and :qa! quits"
    or '7/7 The log is gone. Now with review = "before":  :ClaudeCodeAsk ' .. script.turns[4].prompt
end

-- Worked out from the editor and the disk, so the guide keeps up with a user who rejects, retries or wanders off.
local function next_step()
  for turn in ipairs(script.turns) do
    written[turn] = written[turn] or is_on_disk(turn)
  end
  has_sent = has_sent
    or vim.iter(claudecode.comments()):any(function(comment)
      return comment.state ~= "draft"
    end)
  if is_proposal(vim.api.nvim_get_current_buf()) then
    return "7/7 Nothing is written yet. Edit it if you like. :w accepts, :q rejects"
  elseif vim.fn.mode() == "t" then
    return "Press Ctrl-\\ Ctrl-N to leave Claude's terminal"
  elseif vim.iter(vim.api.nvim_list_bufs()):any(is_proposal) then
    return "7/7 Go to the proposal's window: click it, or press Ctrl-W w"
  elseif is_busy() then
    return "Claude is working"
  end
  for turn = 1, 3 do
    if not written[turn] then
      return ("%d/7 Claude writes without asking. Type  :ClaudeCodeAsk %s"):format(turn, script.turns[turn].prompt)
    end
  end
  if not has_sent then
    return comment_step()
  elseif vim.bo.filetype == "claudecode-review" then
    return "5/7 Claude has answered. Here a keeps a hunk, and x reverts it. Press q to close"
  elseif is_on_disk(1) then
    return "6/7 The log line was a mistake. Undo that turn alone:  :ClaudeCodeRevert 1"
  end
  return proposal_step()
end

vim.fn.timer_start(100, function()
  local tabline = "%#Search#" .. next_step()
  if vim.o.tabline ~= tabline then
    vim.o.tabline = tabline
  end
end, { ["repeat"] = -1 })

---Keeps a proposal's marks and winbar up to date, and its removed lines in view.
local locate = require("claudecode.core.hunks.locate")
local marks = require("claudecode.features.proposals.marks")
local registry = require("claudecode.features.proposals.registry")
local winbar = require("claudecode.features.proposals.winbar")

local M = {}

local SCROLL_KEYS = { ["<C-e>"] = 1, ["<C-y>"] = -1, ["<ScrollWheelDown>"] = 3, ["<ScrollWheelUp>"] = -3 }

---Neovim hides virtual and filler lines above line 1 after `gg`, `zz` and the like.
---@param proposal claudecode.Proposal
local function reveal_top(proposal)
  local first, view = proposal.hunks[1], vim.fn.winsaveview()
  local rows = first and first.start == 0 and marks.removed_rows(proposal, first) + vim.fn.diff_filler(1) or 0
  if view.topline == 1 and view.topfill < rows and view.lnum + rows <= vim.fn.winheight(0) then
    vim.fn.winrestview({ topline = 1, topfill = rows })
  end
end

---Puts the cursor on a hunk, with its removed lines on screen.
---@param proposal claudecode.Proposal
---@param hunk claudecode.ProposedHunk
function M.go_to(proposal, hunk)
  local win, row = marks.window(proposal), locate.row(hunk, proposal.buf)
  if not win then
    return
  end
  vim.api.nvim_win_set_cursor(win, { row, 0 })
  marks.draw(proposal)
  vim.api.nvim_win_call(win, function()
    local rows = marks.removed_rows(proposal, hunk)
    if rows > vim.fn.winheight(0) / 2 - 2 then
      vim.fn.winrestview({ topline = row, topfill = row > hunk.start and rows or 0 })
    else
      vim.cmd("normal! zvzz")
    end
    reveal_top(proposal)
  end)
  if proposal.old_win and vim.api.nvim_win_is_valid(proposal.old_win) then
    -- 'cursorbind' and 'scrollbind' only follow keys that are typed.
    local view = vim.api.nvim_win_call(win, vim.fn.winsaveview)
    local before = proposal.hunks[locate.at_or_before(proposal.hunks, view.topline - 1)]
    local shift = before and before.old_start + before.old_count - before.start - before.count or 0
    vim.api.nvim_win_call(proposal.old_win, function()
      local topline = math.max(math.min(view.topline + shift, hunk.old_start + 1), 1)
      vim.fn.winrestview({
        lnum = hunk.old_start + 1,
        topline = topline,
        topfill = topline == 1 and vim.fn.diff_filler(1) or 0,
      })
    end)
  end
  winbar.update(proposal)
end

---@param proposal claudecode.Proposal
local function attach_unified(proposal)
  local options = { signcolumn = "yes", foldenable = false, scrolloff = 0 }
  require("claudecode.core.buffers.window_options").set(proposal.win, options)
  local by_hand = false -- the user is scrolling the top's removed lines away
  for key, lines in pairs(SCROLL_KEYS) do
    vim.keymap.set("n", key, function()
      local count = vim.v.count1
      if not marks.scroll_block(proposal, lines * count) then
        by_hand = true
        vim.cmd(("normal! %d%s"):format(math.abs(lines) * count, vim.keycode(lines > 0 and "<C-e>" or "<C-y>")))
      end
    end, { buffer = proposal.buf, desc = "Scroll, through removed lines too" })
  end
  local function keep_in_view(event)
    local win = marks.window(proposal)
    if win and not proposal.settled then
      if event.event ~= "CursorMoved" then
        marks.draw(proposal)
      end
      if not by_hand then
        vim.api.nvim_win_call(win, function()
          reveal_top(proposal)
        end)
      end
      by_hand = by_hand and event.event == "CursorMoved"
    end
  end
  registry.on(proposal, "WinScrolled", nil, keep_in_view)
  registry.on(proposal, "CursorMoved", proposal.buf, keep_in_view)
end

---@param proposal claudecode.Proposal
function M.attach(proposal)
  require("claudecode.core.hunks.highlights").maintain(proposal.group)
  function proposal.redraw()
    marks.draw(proposal)
    local win = proposal.layout == "unified" and marks.window(proposal)
    if win then
      vim.api.nvim_win_call(win, function()
        reveal_top(proposal)
      end)
    end
    winbar.update(proposal)
  end
  if proposal.layout == "unified" then
    attach_unified(proposal)
  end
  local function update_winbar()
    if not proposal.settled then
      winbar.update(proposal)
    end
  end
  registry.on(proposal, { "CursorMoved", "CursorMovedI" }, proposal.buf, update_winbar)
  registry.on(proposal, "WinResized", nil, update_winbar)
  winbar.update(proposal)
  if proposal.hunks[1] then
    M.go_to(proposal, proposal.hunks[1])
  end
end

return M

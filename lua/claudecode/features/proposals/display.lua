---Keeps a review's marks and winbar up to date, and its removed lines in view.
local locate = require("claudecode.hunks.locate")
local marks = require("claudecode.review.marks")
local registry = require("claudecode.review.registry")
local winbar = require("claudecode.review.winbar")

local M = {}

local SCROLL_KEYS = { ["<C-e>"] = 1, ["<C-y>"] = -1, ["<ScrollWheelDown>"] = 3, ["<ScrollWheelUp>"] = -3 }

---Neovim hides virtual and filler lines above line 1 after `gg`, `zz` and the like.
---@param review claudecode.Review
local function reveal_top(review)
  local first, view = review.hunks[1], vim.fn.winsaveview()
  local rows = first and first.start == 0 and marks.removed_rows(review, first) + vim.fn.diff_filler(1) or 0
  if view.topline == 1 and view.topfill < rows and view.lnum + rows <= vim.fn.winheight(0) then
    vim.fn.winrestview({ topline = 1, topfill = rows })
  end
end

---Puts the cursor on a hunk, with its removed lines on screen.
---@param review claudecode.Review
---@param hunk claudecode.Hunk
function M.go_to(review, hunk)
  local win, row = marks.window(review), locate.row(hunk, review.buf)
  if not win then
    return
  end
  vim.api.nvim_win_set_cursor(win, { row, 0 })
  marks.draw(review)
  vim.api.nvim_win_call(win, function()
    local rows = marks.removed_rows(review, hunk)
    if rows > vim.fn.winheight(0) / 2 - 2 then
      vim.fn.winrestview({ topline = row, topfill = row > hunk.start and rows or 0 })
    else
      vim.cmd("normal! zvzz")
    end
    reveal_top(review)
  end)
  if review.old_win and vim.api.nvim_win_is_valid(review.old_win) then
    -- 'cursorbind' and 'scrollbind' only follow keys that are typed.
    local view = vim.api.nvim_win_call(win, vim.fn.winsaveview)
    local before = review.hunks[locate.at_or_before(review.hunks, view.topline - 1)]
    local shift = before and before.old_start + before.old_count - before.start - before.count or 0
    vim.api.nvim_win_call(review.old_win, function()
      local topline = math.max(math.min(view.topline + shift, hunk.old_start + 1), 1)
      vim.fn.winrestview({
        lnum = hunk.old_start + 1,
        topline = topline,
        topfill = topline == 1 and vim.fn.diff_filler(1) or 0,
      })
    end)
  end
  winbar.update(review)
end

---@param review claudecode.Review
local function attach_unified(review)
  for name, value in pairs({ signcolumn = "yes", foldenable = false, scrolloff = 0 }) do
    vim.api.nvim_set_option_value(name, value, { win = review.win, scope = "local" })
  end
  local by_hand = false -- the user is scrolling the top's removed lines away
  for key, lines in pairs(SCROLL_KEYS) do
    vim.keymap.set("n", key, function()
      local count = vim.v.count1
      if not marks.scroll_block(review, lines * count) then
        by_hand = true
        vim.cmd(("normal! %d%s"):format(math.abs(lines) * count, vim.keycode(lines > 0 and "<C-e>" or "<C-y>")))
      end
    end, { buffer = review.buf, desc = "Scroll, through removed lines too" })
  end
  local function keep_in_view(event)
    local win = marks.window(review)
    if win and not review.settled then
      if event.event ~= "CursorMoved" then
        marks.draw(review)
      end
      if not by_hand then
        vim.api.nvim_win_call(win, function()
          reveal_top(review)
        end)
      end
      by_hand = by_hand and event.event == "CursorMoved"
    end
  end
  registry.on(review, "WinScrolled", nil, keep_in_view)
  registry.on(review, "CursorMoved", review.buf, keep_in_view)
end

---@param review claudecode.Review
function M.attach(review)
  require("claudecode.hunks.highlights").maintain(review.group)
  function review.redraw()
    marks.draw(review)
    local win = review.layout == "unified" and marks.window(review)
    if win then
      vim.api.nvim_win_call(win, function()
        reveal_top(review)
      end)
    end
    winbar.update(review)
  end
  if review.layout == "unified" then
    attach_unified(review)
  end
  local function update_winbar()
    if not review.settled then
      winbar.update(review)
    end
  end
  registry.on(review, { "CursorMoved", "CursorMovedI" }, review.buf, update_winbar)
  registry.on(review, "WinResized", nil, update_winbar)
  winbar.update(review)
  if review.hunks[1] then
    M.go_to(review, review.hunks[1])
  end
end

return M

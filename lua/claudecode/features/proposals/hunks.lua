---The hunk commands in a review. Each waits, if it must, for hunks that describe what the user has typed.
local display = require("claudecode.review.display")
local link = require("claudecode.link")
local locate = require("claudecode.hunks.locate")
local marks = require("claudecode.review.marks")
local registry = require("claudecode.review.registry")
local say = require("claudecode.say")
local sync = require("claudecode.review.sync")

local M = {}

local NAMESPACE = vim.api.nvim_create_namespace("claudecode.review.range")

---By review: the cursor's row, while a command that will move it waits for hunks.
---@type table<claudecode.Review, integer>
local leaving = setmetatable({}, { __mode = "k" })

---Runs `action` on the hunks in these rows of the current buffer, wherever typing has moved the rows by then.
---@param review claudecode.Review
---@param first integer
---@param last integer
---@param action fun(hunks: claudecode.Hunk[])
local function with_range(review, first, last, action)
  local buf = vim.api.nvim_get_current_buf()
  local range =
    vim.api.nvim_buf_set_extmark(buf, NAMESPACE, first - 1, 0, { end_row = last - 1, right_gravity = false })
  -- In a macro, this command is meant for where the one before it will leave the cursor.
  local follows = review.waiting[1] and leaving[review] == first and first == last and buf == review.buf
  sync.with_hunks(review, function()
    local mark = vim.api.nvim_buf_get_extmark_by_id(buf, NAMESPACE, range, { details = true })
    vim.api.nvim_buf_del_extmark(buf, NAMESPACE, range)
    if follows then
      mark = { vim.api.nvim_win_get_cursor(marks.window(review) or 0)[1] - 1 }
    end
    local spans = vim.tbl_map(function(hunk)
      local is_old = buf == review.old_buf
      return {
        start = is_old and hunk.old_start or hunk.start,
        count = is_old and hunk.old_count or hunk.count,
        hunk = hunk,
      }
    end, review.hunks)
    local found = vim.tbl_map(function(span)
      return span.hunk
    end, locate.within(spans, mark[1] + 1, math.max(mark[1], mark[3] and mark[3].end_row or 0) + 1))
    if #found == 0 then
      return say.warn("There is no hunk here. :ClaudeCodeHunkNext goes to one.")
    end
    action(found)
  end)
end

---@param review claudecode.Review
---@param hunk claudecode.Hunk
local function go_to(review, hunk)
  if vim.api.nvim_get_current_buf() == review.old_buf then
    vim.api.nvim_set_current_win(marks.window(review) or 0)
  end
  display.go_to(review, hunk)
end

---@param review claudecode.Review
---@param hunks claudecode.Hunk[]
local function put_back(review, hunks)
  local buf, lines = review.buf, select(2, review.old:gsub("\n", ""))
  for _, hunk in ipairs(review.hunks) do
    lines = lines + hunk.count - hunk.old_count
  end
  vim.api.nvim_buf_call(buf, function()
    vim.cmd("let &l:undolevels = &l:undolevels") -- one undo step, apart from the user's typing
    for index = #hunks, 1, -1 do
      local hunk = hunks[index]
      -- The one line of an empty buffer is no line of the text.
      local stop = lines == 0 and -1 or hunk.start + hunk.count
      vim.api.nvim_buf_set_lines(buf, hunk.start, stop, true, registry.removed_lines(review, hunk))
    end
    vim.cmd("let &l:undolevels = &l:undolevels")
  end)
end

---@param review claudecode.Review
---@return claudecode.HunkActions
function M.actions(review)
  local actions = {}
  if not review.waiting[1] then
    leaving[review] = nil
  end
  local function will_move()
    leaving[review] = review.waiting[1] and vim.fn.line(".") or nil
  end

  function actions.go(direction)
    sync.with_hunks(review, function()
      local hunks, row = review.hunks, vim.api.nvim_win_get_cursor(marks.window(review) or 0)[1]
      local hunk = locate.beyond(hunks, review.buf, row, direction) or hunks[direction > 0 and 1 or #hunks]
      if hunk then
        go_to(review, hunk)
      else
        say.info("The proposal no longer differs from the file.")
      end
    end)
    will_move()
  end

  function actions.accept(first, last)
    with_range(review, first, last, function(hunks)
      for _, hunk in ipairs(hunks) do
        review.seen[marks.key(hunk)] = true
      end
      local unseen = vim.tbl_filter(function(hunk)
        return not review.seen[marks.key(hunk)]
      end, review.hunks)
      review.redraw()
      if unseen[1] then
        go_to(review, locate.beyond(unseen, review.buf, hunks[#hunks].start + 1, 1) or unseen[1])
      else
        say.info("You have seen every hunk. :w accepts the proposal.")
      end
    end)
    will_move()
  end

  function actions.reject(first, last, reason)
    with_range(review, first, last, function(hunks)
      if reason then
        link.notify("review_explained", { id = review.id, reason = reason })
      end
      put_back(review, hunks)
    end)
  end

  function actions.preview(row)
    with_range(review, row, row, function(hunks)
      if hunks[1].old_count == 0 then
        return say.info("This hunk only adds lines.")
      end
      require("claudecode.hunks.removed").float(registry.removed_lines(review, hunks[1]), vim.bo[review.buf].filetype)
    end)
  end

  return actions
end

return M

---The reviews that Lua has, from the proposal's arrival until the user or Claude settles it.
local M = {}

---@class claudecode.Hunk `HunkView` in src/editor/contract/review.ts. Lines are 0-based.
---@field old_start integer
---@field old_count integer
---@field start integer
---@field count integer
---@field old_words? integer[][]
---@field words? integer[][]

---@class claudecode.Proposal `Proposal` in src/editor/contract/review.ts.
---@field id integer
---@field tab_name string
---@field path string
---@field new_path string
---@field is_new boolean
---@field session string
---@field old string
---@field text string
---@field hunks claudecode.Hunk[]
---@field conflicts integer
---@field merged boolean
---@field heavy? string
---@field waited boolean

---@class claudecode.Review: claudecode.Proposal
---@field layout "vertical"|"horizontal"|"unified"
---@field buf integer The proposal.
---@field old_buf? integer
---@field guard integer See review/gestures.lua.
---@field name string The proposal buffer's full name.
---@field group integer Its autocommands.
---@field undo fun()[] What undoes its set-up; run last first.
---@field tick integer Counts the user's edits.
---@field hunks_tick integer The tick that `hunks` describes.
---@field seen table<string, boolean>
---@field waiting fun()[] Actions that wait for fresh hunks.
---@field dirty? { head: integer, tail: integer } The lines at each end that the binary still has right.
---@field old_starts? integer[] The byte at which each old line starts, as far as it has been needed.
---@field win? integer
---@field old_win? integer
---@field opened? boolean ClaudeCodeDiffOpened has fired.
---@field accepting? boolean An accept waits behind a hunk command.
---@field settled? boolean
---@field kept? integer The buffer that keeps its edited text, now that it has ended.
---@field unfocused? boolean It opens without taking the focus.
---@field quitting? boolean `:quit` is closing it, which unloads the buffer when it has a `!`.
---@field merged_from? string The unsaved text of the file's buffer that the proposal includes.
---@field had_focus? boolean The user was in it when it was settled.
---@field displaced? string The file whose window the old side has borrowed.
---@field home? integer The user's own window, for the focus to go back to.
---@field with_displaced? fun(buf: integer, action: fun(): any): any See `in_its_window` in follow.lua.
---@field redraw? fun()

---Oldest first.
---@type claudecode.Review[]
local reviews = {}

---@param review claudecode.Review
function M.add(review)
  table.insert(reviews, review)
end

---@param review claudecode.Review
function M.remove(review)
  reviews = vim.tbl_filter(function(other)
    return other ~= review
  end, reviews)
end

---@return claudecode.Review[]
function M.list()
  return reviews
end

---@param id integer
---@return claudecode.Review?
function M.get(id)
  return vim.iter(reviews):find(function(review)
    return review.id == id
  end)
end

---The review that the cursor is in, on either side.
---@return claudecode.Review?
function M.under_cursor()
  local buf = vim.api.nvim_get_current_buf()
  return vim.iter(reviews):find(function(review)
    return review.buf == buf or review.old_buf == buf
  end)
end

---@param review claudecode.Review
---@param undo fun()
function M.defer(review, undo)
  table.insert(review.undo, undo)
end

---An autocommand that ends with the review. It listens to one buffer where `buf` is given.
---@param review claudecode.Review
---@param events string|string[]
---@param buf? integer
---@param callback fun(event: vim.api.keyset.create_autocmd.callback_args)
function M.on(review, events, buf, callback)
  vim.api.nvim_create_autocmd(events, { group = review.group, buffer = buf, callback = callback })
end

---Whether the proposal differs from what was shown. After undoing every change, it does not.
---@param review claudecode.Review
---@return boolean
function M.is_edited(review)
  return review.tick > 0
    and vim.api.nvim_buf_is_loaded(review.buf)
    and require("claudecode.wire").buffer_text(review.buf) ~= review.text
end

---The old side's lines of a hunk.
---@param review claudecode.Review
---@param hunk claudecode.Hunk
---@param most? integer
---@return string[]
function M.removed_lines(review, hunk, most)
  local starts = review.old_starts or { 1 }
  review.old_starts = starts
  for index = #starts, hunk.old_start do
    starts[index + 1] = review.old:find("\n", starts[index], true) + 1
  end
  local count = math.min(hunk.old_count, most or math.huge)
  return (require("claudecode.wire").lines(review.old, starts[hunk.old_start + 1], count))
end

return M

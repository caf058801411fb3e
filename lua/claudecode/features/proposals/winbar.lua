---The line above each side of a review.
local locate = require("claudecode.hunks.locate")
local marks = require("claudecode.review.marks")
local paths = require("claudecode.paths")
local sessions = require("claudecode.sessions")

local M = {}

---Text that a statusline shows as it is.
---@param text string
---@return string
local function literal(text)
  return (text:gsub("%c", " "):gsub("%%", "%%%%"))
end

---@type table<claudecode.Hunk[], string>
local counts = setmetatable({}, { __mode = "k" })

---@param hunks claudecode.Hunk[]
---@return string
local function count(hunks)
  if not counts[hunks] then
    local added, removed = 0, 0
    for _, hunk in ipairs(hunks) do
      added, removed = added + hunk.count, removed + hunk.old_count
    end
    counts[hunks] = ("+%d −%d"):format(added, removed)
  end
  return counts[hunks]
end

---@param review claudecode.Review
---@param win integer
---@return string
local function position(review, win)
  local hunks, row = review.hunks, vim.api.nvim_win_get_cursor(win)[1]
  if #hunks == 0 then
    return "no changes"
  end
  local is_last_row = row == vim.api.nvim_buf_line_count(review.buf)
  local index = is_last_row and #hunks or math.max(locate.at_or_before(hunks, row), 1)
  return ("hunk %d/%d%s"):format(index, #hunks, review.seen[marks.key(hunks[index])] and " ✓" or "")
end

---@param win integer
---@param text string
local function set(win, text)
  if vim.wo[win].winbar ~= text then
    vim.api.nvim_set_option_value("winbar", text, { win = win, scope = "local" })
  end
end

---Both sides get one, or diff mode would be a row out of line.
---@param review claudecode.Review
function M.update(review)
  local session = sessions.get(review.session)
  local name = literal(paths.short(review.new_path)) .. (review.is_new and " (new)" or "")
  local whose = session and (" [%s]"):format(literal(session.name)) or ""
  for _, win in ipairs(vim.fn.win_findbuf(review.buf)) do
    local facts = ("%s %s"):format(count(review.hunks), position(review, win))
    local keys = ":w accept  :q reject"
    local fits = vim.api.nvim_strwidth(name .. whose .. facts .. keys) + 5 <= vim.api.nvim_win_get_width(win)
    -- In a narrow window the other side says whose it is, and a long path is cut from its start.
    local owner = (fits or not review.old_win) and whose or ""
    set(win, (" %%<%s%s %s %%=%%#ClaudeCodeHint# %s"):format(name, owner, facts, keys))
  end
  for _, win in ipairs(review.old_buf and vim.fn.win_findbuf(review.old_buf) or {}) do
    set(win, (" %%<%s%s %%=%%#ClaudeCodeHint# on disk "):format(literal(paths.short(review.path)), whose))
  end
end

return M

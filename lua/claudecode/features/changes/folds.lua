---Marks each closed fold that hides hunks. No event tells of a fold that opens or closes, so a redraw is the cue.
local locate = require("claudecode.core.hunks.locate")
local signs = require("claudecode.features.changes.signs")

local M = {}

local api = vim.api

local NAMESPACE = api.nvim_create_namespace("claudecode.changes.folds")

---By buffer, then by a fold's 0-based first line: how many hunks it hides.
---@type table<integer, table<integer, integer>>
local marked = {}
local is_due = false

---The closed folds on screen in the current window.
---@return [integer, integer][]
local function closed_folds()
  local folds, row, bottom = {}, vim.fn.line("w0"), vim.fn.line("w$")
  while row <= bottom do
    local last = vim.fn.foldclosedend(row)
    folds[#folds + 1] = last ~= -1 and { vim.fn.foldclosed(row), last } or nil
    row = math.max(row, last) + 1
  end
  return folds
end

---@param buf integer
---@param counts table<integer, integer>
local function mark(buf, counts)
  api.nvim_buf_clear_namespace(buf, NAMESPACE, 0, -1)
  for row, count in pairs(counts) do
    api.nvim_buf_set_extmark(buf, NAMESPACE, row, 0, {
      sign_text = "✻",
      sign_hl_group = "ClaudeCodeChangeSign",
      number_hl_group = "ClaudeCodeChangeSign",
      virt_text = { { (" %d %s "):format(count, count == 1 and "hunk" or "hunks"), "ClaudeCodeChangeSign" } },
      virt_text_pos = "right_align",
      priority = signs.PRIORITY - 1,
    })
  end
end

local function update()
  is_due = false
  local found = {}
  for _, win in ipairs(api.nvim_tabpage_list_wins(0)) do
    local buf = api.nvim_win_get_buf(win)
    local folds = signs.count(buf) > 0 and vim.wo[win].foldenable and api.nvim_win_call(win, closed_folds) or {}
    local hunks = folds[1] and signs.hunks(buf) or {}
    for _, fold in ipairs(folds) do
      local count = #locate.within(hunks, fold[1], fold[2])
      if count > 0 then
        found[buf] = found[buf] or {}
        found[buf][fold[1] - 1] = count
      end
    end
  end
  -- Marking causes another redraw, so only what differs is marked.
  for buf in pairs(vim.tbl_extend("force", marked, found)) do
    if api.nvim_buf_is_loaded(buf) and not vim.deep_equal(marked[buf], found[buf]) then
      mark(buf, found[buf] or {})
    end
  end
  marked = found
end

function M.track()
  api.nvim_set_decoration_provider(NAMESPACE, {
    on_win = function(_, _, buf)
      if not is_due and (marked[buf] or signs.count(buf) > 0) then
        is_due = true
        vim.schedule(update)
      end
      return false
    end,
  })
end

return M

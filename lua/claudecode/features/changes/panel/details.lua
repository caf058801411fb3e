---The rows above the panel's hunk: its check, what made it, and what Claude said just before.
local checks = require("claudecode.features.changes.checks")

local M = {}

local HINT, WARNING = "ClaudeCodeHint", "ClaudeCodeHistoryUnreviewed"
local EDGE = "┆ "
---A window with fewer rows than this gives each detail one row.
local ROOMY_HEIGHT = 16
local RESULTS = {
  passed = { "Ran since, and passed: ", "ClaudeCodeHistoryKept", rank = 1 },
  failed = { "Ran since, and failed: ", "ClaudeCodeReviewError", rank = 3 },
  hidden = { "Ran since, result unknown: ", WARNING, rank = 2 },
  unfinished = { "Began since, result unknown: ", WARNING, rank = 2 },
}

---@type { panel: integer, by_operation: table<number, claudecode.panel.Cause> }
local causes = { panel = 0, by_operation = {} }

---@param params claudecode.call.panel.causes
function M.add_causes(params)
  if causes.panel ~= params.panel then
    causes = { panel = params.panel, by_operation = {} }
  end
  for _, cause in ipairs(params.causes) do
    causes.by_operation[cause.operation] = cause
  end
end

---@param text string
---@param width integer
---@param most integer
---@return string[] rows They break at a space where there is one. The last ends in "…" if some is left out.
local function wrapped(text, width, most)
  local rows = {}
  while vim.api.nvim_strwidth(text) > width do
    local row = vim.fn.strcharpart(text, 0, width - 1, true)
    while vim.api.nvim_strwidth(row) >= width do
      row = vim.fn.strcharpart(row, 0, vim.fn.strchars(row, true) - 1, true)
    end
    if #rows + 1 == most then
      return vim.list_extend(rows, { row .. "…" })
    end
    local words = row:match("^(.*) ") or ""
    rows[#rows + 1] = #words > #row / 2 and words or row
    text = text:sub(#rows[#rows] + 1):gsub("^ ", "")
  end
  return vim.list_extend(rows, { text })
end

---@alias claudecode.PanelDetail [string, string, integer] A text, its highlight group, and its most rows.

---An entry with several hunks is only as well tested as the worst of them.
---@param entry claudecode.PanelEntry
---@return claudecode.PanelDetail?
local function check_of(entry)
  local total, unchecked, worst, has_earlier = 0, 0, nil, false
  for _, member in ipairs(entry.members or { entry }) do
    for _, hunk in ipairs(member.hunks) do
      if hunk.written then
        local state, check = checks.after(member.path, hunk.written)
        total = total + 1
        if not check or state == "none" then
          unchecked, has_earlier = unchecked + 1, has_earlier or check ~= nil
        elseif not worst or RESULTS[check.result].rank > RESULTS[worst.result].rank then
          worst = check
        end
      end
    end
  end
  if worst and (unchecked == 0 or worst.result == "failed") then
    return { RESULTS[worst.result][1] .. worst.command, RESULTS[worst.result][2], 2 }
  end
  local edits = total == 1 and "this edit"
    or ("%sthese %d edits"):format(unchecked < total and unchecked .. " of " or "", total)
  return total > 0 and { "No check has run since " .. edits, has_earlier and WARNING or HINT, 2 } or nil
end

---@param entry claudecode.PanelEntry
---@param hunk claudecode.panel.PanelHunk The one on screen.
---@return claudecode.PanelDetail[]
local function details_of(entry, hunk)
  local details, cause = { check_of(entry) }, causes.by_operation[hunk.made_by or 0]
  details[#details + 1] = hunk.mode and { "The file's mode changed too: " .. hunk.mode, WARNING, 1 } or nil
  if cause then
    details[#details + 1] =
      { "Made by " .. cause.tool .. (cause.command ~= "" and ": " .. cause.command or ""), HINT, 2 }
    details[#details + 1] = cause.said ~= "" and { "Claude said: " .. cause.said, HINT, 3 } or nil
  end
  return details
end

---@param win integer
---@param entry claudecode.PanelEntry
---@param hunk claudecode.panel.PanelHunk
---@return [string, string][][]
function M.rows(win, entry, hunk)
  local info, rows = vim.fn.getwininfo(win)[1], {}
  -- The column for the hunk's sign may not be there yet.
  local width = math.max(info.width - info.textoff - 4, 10)
  for _, detail in ipairs(details_of(entry, hunk)) do
    for index, text in ipairs(wrapped(detail[1], width - 2, info.height < ROOMY_HEIGHT and 1 or detail[3])) do
      rows[#rows + 1] = { { EDGE, HINT }, { (index > 1 and "  " or "") .. text, detail[2] } }
    end
  end
  return rows
end

---If the details are at the window's top, their first row stays in view though `redraw` adds one.
---@param win integer
---@param redraw fun()
function M.keeping_top(win, redraw)
  vim.api.nvim_win_call(win, function()
    local view = vim.fn.winsaveview()
    local top = { start_row = view.topline - 1, end_row = view.topline - 1 }
    local is_whole = view.topfill > 0 and view.topfill == vim.api.nvim_win_text_height(win, top).fill
    redraw()
    if is_whole then
      vim.fn.winrestview({ topfill = vim.api.nvim_win_text_height(win, top).fill })
    end
  end)
end

return M

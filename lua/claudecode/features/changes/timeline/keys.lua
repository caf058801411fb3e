---The keys of the history buffer.
local messages = require("claudecode.util.messages")
local request = require("claudecode.features.changes.request")
local window = require("claudecode.features.changes.timeline.window")
local windows = require("claudecode.core.buffers.windows")

local M = {}

---@alias claudecode.HistoryAction fun(row: claudecode.HistoryRow, timeline: claudecode.Timeline)

---@param action fun(number: integer, row: claudecode.HistoryRow)
---@return claudecode.HistoryAction
local function on_turn(action)
  return function(row)
    if not row.turn then
      return messages.info("There is no turn on this line.")
    end
    action(row.turn.number, row)
  end
end

local diff = on_turn(function(number, row)
  ---@diagnostic disable-next-line: missing-fields (`send` adds the project)
  request.send("timeline_diff", { number = number, path = (row.file or {}).path })
end)

local revert = on_turn(function(number)
  request.send("changes_revert", { scope = { kind = "number", number = number }, force = false })
end)

local rewind = on_turn(function(number)
  request.send("changes_rewind", { number = number, force = false })
end)

local function undo()
  request.send("changes_undo", { kind = "revert" })
end

local go_to_file = on_turn(function(_, row)
  local file = row.file or row.turn.files[1]
  if not vim.uv.fs_lstat(file.path_now) then
    return messages.info("%s no longer exists. The turn's diff shows its changes.", file.label)
  end
  local buf = require("claudecode.core.buffers").of(file.path_now)[1] or vim.fn.bufadd(file.path_now)
  local win = windows.host_window(file.path_now)
  vim.bo[buf].buflisted = true
  if win then
    vim.api.nvim_set_current_win(win)
  end
  vim.cmd(("%s %d"):format(win and "hide buffer" or "aboveleft sbuffer", buf))
end)

---@type claudecode.HistoryAction
local function open(row, timeline)
  if row.more == "turns" then
    ---@diagnostic disable-next-line: missing-fields (`send` adds the project)
    request.send("timeline_watch", { oldest = timeline.page.oldest, more = true })
  else
    (row.file and go_to_file or diff)(row, timeline)
  end
end

---@type claudecode.HistoryAction
local function close(_, timeline)
  window.close(timeline.origin)
end

---@type [string, string, string, claudecode.HistoryAction][] The key, its `<Plug>` name, its help and its action.
local KEYS

local function help()
  local keys = vim.tbl_map(function(key)
    return { key[1], key[3] }
  end, KEYS)
  require("claudecode.features.changes.key-list").open("History", keys, "g?")
end

KEYS = {
  { "<CR>", "Open", "Show the turn's diff, or go to the file", open },
  { "d", "Diff", "Show the turn's diff", diff },
  { "gf", "File", "Go to the file", go_to_file },
  { "r", "Revert", "Revert this turn alone", revert },
  { "R", "Rewind", "Rewind to before this turn. It asks first", rewind },
  { "u", "Undo", "Undo the last revert or rewind", undo },
  { "q", "Close", "Close the history", close },
  { "g?", "Help", "List these keys", help },
}

M.HINTS = "d diff  r revert  R rewind  u undo  g? keys"

---@param timeline claudecode.Timeline
function M.map(timeline)
  for _, key in ipairs(KEYS) do
    for _, lhs in ipairs({ key[1], ("<Plug>(ClaudeCodeHistory%s)"):format(key[2]) }) do
      vim.keymap.set("n", lhs, function()
        key[4](timeline.rows[vim.fn.line(".")], timeline)
      end, { buffer = timeline.buf, nowait = true, desc = key[3] })
    end
  end
end

return M

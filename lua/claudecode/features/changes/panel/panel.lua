---One open panel: which entry is current, and keeping the list and the file on it.
local list = require("claudecode.features.changes.panel.list")
local model = require("claudecode.features.changes.panel.model")
local preview = require("claudecode.features.changes.panel.preview")

local M = {}

---@class claudecode.Panel
---@field id integer
---@field request table What the binary was asked for.
---@field title string
---@field turn? integer
---@field tab claudecode.PanelTab
---@field list claudecode.PanelList
---@field model claudecode.PanelModel
---@field preview claudecode.PanelPreview
---@field key? string The current entry's.
---@field row? integer Where the cursor was last put. If it is elsewhere, the user has moved it.
---@field changed_at? number When Claude last changed what is under the cursor, by `vim.uv.now()`.
---@field verdicts string[][] The keys of each verdict that the binary has not answered yet, oldest first.
---@field waiting fun()[] Keys that were typed while `is_busy`.
---@field is_busy boolean What the next key means depends on an answer from the binary.
---@field before_undo? table<string, boolean> The entries that were open when the undo began.
---@field is_partial? boolean The rest of the files come with the next update.
---@field is_closed? boolean
---@field close fun()

---@param panel claudecode.Panel
---@return claudecode.PanelEntry?
function M.current(panel)
  return model.get(panel.model, panel.key)
end

---@param panel claudecode.Panel
function M.write_list(panel)
  local win = panel.tab.list_win
  list.fill(panel.list, panel.model, panel.title, vim.api.nvim_win_get_width(win))
  M.place_cursor(panel)
end

---@param panel claudecode.Panel
function M.place_cursor(panel)
  local win = panel.tab.list_win
  panel.row = panel.list.row_of[panel.key or ""] or 1
  vim.api.nvim_win_set_cursor(win, { panel.row, 0 })
  if panel.row <= vim.api.nvim_win_get_height(win) - 4 then
    vim.fn.win_execute(win, "call winrestview({ 'topline': 1 })")
  end
end

---Shows the current entry. While the user is in the file, that window is theirs.
---@param panel claudecode.Panel
function M.show(panel)
  local entry = M.current(panel)
  if panel.is_closed or vim.api.nvim_get_current_tabpage() ~= panel.tab.page then
    return
  elseif vim.api.nvim_get_current_win() ~= panel.tab.list_win then
    preview.redraw(panel.preview, entry)
  elseif entry then
    preview.show(panel.preview, entry)
  else
    local keys = require("claudecode.config").get().panel.keys
    local lines = { "Nothing is left to review.", "" }
    for _, hint in ipairs({ { keys.close, "close" }, { keys.undo, "take back the last keep or revert" } }) do
      lines[#lines + 1] = hint[1] and ("%s  %s"):format(hint[1], hint[2]) or nil
    end
    preview.say(panel.preview, lines)
  end
end

---@param panel claudecode.Panel
---@param entry? claudecode.PanelEntry
function M.go(panel, entry)
  panel.key, panel.changed_at = entry and entry.key, nil
  M.place_cursor(panel)
  M.show(panel)
end

---Makes the entry under the cursor the current one, after a motion that is not ours.
---@param panel claudecode.Panel
function M.follow_cursor(panel)
  local row = vim.api.nvim_win_get_cursor(panel.tab.list_win)[1]
  local key = row ~= panel.row and (panel.list.rows[row] or {}).key
  panel.row = row
  if key and key ~= panel.key then
    panel.key, panel.changed_at = key, nil
    M.show(panel)
  end
end

---What stands where an entry that has left the list stood: in its file if possible, else the next that is still there.
---@param state claudecode.PanelModel
---@param entries claudecode.PanelEntry[] The list as it was.
---@param index integer
---@return claudecode.PanelEntry?
local function successor(state, entries, index)
  local gone = entries[index]
  local file = gone.file and state.by_id[gone.file.id]
  for _, entry in ipairs(file and file.entries or {}) do
    if entry.hunks[1].row + entry.hunks[1].count >= gone.hunks[1].row and not state.pending[entry.key] then
      return entry
    end
  end
  for at = index + 1, #entries do
    if state.index[entries[at].key] then
      return model.next_open(state, state.index[entries[at].key])
    end
  end
end

---Applies a change to what is listed. The cursor stays on its entry, if that is still there.
---@param panel claudecode.Panel
---@param change fun(state: claudecode.PanelModel)
function M.update(panel, change)
  M.follow_cursor(panel)
  local state, before = panel.model, M.current(panel)
  local entries, index = state.entries, state.index[panel.key or ""]
  change(state)
  local now = M.current(panel)
    or (index and successor(state, entries, index))
    or model.next_open(state, 1)
    or state.entries[1]
  panel.key = now and now.key
  local is_other = now and not (before and before.key == now.key and before.print == now.print)
  local was_open = before and model.is_open(state, before)
  local is_watched = vim.api.nvim_get_current_win() == panel.tab.list_win and not panel.is_busy
  if is_other and is_watched and (was_open or not before) then
    panel.changed_at = vim.uv.now()
  end
  M.write_list(panel)
  -- An update that leaves the hunk as it was must not scroll it away from where the user is reading.
  local is_same = now and before and not is_other and vim.deep_equal(now.hunks, before.hunks)
  if now ~= before and (not is_same or panel.preview.sides) then
    M.show(panel)
  elseif now ~= before and vim.api.nvim_get_current_tabpage() == panel.tab.page then
    preview.redraw(panel.preview, now)
  end
end

---Runs a key's action, after those that were typed before it.
---@param panel claudecode.Panel
---@param action? fun()
function M.in_order(panel, action)
  panel.waiting[#panel.waiting + 1] = action
  while panel.waiting[1] and not panel.is_busy and not panel.is_closed do
    M.follow_cursor(panel)
    table.remove(panel.waiting, 1)()
  end
end

return M

---One open panel: which entry is current, and keeping the list and the file on it.
local bindings = require("claudecode.features.changes.panel.bindings")
local layout = require("claudecode.features.changes.panel.layout")
local details = require("claudecode.features.changes.panel.details")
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
---@field waiting { action: fun(), typed_at: number }[] Keys that were typed while `is_busy`.
---@field typed_at number When the key that now runs was typed, by `model.now()`.
---@field jump? { from: number, to: number } The cursor has moved by itself. A verdict typed in this time meant another entry.
---@field left_tree_at? number When the cursor last went to another worktree by itself, by `model.now()`.
---@field placed_by? "opening"|"undo" What put the cursor where it is, until the user presses a key.
---@field is_stale? boolean The list waits to be written until the user's selection ends.
---@field is_busy boolean What the next key means depends on an answer from the binary.
---@field before_undo? table<string, boolean> The entries that were open when the undo began.
---@field is_closed? boolean
---@field close fun()
---@field reopen fun(scope: table) Replaces this panel with one of another scope.

---@param panel claudecode.Panel
---@return claudecode.PanelEntry?
function M.current(panel)
  return model.get(panel.model, panel.key)
end

---@param entry claudecode.PanelEntry
---@return claudecode.panel.PanelTree?
function M.tree_of(entry)
  return entry.tree or (entry.file or {}).tree
end

---Call it when the cursor moves by itself.
---@param panel claudecode.Panel
---@param from? claudecode.PanelEntry
---@param to? claudecode.PanelEntry
function M.note_move(panel, from, to)
  if from and to and (M.tree_of(from) or {}).path ~= (M.tree_of(to) or {}).path then
    panel.left_tree_at = model.now()
  end
end

---@return { from: number, to: number }
function M.jump_now()
  return { from = 0, to = model.now() + model.READING_MS }
end

---Rows must not move under a selection.
---@param panel claudecode.Panel
---@return boolean
local function is_selecting(panel)
  return vim.api.nvim_get_current_win() == panel.tab.list_win and vim.fn.mode():find("^[vV\22]") ~= nil
end

---@param panel claudecode.Panel
function M.write_list(panel)
  local win = panel.tab.list_win
  panel.is_stale = is_selecting(panel) and #panel.list.rows > 0
  if panel.is_stale then
    return
  end
  local width = vim.api.nvim_win_get_width(win)
  list.fill(panel.list, panel.model, panel.title, width)
  vim.wo[win][0].winbar = list.bar(panel.model, width)
  M.place_cursor(panel)
end

---@param panel claudecode.Panel
function M.place_cursor(panel)
  if panel.is_stale then
    return
  end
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
  elseif entry and entry.tree then
    preview.say(panel.preview, require("claudecode.features.changes.panel.tree_rows").when_reviewed(entry.tree))
  elseif entry then
    preview.show(panel.preview, entry)
  else
    local state, lines = panel.model, { "Nothing is left to review.", "" }
    local hints = { { "close", "close" }, { "undo", "take back the last keep or revert" } }
    if state.entries[1] then
      lines, hints = { "The other files are on their way." }, {}
    elseif state.view.filter and state.files[1] then
      lines[1], hints[1] = "The filter hides all that is left.", { "clear_filter", "clear the filter" }
    end
    for _, hint in ipairs(hints) do
      local key = bindings.key_of(hint[1])
      lines[#lines + 1] = key and ("%s  %s"):format(key, hint[2]) or nil
    end
    preview.say(panel.preview, lines)
  end
end

---@param panel claudecode.Panel
---@param entry? claudecode.PanelEntry
function M.go(panel, entry)
  panel.key, panel.changed_at, panel.jump, panel.left_tree_at = entry and entry.key, nil, nil, nil
  M.place_cursor(panel)
  M.show(panel)
end

---Redraws the hunk's details after a project's last check has changed, without scrolling the file.
---@param panel claudecode.Panel
function M.follow_checks(panel)
  local entry = M.current(panel)
  if vim.api.nvim_get_current_tabpage() ~= panel.tab.page or not entry then
    return
  elseif panel.preview.path then
    details.keeping_top(panel.preview.win, function()
      preview.redraw(panel.preview, entry)
    end)
  else
    M.show(panel)
  end
end

---Makes the entry under the cursor the current one, after a motion that is not ours.
---@param panel claudecode.Panel
function M.follow_cursor(panel)
  local row = vim.api.nvim_win_get_cursor(panel.tab.list_win)[1]
  -- The heading means the first entry, so that `gg` goes there.
  local rows, at = panel.list.rows, row
  while rows[at] and not rows[at].key do
    at = at + 1
  end
  local key = row ~= panel.row and (rows[at] or {}).key
  panel.row = row
  if key and key ~= panel.key and panel.model.index[key] then
    panel.key, panel.changed_at, panel.jump, panel.placed_by = key, nil, nil, nil
    panel.left_tree_at = nil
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
  local file = not gone.members and gone.file and state.by_id[gone.file.id]
  for _, entry in ipairs(gone.members or file and file.entries or {}) do
    local is_there = gone.members or entry.hunks[1].row + entry.hunks[1].count >= gone.hunks[1].row
    if is_there and state.index[entry.key] and not state.pending[entry.key] then
      return model.get(state, entry.key)
    end
  end
  for at = index + 1, #entries do
    if state.index[entries[at].key] then
      return model.next_open(state, state.index[entries[at].key])
    end
  end
end

---Where the cursor starts. It waits while only groups are listed, since a file that is still to come may go before them.
---@param state claudecode.PanelModel
---@return claudecode.PanelEntry?
local function first_entry(state)
  local first = not state.is_branch and model.next_open(state, 1) or state.entries[1]
  return not (first and first.group and state.is_partial) and first or nil
end

---The current hunk has gone into a closed bundle. If the user is at work on it, the bundle opens, so that their next key
---still means this hunk. Else the cursor goes where it would have been put, had the bundle been there.
---@param panel claudecode.Panel
---@return claudecode.PanelEntry?
local function after_regrouping(panel)
  local state = panel.model
  if not panel.placed_by or vim.api.nvim_get_current_win() ~= panel.tab.list_win then
    layout.reveal(state, panel.key)
    return M.current(panel)
  end
  panel.jump = M.jump_now()
  return panel.placed_by == "undo" and state.bundle_of[panel.key] or first_entry(state)
end

---Applies a change to what is listed. The cursor stays on its entry, if that is still there.
---@param panel claudecode.Panel
---@param change fun(state: claudecode.PanelModel)
function M.update(panel, change)
  M.follow_cursor(panel)
  local state, before = panel.model, M.current(panel)
  local entries, index = state.entries, state.index[panel.key or ""]
  local was_open = before and model.is_open(state, before)
  change(state)
  layout.arrange(state)
  local is_regrouped = was_open and not M.current(panel) and state.bundle_of[panel.key]
  local now = M.current(panel)
  if is_regrouped then
    now = after_regrouping(panel)
  else
    local heading = before and before.file and model.get(state, "tree " .. before.file.section)
    now = now
      or (index and successor(state, entries, index))
      or model.next_open(state, 1) == nil and heading
      or first_entry(state)
  end
  panel.key = now and now.key
  M.note_move(panel, before, now)
  local is_other = now and not (before and before.key == now.key and before.print == now.print)
  local is_reopened = before and now and before.reviewed and not now.reviewed
  local is_watched = vim.api.nvim_get_current_win() == panel.tab.list_win and not panel.is_busy
  if is_other and not before and entries[1] and state.filled_at then
    local earlier = panel.jump or { from = state.filled_at, to = 0 }
    panel.jump = { from = earlier.from, to = math.max(earlier.to, model.now()) }
  elseif is_other and was_open and not is_regrouped and ((before or {}).members or (now or {}).members) then
    panel.jump = M.jump_now()
  elseif is_other and is_watched and not is_regrouped and (was_open or not before or is_reopened) then
    panel.changed_at = vim.uv.now()
  end
  M.write_list(panel)
  -- An update that leaves the hunk as it was must not scroll it away from where the user is reading.
  local is_same = now and before and not is_other and vim.deep_equal(now.hunks, before.hunks)
  if (now ~= before or not now) and (not is_same or panel.preview.sides) then
    M.show(panel)
  elseif now ~= before and vim.api.nvim_get_current_tabpage() == panel.tab.page then
    preview.redraw(panel.preview, now)
  end
end

---Runs a key's action, after those that were typed before it.
---@param panel claudecode.Panel
---@param action? fun()
function M.in_order(panel, action)
  if action then
    panel.waiting[#panel.waiting + 1], panel.placed_by = { action = action, typed_at = model.now() }, nil
  end
  while panel.waiting[1] and not panel.is_busy and not panel.is_closed do
    M.follow_cursor(panel)
    if panel.is_stale then
      M.write_list(panel)
    end
    local key = table.remove(panel.waiting, 1)
    panel.typed_at = key.typed_at
    key.action()
  end
end

return M

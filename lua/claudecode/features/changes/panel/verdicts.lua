---The panel's verdicts, and their undo. The cursor moves on at once, without waiting for the binary's answer.
local layout = require("claudecode.features.changes.panel.layout")
local messages = require("claudecode.util.messages")
local model = require("claudecode.features.changes.panel.model")
local panels = require("claudecode.features.changes.panel.panel")
local request = require("claudecode.features.changes.request")
local subject = require("claudecode.features.changes.panel.subject")

local M = {}

---Whether the user can have seen all that the bundle holds when they typed the key.
---@param panel claudecode.Panel
---@param bundle claudecode.PanelEntry
---@return boolean
local function was_seen(panel, bundle)
  return vim.iter(bundle.members):all(function(member)
    local joined = bundle.group and panel.model.joined[member.key]
    return panel.typed_at >= math.max(member.read_at, joined and joined.read_at or 0)
  end)
end

---Refuses a key that was typed before these entries stood on screen as they do now.
---@param panel claudecode.Panel
---@param entries claudecode.PanelEntry[]
---@return boolean
local function refuses_early_key(panel, entries)
  local jump = panel.jump
  local is_early = jump and jump.from <= panel.typed_at and panel.typed_at < jump.to
    or vim.iter(entries):any(function(entry)
      return entry.members and not was_seen(panel, entry)
    end)
  if is_early then
    messages.warn("The list has just changed, so nothing was done. Look at it again.")
  end
  return is_early
end

---The hunks' own entries that wait for a verdict, each once.
---@param state claudecode.PanelModel
---@param entries claudecode.PanelEntry[]
---@return claudecode.PanelEntry[]
local function open_among(state, entries)
  local open, seen = {}, {}
  for _, entry in ipairs(entries) do
    for _, member in ipairs(entry.members or { entry }) do
      open[#open + 1] = not seen[member.key] and model.is_open(state, member) and member or nil
      seen[member.key] = true
    end
  end
  return open
end

---@param panel claudecode.Panel
---@param verdict "keep"|"revert"
---@param entries claudecode.PanelEntry[]
---@param reason? string
---@return boolean? asked Whether it got as far as asking the binary.
local function judge(panel, verdict, entries, reason)
  local state, keys, hunks = panel.model, {}, {}
  entries = open_among(state, entries)
  if #entries == 0 then
    return subject.refuse(panel, verdict)
  elseif panel.changed_at and vim.uv.now() - panel.changed_at < model.READING_MS then
    panel.changed_at = nil
    panels.place_cursor(panel)
    panels.show(panel)
    return messages.warn("Claude has just changed this hunk, so nothing was done. Look at it again.")
  end
  for _, entry in ipairs(entries) do
    for _, hunk in ipairs(entry.hunks) do
      hunks[#hunks + 1] = not hunk.state and { file = entry.file.id, id = hunk.id, print = hunk.print } or nil
    end
  end
  messages.clear_info()
  local scope = { kind = "hunks", turn = panel.turn, hunks = hunks }
  ---@diagnostic disable-next-line: assign-type-mismatch
  if not request.send("panel_judge", { panel = panel.id, verdict = verdict, scope = scope, reason = reason }) then
    return true
  end
  for index, entry in ipairs(entries) do
    keys[index], entry.file.rows = entry.key, nil
    state.pending[entry.key] = verdict == "keep" and "kept" or "reverted"
  end
  table.insert(panel.verdicts, keys)
  local following = subject.following(panel) or panels.current(panel)
  panels.note_move(panel, panels.current(panel), following)
  panel.key, panel.changed_at = following and following.key, nil
  panels.write_list(panel)
  panels.show(panel)
  return true
end

---The binary has answered the oldest verdict. Whatever it refused comes back on screen; it has said why.
---@param panel claudecode.Panel
function M.judged(panel)
  local state, refused = panel.model, nil
  for _, key in ipairs(table.remove(panel.verdicts, 1) or {}) do
    local entry = state.by_key[key]
    state.pending[key] = nil
    if entry then
      entry.file.rows = nil
      refused = refused or (not entry.reviewed and layout.shown(state, key))
    end
  end
  panels.follow_cursor(panel)
  panels.write_list(panel)
  if refused then
    local is_jump = refused.members and refused.key ~= panel.key
    panels.go(panel, refused)
    panel.jump = is_jump and panels.jump_now() or nil
  end
end

---The binary has answered an undo. The cursor goes to the first hunk that came back, or to its bundle if all of that did.
---@param panel claudecode.Panel
---@param files integer[]
function M.undone(panel, files)
  local state, before, is_undone = panel.model, panel.before_undo or {}, {}
  for _, id in ipairs(files) do
    is_undone[id] = true
  end
  local function is_back(entry)
    return not entry.reviewed and not before[entry.key] and is_undone[entry.file.id]
  end
  local back = vim.iter(open_among(state, state.entries)):find(is_back)
  panel.before_undo, panel.is_busy = nil, false
  if not back then
    return
  end
  local bundle = state.bundle_of[back.key]
  if bundle and vim.iter(bundle.members):all(is_back) then
    back = bundle
  elseif not state.index[back.key] then
    layout.reveal(state, back.key)
    panels.write_list(panel)
  end
  panels.go(panel, model.get(state, back.key))
  panel.placed_by = #panel.waiting == 0 and "undo" or nil
end

---The entries on these rows, as they were written. An open group counts only if none of its hunks is selected too.
---@param panel claudecode.Panel
---@param first integer
---@param last integer
---@return claudecode.PanelEntry[]
function M.selected(panel, first, last)
  local entries = {}
  for row = first, last do
    local entry, previous = (panel.list.rows[row] or {}).entry, entries[#entries]
    entries[#entries + ((entry and previous and previous.is_expanded) and 0 or 1)] = entry
  end
  return entries
end

---@param panel claudecode.Panel
---@param verdict "keep"|"revert"
---@param entries claudecode.PanelEntry[]
function M.on(panel, verdict, entries)
  if not refuses_early_key(panel, entries) then
    judge(panel, verdict, entries)
  end
end

---@param verdict "keep"|"revert"
---@param is_for_file? boolean
---@return claudecode.PanelAction
local function verdict_key(verdict, is_for_file)
  return function(panel)
    local entry = panels.current(panel)
    local file = is_for_file and entry and not entry.members and entry.file
    M.on(panel, verdict, file and layout.entries_of(panel.model, file) or { entry })
  end
end

---@type table<string, claudecode.PanelAction>
M.by_name = {
  keep = verdict_key("keep"),
  revert = verdict_key("revert"),
  keep_file = verdict_key("keep", true),
  revert_file = verdict_key("revert", true),

  keep_all = function(panel)
    judge(panel, "keep", panel.model.entries)
  end,

  revert_with_reason = function(panel)
    local entry = panels.current(panel)
    if not entry or not model.is_open(panel.model, entry) then
      return subject.refuse(panel, "revert")
    end
    local is_early = refuses_early_key(panel, { entry })
    -- It asks even so, or the letters of the reason would be taken for keys.
    vim.ui.input({ prompt = "Revert, because: " }, function(reason)
      if reason and (is_early or panel.is_closed or not judge(panel, "revert", { entry }, reason)) then
        require("claudecode.core.reasons").give_back(reason, "nothing was reverted")
      end
    end)
  end,

  undo = function(panel)
    local where = { panel = panel.id, current_file = panel.request.current_file }
    if request.send("panel_undo", where) then
      panel.is_busy, panel.before_undo = true, {}
      for key, entry in pairs(panel.model.by_key) do
        panel.before_undo[key] = model.is_open(panel.model, entry)
      end
    end
  end,
}

return M

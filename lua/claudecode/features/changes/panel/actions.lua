---What the panel's keys do, other than verdicts (`verdicts.lua`) and arranging the list (`views.lua`).
local extras = require("claudecode.features.changes.panel.extras")
local messages = require("claudecode.util.messages")
local model = require("claudecode.features.changes.panel.model")
local panels = require("claudecode.features.changes.panel.panel")
local preview = require("claudecode.features.changes.panel.preview")
local request = require("claudecode.features.changes.request")
local sides = require("claudecode.features.changes.panel.sides")

local M = {}

---@alias claudecode.PanelAction fun(panel: claudecode.Panel, count: integer)

---An entry whose verdict is on its way is about to leave the list.
---@param state claudecode.PanelModel
---@param entry claudecode.PanelEntry
---@return boolean
local function is_leaving(state, entry)
  return not (state.lists_reviewed or entry.reviewed or model.is_open(state, entry))
end

---@param direction 1|-1
---@return claudecode.PanelAction
local function step(direction)
  return function(panel, count)
    local state = panel.model
    local index = state.index[panel.key or ""] or 1
    local target = index
    while count > 0 and state.entries[index + direction] do
      index = index + direction
      if not is_leaving(state, state.entries[index]) then
        target, count = index, count - 1
      end
    end
    panels.go(panel, state.entries[target])
  end
end

---@param direction 1|-1
---@return claudecode.PanelAction
local function step_file(direction)
  return function(panel, count)
    local state, firsts, here, path = panel.model, {}, 1, nil
    for _, entry in ipairs(state.entries) do
      local place = entry.members and entry.key or entry.path
      if place ~= path and not is_leaving(state, entry) then
        firsts[#firsts + 1], path = entry, place
      end
      here = entry.key == panel.key and #firsts or here
    end
    local target = math.max(math.min(here + direction * count, #firsts), 1)
    if target ~= here or direction < 0 then
      panels.go(panel, firsts[target] or panels.current(panel))
    end
  end
end

---@param direction 1|-1
---@return claudecode.PanelAction
local function scroll(direction)
  return function(panel)
    local shown = panel.preview
    if shown.sides then
      return sides.scroll(shown.sides, direction)
    end
    vim.fn.win_execute(shown.win, "silent! normal! " .. vim.keycode(direction > 0 and "<C-d>" or "<C-u>"))
  end
end

---The rows of the real file that the cursor means.
---@param panel claudecode.Panel
---@return integer? first, integer? last
local function rows_here(panel)
  local entry, buf = panels.current(panel), panel.preview.buf
  local comment = (panel.list.rows[panel.row] or {}).comment
  if comment then
    return comment.line, comment.last
  elseif entry and buf and entry.path == panel.preview.path then
    local hunk, lines = preview.hunk_of(entry), vim.api.nvim_buf_line_count(buf)
    return math.min(hunk.start + 1, lines), math.min(hunk.start + math.max(hunk.count, 1), lines)
  end
end

---@param action fun(panel: claudecode.Panel, tree: claudecode.panel.PanelTree)
---@return claudecode.PanelAction
local function on_tree(action)
  return function(panel)
    local entry = panels.current(panel)
    local tree = entry and panels.tree_of(entry)
    if not tree then
      return messages.info("There is no worktree here. Move to an entry under a worktree's heading.")
    end
    action(panel, tree)
  end
end

---@type table<string, claudecode.PanelAction>
M.by_name = {
  next = step(1),
  previous = step(-1),
  next_file = step_file(1),
  previous_file = step_file(-1),
  scroll_down = scroll(1),
  scroll_up = scroll(-1),

  resolve = function(panel)
    local entry = panels.current(panel)
    if not (entry and entry.file) then
      return messages.info("There is no hunk here.")
    end
    local number = entry.reviewed and panel.request.scope.number or nil
    local file = panel.request.current_file
    request.send("changes_resolve", { path = entry.path, number = number, turn = panel.turn, current_file = file })
  end,

  edit = function(panel)
    vim.api.nvim_set_current_win(panel.preview.win)
  end,

  side_by_side = function(panel)
    local shown = panel.preview
    local was_forced = shown.sides ~= nil and not shown.side_by_side
    shown.side_by_side = not shown.side_by_side and not was_forced
    panels.show(panel)
    if was_forced then
      messages.info("This hunk's old lines do not fit in the unified view.")
    end
  end,

  comment = function(panel)
    local first, last = rows_here(panel)
    local entry = panels.current(panel)
    if entry and entry.file and not panel.preview.path and not preview.hunk_of(entry).text then
      return extras.comment_on_file(entry.path)
    elseif not (first and last and panel.preview.path and extras.comment) then
      return messages.info("There are no lines here to comment on.")
    end
    extras.comment(panel.preview.buf, first, last)
  end,

  dismiss = function(panel)
    local entry, first, last = panels.current(panel), rows_here(panel)
    if entry and not first and entry.file and not preview.hunk_of(entry).text then
      first, last = 1, 1 -- where a comment on the whole file is
    end
    if not (entry and first and last and panel.model.comments[entry.path] and extras.dismiss) then
      return messages.info("There is no comment here.")
    end
    extras.dismiss(entry.path, first, last)
  end,

  send_comments = function()
    extras.send_comments(false)
  end,

  send_again = function()
    extras.send_comments(true)
  end,

  stage = function()
    vim.cmd("ClaudeCodeStage")
  end,

  apply_tree = on_tree(function(panel, tree)
    if panel.left_tree_at and panel.typed_at < panel.left_tree_at + model.READING_MS then
      return messages.warn("The cursor has just moved on to %s, so nothing was applied. Look at it again.", tree.name)
    end
    extras.apply(tree.path)
  end),

  review_tree = on_tree(function(panel, tree)
    panel.reopen({ kind = "branch", tree = tree.path })
  end),

  close = function(panel)
    panel.close()
  end,
}

return M

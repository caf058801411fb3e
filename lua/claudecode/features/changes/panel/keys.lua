---The keys of the panel's list. The option `panel.keys.<name>` gives each its key.
local actions = require("claudecode.features.changes.panel.actions")
local key_of = require("claudecode.features.changes.panel.bindings").key_of
local messages = require("claudecode.util.messages")
local panels = require("claudecode.features.changes.panel.panel")
local verdicts = require("claudecode.features.changes.panel.verdicts")
local views = require("claudecode.features.changes.panel.views")

local M = {}

---@type [string, string][] The action's name, and its help.
local KEYS = {
  { "keep", "Keep the hunk or group" },
  { "revert", "Revert the hunk or group" },
  { "revert_with_reason", "Revert it, with a reason" },
  { "resolve", "Merge a conflict by hand" },
  { "keep_file", "Keep the file" },
  { "revert_file", "Revert the file" },
  { "keep_all", "Keep all that is listed" },
  { "undo", "Undo a keep or a revert" },
  { "next", "Next hunk" },
  { "previous", "Previous hunk" },
  { "next_file", "Next file" },
  { "previous_file", "Previous file" },
  { "toggle", "Open or close a group or fold" },
  { "fold", "Fold the file, then its folder" },
  { "unfold", "Unfold" },
  { "fold_all", "Fold every file and group" },
  { "unfold_all", "Unfold everything" },
  { "by_file", "By file, or in groups" },
  { "filter", "Filter by text" },
  { "clear_filter", "Clear the filter" },
  { "scroll_down", "Scroll the file down" },
  { "scroll_up", "Scroll the file up" },
  { "edit", "Go into the file" },
  { "side_by_side", "Side by side, or unified" },
  { "comment", "Comment on the hunk" },
  { "dismiss", "Dismiss the comment" },
  { "send_comments", "Send the comments" },
  { "send_again", "Resend those passed over" },
  { "stage", "Stage the kept hunks" },
  { "apply_tree", "Apply the worktree" },
  { "review_tree", "See all that it would apply" },
  { "close", "Close the review" },
  { "help", "List these keys" },
}

local function help()
  local keys = {}
  for _, key in ipairs(KEYS) do
    keys[#keys + 1] = key_of(key[1]) and { key_of(key[1]), key[2] } or nil
  end
  require("claudecode.features.changes.key-list").open("Review", keys, key_of("help") or nil)
end

---@type table<string, claudecode.PanelAction>
local ACTIONS = vim.tbl_extend("error", actions.by_name, verdicts.by_name, views.by_name, { help = help })

---@param panel claudecode.Panel
---@param name string
local function press(panel, name)
  local count = vim.v.count1
  if name == "close" and panel.is_busy and #panel.waiting == 0 then
    return panel.close() -- it must work though the binary does not answer
  elseif name == "filter" then
    -- It asks at once, or text that is typed ahead would be taken for keys.
    return vim.ui.input({ prompt = "Filter by: " }, function(text)
      vim.api.nvim_echo({}, false, {}) -- or the prompt stays, and looks like a filter that is on
      panels.in_order(panel, text and function()
        views.set_filter(panel, text)
      end)
    end)
  end
  panels.in_order(panel, function()
    ACTIONS[name](panel, count)
  end)
end

---@param panel claudecode.Panel
---@param verdict "keep"|"revert"
local function press_on_selection(panel, verdict)
  local from, to = vim.fn.line("v"), vim.fn.line(".")
  local entries = verdicts.selected(panel, math.min(from, to), math.max(from, to))
  vim.cmd.normal({ vim.keycode("<Esc>"), bang = true })
  if #panel.waiting > 0 or panel.before_undo then
    return messages.warn("The list was still changing, so nothing was done. Select again.")
  end
  panels.in_order(panel, function()
    panel.key, panel.changed_at, panel.jump = entries[1] and entries[1].key or panel.key, nil, nil
    verdicts.on(panel, verdict, entries)
  end)
end

---@param panel claudecode.Panel
function M.map(panel)
  for _, key in ipairs(KEYS) do
    local name, options = key[1], { buffer = panel.tab.list_buf, nowait = true, desc = key[2] }
    local plug = ("<Plug>(ClaudeCodeReview%s)"):format((("_" .. name):gsub("_(%l)", string.upper)))
    for _, lhs in ipairs({ plug, key_of(name) or nil }) do
      vim.keymap.set("n", lhs, function()
        press(panel, name)
      end, options)
      if name == "keep" or name == "revert" then
        vim.keymap.set("x", lhs, function()
          press_on_selection(panel, name)
        end, options)
      end
    end
  end
end

return M

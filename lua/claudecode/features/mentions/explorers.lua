---The files that the user has picked in a file explorer.
local M = {}

---@class claudecode.Explorer
---@field entry fun(row: integer): string? The path on a row of the current window.
---@field row? fun(row: integer): string[] Every path on a row, where there can be several.
---@field marks? fun(): string[]

---For an explorer that can only tell what is under the cursor.
---@param read fun(): string?
---@return fun(row: integer): string?
local function under_cursor(read)
  return function(row)
    local view = vim.fn.winsaveview()
    vim.fn.cursor(row, row == view.lnum and view.col + 1 or 1)
    local path = read()
    vim.fn.winrestview(view)
    return path
  end
end

---@return table
local function neo_tree_state()
  return require("neo-tree.sources.manager").get_state_for_window() or {}
end

---@param row_or_id integer|string
---@return string?
local function neo_tree_path(row_or_id)
  local tree = neo_tree_state().tree
  local node = tree and tree:get_node(row_or_id)
  return node and node.type ~= "message" and node.type ~= "terminal" and node.path or nil
end

---@return table?
local function snacks_picker()
  return vim.iter(require("snacks").picker.get()):find(function(picker)
    return picker.list.win.win == vim.api.nvim_get_current_win()
  end)
end

---By filetype.
---@type table<string, claudecode.Explorer>
local EXPLORERS = {
  NvimTree = {
    entry = under_cursor(function()
      return (require("nvim-tree.api").tree.get_node_under_cursor() or {}).absolute_path
    end),
    marks = function()
      local marked = vim.tbl_map(function(node)
        return node.absolute_path
      end, require("nvim-tree.api").marks.list() or {})
      table.sort(marked)
      return marked
    end,
  },
  ["neo-tree"] = {
    entry = neo_tree_path,
    marks = function()
      local ids = vim.tbl_keys(neo_tree_state().selected or {})
      table.sort(ids)
      return vim.iter(ids):map(neo_tree_path):totable()
    end,
  },
  oil = {
    entry = function(row)
      local oil = require("oil")
      -- A remote listing has no folder.
      local folder, entry = oil.get_current_dir(), oil.get_entry_on_line(0, row)
      return folder and entry and entry.name ~= ".." and vim.fs.joinpath(folder, entry.name) or nil
    end,
  },
  minifiles = {
    entry = function(row)
      return (require("mini.files").get_fs_entry(vim.api.nvim_get_current_buf(), row) or {}).path
    end,
  },
  netrw = {
    entry = under_cursor(function()
      return require("claudecode.features.mentions.netrw").entry()
    end),
    row = function(row)
      return require("claudecode.features.mentions.netrw").row(row)
    end,
    marks = function()
      return require("claudecode.features.mentions.netrw").marks()
    end,
  },
  snacks_picker_list = {
    entry = function(row)
      local picker = snacks_picker()
      local item = picker and picker.list:get(picker.list:row2idx(row))
      return picker and item and require("snacks").picker.util.path(picker:resolve(item))
    end,
    marks = function()
      local picker = snacks_picker()
      return vim.iter(picker and picker:selected() or {}):map(require("snacks").picker.util.path):totable()
    end,
  },
}

---@return boolean
function M.is_current()
  return EXPLORERS[vim.bo.filetype] ~= nil
end

---@param explorer claudecode.Explorer
---@param first? integer
---@param last? integer
---@return string[]
local function collect(explorer, first, last)
  local picked = not first and explorer.marks and explorer.marks() or {}
  if #picked == 0 then
    for row = first or vim.fn.line("."), last or vim.fn.line(".") do
      vim.list_extend(picked, first and explorer.row and explorer.row(row) or { explorer.entry(row) })
    end
  end
  local seen = {}
  return vim.tbl_filter(function(path)
    seen[path] = (seen[path] or 0) + 1
    return seen[path] == 1
  end, picked)
end

---The entries on these rows; with no rows, the marked ones, else the one under the cursor.
---@param first? integer
---@param last? integer
---@return string[]? paths
---@return string? problem
function M.paths(first, last)
  local filetype = vim.bo.filetype
  if not M.is_current() then
    return nil,
      "This buffer is not a supported file explorer (nvim-tree, neo-tree, oil, mini.files, netrw or snacks). "
        .. "Use :ClaudeCodeAdd with a path."
  end
  local ok, found = pcall(collect, EXPLORERS[filetype], first, last)
  if not ok then
    return nil, ("Cannot read the %s explorer. Update it, or use :ClaudeCodeAdd. It said: %s"):format(filetype, found)
  elseif #found == 0 then
    return nil, "There is no local file or folder here. Move to one, or select or mark some."
  end
  return found
end

return M

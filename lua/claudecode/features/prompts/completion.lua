---Completes `@paths`, and placeholders, in a buffer that holds a prompt.
local paths = require("claudecode.util.paths")
local sessions = require("claudecode.core.sessions")

local M = {}

local MAX_MATCHES = 200

---@class claudecode.CompletionSource
---@field root string
---@field files string[] Git's list, which arrives a moment after the buffer has opened.
---@field placeholders? boolean

---By buffer.
---@type table<integer, claudecode.CompletionSource?>
local attached = {}

---The `@path` or `{name` that ends at the cursor.
---@return string?
local function word_at_cursor()
  local state = attached[vim.api.nvim_get_current_buf()]
  local before = " " .. vim.api.nvim_get_current_line():sub(1, vim.fn.col(".") - 1)
  return state
    and (
      state.placeholders and before:match("{[%w_-]*$")
      or before:match('[%s(](@"[^"]*)$')
      or before:match("[%s(](@%S*)$")
    )
end

---What the folder has that begins like this, and then the files in git whose path has it anywhere.
---@param typed string
---@param root string
---@param files string[]
---@return string[]
local function matching_paths(typed, root, files)
  local folder, start = typed:match("^(.-)([^/]*)$")
  local place = (paths.is_absolute(folder) or folder:find("^~/")) and paths.absolute(folder)
    or vim.fs.joinpath(root, folder)
  local found = {}
  for name in vim.fs.dir(place) do
    if #found >= MAX_MATCHES then
      break
    elseif vim.startswith(name:lower(), start:lower()) and (start ~= "" or not vim.startswith(name, ".")) then
      table.insert(found, folder .. name .. (vim.fn.isdirectory(place .. "/" .. name) == 1 and "/" or ""))
    end
  end
  table.sort(found)
  local wanted = typed:lower()
  for _, file in ipairs(start ~= "" and files or {}) do
    if #found >= MAX_MATCHES then
      break
    elseif file:lower():find(wanted, 2, true) and not vim.list_contains(found, file) then
      table.insert(found, file)
    end
  end
  return found
end

---@param word string
---@param source claudecode.CompletionSource
---@return { word: string }[]
function M.matches(word, source)
  local items = {}
  if vim.startswith(word, "@") then
    for _, path in ipairs(matching_paths(word:match('^@"?(.*)'), source.root, source.files)) do
      -- The CLI takes a path with a space in quotes. A folder's stay open, for what comes next.
      local quoted = path:find("%s") and '"' .. path .. (vim.endswith(path, "/") and "" or '"')
      items[#items + 1] = not path:find("%c") and { word = "@" .. (quoted or path), icase = 1 } or nil
    end
  elseif source.placeholders then
    items = vim.tbl_filter(function(item)
      return vim.startswith(item.word, word)
    end, require("claudecode.features.prompts.placeholders").offered())
  end
  return items
end

---An 'omnifunc'.
---@param find_start 0|1
---@param base string
---@return integer|table[]
function M.complete(find_start, base)
  if find_start == 1 then
    local word = word_at_cursor()
    return word and vim.fn.col(".") - 1 - #word or -3
  end
  local source = attached[vim.api.nvim_get_current_buf()]
  return source and M.matches(base, source) or {}
end

---@return string folder The active session's, or else Neovim's.
function M.root()
  local active = vim.iter(sessions.list()):find(function(session)
    return session.active
  end)
  return active and active.cwd or vim.fn.getcwd()
end

---Sets 'omnifunc' and 'completefunc', and maps Tab. Call it after setting 'filetype', whose plugin sets the first too.
---@param buf integer
---@param options? { placeholders?: boolean, root?: string } Paths start at `root`: by default, the active session's folder.
function M.attach(buf, options)
  options = options or {}
  local root = options.root or M.root()
  local state = { root = root, files = {}, placeholders = options.placeholders }
  attached[buf] = state
  vim.api.nvim_create_autocmd("BufWipeout", {
    buffer = buf,
    callback = function()
      attached[buf] = nil
    end,
  })
  if paths.repository_of(root) and vim.fn.executable("git") == 1 then
    vim.system(
      { "git", "-C", root, "ls-files", "-z", "--cached", "--others", "--exclude-standard" },
      {},
      function(result)
        state.files = vim.split(result.stdout or "", "\0", { plain = true, trimempty = true })
      end
    )
  end

  local name = "v:lua.require'claudecode.features.prompts.completion'.complete"
  vim.bo[buf].omnifunc, vim.bo[buf].completefunc = name, name
  -- An `<expr>` mapping could run before the keys typed just ahead of it are in the line.
  vim.keymap.set("i", "<Tab>", function()
    local keys = vim.fn.pumvisible() == 1 and "<C-n>" or word_at_cursor() and "<C-x><C-o>" or "<Tab>"
    vim.api.nvim_feedkeys(vim.keycode(keys), "in", false)
  end, { buffer = buf, desc = "Complete a path or a placeholder" })
end

return M

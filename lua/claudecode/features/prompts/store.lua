---A project's drafts and earlier prompts, on disk; docs/storage.md has the format. Each has a file of its own, so that
---two Neovims do not write over each other's.
local files = require("claudecode.util.files")
local paths = require("claudecode.util.paths")

local M = {}

local MAX_SENT = 100

---@class claudecode.StoredPrompt
---@field path string Its file.
---@field text string
---@field is_draft boolean

---The last time that went into a name, in microseconds.
local stamp = 0

---The folder for the project that Neovim is in. src/features/prompts/stored.ts must give the same answer.
---@return string
function M.folder()
  local cwd = paths.real(vim.fn.getcwd())
  return ("%s/prompts/%s"):format(paths.state_dir(), vim.fn.sha256(paths.repository_of(cwd) or cwd):sub(1, 16))
end

---@param folder string
---@param kind "draft"|"sent"
---@return string
local function new_path(folder, kind)
  local seconds, microseconds = vim.uv.gettimeofday()
  stamp = math.max(stamp + 1, seconds * 1e6 + microseconds)
  return ("%s/%.0f-%d.%s"):format(folder, stamp, vim.uv.os_getpid(), kind)
end

---@param folder string
---@return claudecode.StoredPrompt[] prompts The drafts, and then those that were sent; the newest of each first.
function M.list(folder)
  local found = {}
  for name in vim.fs.dir(folder) do
    local kind, path = name:match("^%d+%-%d+%.(%l+)$"), folder .. "/" .. name
    local text = (kind == "draft" or kind == "sent") and files.read(path)
    found[#found + 1] = text and { path = path, text = text, is_draft = kind == "draft" } or nil
  end
  table.sort(found, function(a, b)
    return a.is_draft and not b.is_draft or (a.is_draft == b.is_draft and a.path > b.path)
  end)
  return found
end

---Removes a draft, unless its file has other text by now.
---@param draft claudecode.StoredPrompt
function M.remove(draft)
  if draft.is_draft and files.read(draft.path) == draft.text then
    vim.uv.fs_unlink(draft.path)
  end
end

---Each version gets a new file. So two Neovims that edit one draft end up with a draft each.
---@param folder string
---@param text string
---@param earlier? claudecode.StoredPrompt The version that this one replaces.
---@return claudecode.StoredPrompt? draft
---@return string? problem
function M.save_draft(folder, text, earlier)
  local path = new_path(folder, "draft")
  local problem = files.replace(path, text, false)
  if earlier and not problem then
    M.remove(earlier)
  end
  return not problem and { path = path, text = text, is_draft = true } or nil, problem
end

---Adds a prompt to those that can be recalled.
---@param folder string
---@param text string
function M.remember(folder, text)
  local before, count = M.list(folder), 1
  if files.replace(new_path(folder, "sent"), text, false) then
    return
  end
  for _, prompt in ipairs(before) do
    if not prompt.is_draft and (prompt.text == text or count >= MAX_SENT) then
      vim.uv.fs_unlink(prompt.path)
    elseif not prompt.is_draft then
      count = count + 1
    end
  end
end

return M

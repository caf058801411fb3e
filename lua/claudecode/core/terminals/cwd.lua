---The folder in which Claude starts.
local buffers = require("claudecode.core.buffers")
local messages = require("claudecode.util.messages")
local paths = require("claudecode.util.paths")

local M = {}

---@class claudecode.CwdContext
---@field file? string
---@field file_dir? string
---@field cwd string

---The top of the repository, worktree or submodule that holds `dir`.
---@param dir? string
---@return string?
function M.git_root(dir)
  local folder = type(dir) == "string" and dir ~= "" and vim.uv.fs_realpath(paths.absolute(dir))
  return folder and paths.repository_of(paths.spelled(folder)) or nil
end

---@return claudecode.CwdContext
local function context()
  -- From a terminal or an explorer, the file that the user came from counts.
  local buf = vim.iter({ 0, vim.fn.winbufnr(vim.fn.winnr("#")) }):find(function(candidate)
    return candidate ~= -1 and buffers.is_file(candidate)
  end)
  local file = buf and vim.api.nvim_buf_get_name(buf)
  return { file = file, file_dir = file and vim.fs.dirname(file), cwd = vim.fn.getcwd() }
end

---@param value any
---@return string?
local function as_folder(value)
  return type(value) == "string" and value ~= "" and paths.absolute(value) or nil
end

---Asks `cwd_provider`, then `cwd`, then `git_repo_cwd`. Nil stands for Neovim's own folder.
---@param options table The `terminal` options.
---@return string?
function M.resolve(options)
  local chosen
  if options.cwd_provider then
    local ok, answer = pcall(options.cwd_provider, context())
    if ok then
      chosen = as_folder(answer)
    else
      messages.warn("terminal.cwd_provider failed, so it is ignored: %s", answer)
    end
  end
  chosen = chosen or as_folder(options.cwd)
  if not chosen and options.git_repo_cwd then
    local here = context()
    return M.git_root(here.file_dir) or M.git_root(here.cwd)
  end
  return chosen
end

return M

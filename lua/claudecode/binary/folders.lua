---The folders that Claude may be started in to find this Neovim.
local link = require("claudecode.binary.link")

local M = {}

---@type string[]
local sent = {}

---The working directory, then the global one, then those of the language servers.
---@return string[]
function M.current()
  local found = { vim.fn.getcwd(), vim.fn.getcwd(-1, -1) }
  -- Loading vim.lsp takes milliseconds, and without it there is no client.
  for _, client in ipairs(package.loaded["vim.lsp"] and vim.lsp.get_clients() or {}) do
    for _, folder in ipairs(not client:is_stopped() and client.workspace_folders or {}) do
      table.insert(found, vim.uri_to_fname(folder.uri))
    end
  end
  local folders = {}
  for _, folder in ipairs(found) do
    if folder ~= "" and not vim.list_contains(folders, folder) then
      table.insert(folders, folder)
    end
  end
  return folders
end

---As `current`, for a caller that passes them on to the binary.
---@return string[]
function M.folders()
  sent = M.current()
  return sent
end

local function report()
  local before = sent
  if not vim.deep_equal(before, M.folders()) then
    link.notify("folders_changed", sent)
  end
end

---@param group integer
function M.track(group)
  vim.api.nvim_create_autocmd("DirChanged", { group = group, callback = report })
  -- A client's list changes after these events. Adding a folder to a running client fires none, hence the last two.
  local events = { "LspAttach", "LspDetach", "LspNotify", "CmdlineLeave", "CursorHold" }
  vim.api.nvim_create_autocmd(events, { group = group, callback = vim.schedule_wrap(report) })
end

return M

---Keeps track of what each language server has reported on, and when. `DiagnosticChanged` cannot tell:
---it names neither the server nor the text's version, and it also fires when Neovim clears a buffer.
local language_servers = require("claudecode.core.language_servers")
local spelled = require("claudecode.util.paths").spelled

local M = {}

local PUBLISH = "textDocument/publishDiagnostics"

---@class claudecode.Reports
---@field files table<integer, { version?: integer, empty: boolean, at: number }> By buffer.
---@field last? number When it last published anything.
---@field silent? boolean It has let a whole wait pass without ever publishing, as a completion server does.

---@type table<vim.lsp.Client, claudecode.Reports>
local known = setmetatable({}, { __mode = "k" })

---@return number
function M.now()
  return vim.uv.hrtime() / 1e6
end

---@param client vim.lsp.Client
---@param reports claudecode.Reports
---@param params { uri: string, version?: integer, diagnostics: table[] }
local function record(client, reports, params)
  reports.last, reports.silent = M.now(), nil
  local path = spelled(vim.uri_to_fname(params.uri))
  for buf in pairs(client.attached_buffers) do
    if vim.api.nvim_buf_is_loaded(buf) and spelled(vim.api.nvim_buf_get_name(buf)) == path then
      local version = type(params.version) == "number" and params.version or vim.lsp.util.buf_versions[buf]
      reports.files[buf] = { version = version, empty = #params.diagnostics == 0, at = reports.last }
    end
  end
end

---Listens from the first call on. The user's handler still gets every report.
---@param client vim.lsp.Client
---@return claudecode.Reports
function M.of(client)
  if not known[client] then
    local reports, own = { files = {} }, client.handlers[PUBLISH]
    known[client] = reports
    -- The table may be shared with other clients.
    client.handlers = vim.tbl_extend("force", client.handlers, {
      [PUBLISH] = function(problem, params, ...)
        pcall(record, client, reports, params) -- a malformed report is the real handler's to complain of
        return (own or vim.lsp.handlers[PUBLISH])(problem, params, ...)
      end,
    })
  end
  return known[client]
end

---The server's report on the buffer's present text.
---@param client vim.lsp.Client
---@param buf integer
---@return { empty: boolean, at: number }?
function M.current(client, buf)
  local report = M.of(client).files[buf]
  return report and report.version == vim.lsp.util.buf_versions[buf] and report or nil
end

---A file was loaded anew, so its versions start again.
---@param buf integer
function M.forget(buf)
  for _, client in ipairs(language_servers.of(buf)) do
    M.of(client).files[buf] = nil
  end
end

return M

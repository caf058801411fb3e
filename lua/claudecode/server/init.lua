---For statusline plugins that were written for coder/claudecode.nvim.
local M = {}

---It neither starts the binary nor waits for it.
---@return { running: boolean, port: integer?, client_count: integer }
function M.get_status()
  local address = require("claudecode.binary").address()
  return {
    running = address ~= nil,
    port = address and address.port,
    client_count = require("claudecode.core.sessions").count_connected(),
  }
end

return M

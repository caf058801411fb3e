---The editor's side of `claudecode-nvim headless`.
local M = {}

local LEVELS = { [vim.log.levels.WARN] = "warn", [vim.log.levels.ERROR] = "error" }

---Starts the binary, accepts or rejects each proposal as asked, and reports what happens to the command line's process.
---@param params { channel: integer, review: "accept"|"reject" }
---@return { error: string }|{ port: integer, socket: string, env: string }
function M.start(params)
  local shown = vim.trim(vim.fn.execute("messages"))
  -- An error under `:silent!` sets v:errmsg too, but is not shown.
  if vim.v.errmsg ~= "" and (shown:find("E%d+:") or shown:find(vim.v.errmsg:match("[^\n]*"), 1, true)) then
    return { error = "The init file failed: " .. shown }
  elseif not require("claudecode.util.supported")() then
    return { error = "claudecode-nvim needs Neovim 0.10 or later. Upgrade Neovim." }
  end
  ---As JSON, since keys from outside must never be those of a msgpack map.
  ---@param event table
  local function report(event)
    vim.rpcnotify(params.channel, "happened", vim.json.encode(event))
  end
  ---@diagnostic disable-next-line: duplicate-set-field
  vim.notify = function(text, level) -- selene: allow(incorrect_standard_library_use)
    report({ event = "message", level = LEVELS[level] or "info", text = text })
  end
  if shown ~= "" then
    vim.notify(shown, vim.log.levels.WARN)
  end
  require("claudecode.config").get().terminal.provider = "none"
  require("claudecode.config").get().ctrl_g = false -- nobody would see the buffer

  vim.api.nvim_create_autocmd("User", {
    pattern = "ClaudeCode*",
    callback = function(event)
      report(vim.tbl_extend("force", event.data or {}, { event = event.match }))
      if event.match == "ClaudeCodeDiffOpened" and vim.api.nvim_win_is_valid(event.data.diff_window) then
        local proposals = require("claudecode.app.pending")
        vim.api.nvim_win_call(
          event.data.diff_window,
          params.review == "accept" and proposals.accept_current or proposals.reject_current
        )
      end
    end,
  })
  require("claudecode.app.wiring")
  local ok, port = require("claudecode.app.control").start(false)
  if not ok then
    return { error = "The binary did not start: " .. port }
  end
  return {
    port = port --[[@as integer]],
    socket = vim.v.servername,
    env = vim.json.encode(require("claudecode.core.terminals.launch").env()),
  }
end

return M

---Where the lock files are, by which the CLI finds a Neovim. The binary writes them.

---@class claudecode.Lockfile
---@field lock_dir string Where the CLI looks for lock files. It follows the environment, unless it is assigned.
local M = {}

return setmetatable(M, {
  __index = function(_, key)
    if key == "lock_dir" then
      local config = vim.env.CLAUDE_CONFIG_DIR
      -- On Windows, Neovim's `~` follows $HOME, which the CLI ignores.
      local home = require("claudecode.util.platform").HOST == "win32" and vim.uv.os_homedir() or "~"
      local folder = (config and config ~= "") and config or home .. "/.claude"
      return require("claudecode.util.paths").absolute(folder .. "/ide")
    end
  end,
})

if vim.g.loaded_claudecode then
  return
end
vim.g.loaded_claudecode = true

if not require("claudecode.util.supported")() then
  return
end
require("claudecode.app.commands").register()

if vim.g.claudecode_auto_setup then
  local options = vim.g.claudecode_auto_setup
  require("claudecode").setup(type(options) == "table" and options or {})
end

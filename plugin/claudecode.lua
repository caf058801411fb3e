if vim.g.loaded_claudecode then
  return
end
vim.g.loaded_claudecode = true

if not require("claudecode.util.supported")() then
  return
end
require("claudecode.app.commands").register()

vim.api.nvim_create_autocmd("TermOpen", {
  group = vim.api.nvim_create_augroup("claudecode.restore", {}),
  pattern = "term://*/claude",
  callback = function(event)
    if vim.g.SessionLoad then
      require("claudecode.core.terminals.mksession").end_restored(event.buf)
    end
  end,
})

if vim.g.claudecode_auto_setup then
  local options = vim.g.claudecode_auto_setup
  require("claudecode").setup(type(options) == "table" and options or {})
end

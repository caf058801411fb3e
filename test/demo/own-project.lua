-- Runs after the user's config, since a plugin manager may reset the runtimepath.
local root, options = vim.env.PLUGIN, vim.json.decode(vim.env.PLUGIN_OPTIONS)
vim.env.PLUGIN, vim.env.PLUGIN_OPTIONS = nil, nil

if package.loaded.claudecode then
  vim.notify("Your config has loaded a claudecode plugin already, so that one is in use.", vim.log.levels.WARN)
  return
end

vim.opt.rtp:prepend(root)
for name in vim.fs.dir(root .. "/plugin") do
  dofile(root .. "/plugin/" .. name)
end
require("claudecode").setup(options)
vim.notify(":ClaudeCode opens Claude. :ClaudeCodeSend mentions the selected lines.")

---The installer's process, which job.lua starts with `nvim -l`.
local root = vim.fn.fnamemodify(debug.getinfo(1, "S").source:sub(2), ":p:h:h:h:h:h")
-- Not by 'runtimepath', where a comma or a bracket in the folder's name has a meaning.
table.insert(package.loaders, 2, function(name)
  return (loadfile(("%s/lua/%s.lua"):format(root, (name:gsub("%.", "/")))))
end)

local ok, text = pcall(require("claudecode.binary.install.steps").install)
local failure = "claudecode-nvim could not be installed.\n%s\nThen run :ClaudeCodeInstall."
require("claudecode.binary.install.system").report({ ok = ok, text = ok and text or failure:format(text) })

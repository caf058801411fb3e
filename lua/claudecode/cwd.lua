---A released path: the folder in which Claude starts.
local cwd = require("claudecode.core.terminals.cwd")

return { git_root = cwd.git_root, resolve = cwd.resolve }

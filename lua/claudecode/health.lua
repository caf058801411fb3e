---Neovim looks for `:checkhealth claudecode` at this path.
return require("claudecode.app.health")

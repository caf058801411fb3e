---A Neovim that still runs version 0.5.0 requires this path to install the binary after an update.
return require("claudecode.binary.install.job")

---A released path. It gives the very table that the plugin reads, so a config can assign `lock_dir`.
return require("claudecode.binary.lockfile")

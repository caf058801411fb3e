---Connects the start of the binary with the code that watches the editor for it. The binary's layer may not require that
---code itself. Whatever can start the binary requires this file first.
require("claudecode.binary.link").on("start", function(group)
  require("claudecode.features.selection").track(group)
  require("claudecode.core.buffers.follow").track(group)
end)

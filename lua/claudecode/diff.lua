---A released path: accepting and rejecting proposals and plans from Lua.
local commands = require("claudecode.app.pending")

return {
  accept_current_diff = commands.accept_current,
  deny_current_diff = commands.reject_current,
  close_all_diffs = commands.reject_proposals,
}

---A released path: accepting and rejecting proposals from Lua.
local commands = require("claudecode.features.proposals.commands")

return {
  accept_current_diff = commands.accept_current,
  deny_current_diff = commands.reject_current,
  close_all_diffs = commands.reject_all,
}

---Settling reviews, by command or from Lua.
local registry = require("claudecode.review.registry")
local say = require("claudecode.say")
local settle = require("claudecode.review.settle")

local M = { commands = {} }

---The review that the cursor is in, or the only one.
---@return claudecode.Review?
local function chosen()
  local shown = vim.tbl_filter(function(review)
    return review.opened
  end, registry.list())
  local review = registry.under_cursor() or (#shown == 1 and shown[1] or nil)
  if not review then
    say.warn(#shown == 0 and "No review is pending." or "Several reviews are pending. Move into the one that you mean.")
  end
  return review
end

function M.accept_current_diff()
  local review = chosen()
  if review then
    settle.accept(review)
  end
end

---@param reason? string
function M.deny_current_diff(reason)
  local review = chosen()
  if review then
    settle.reject(review, "denied", type(reason) == "string" and reason ~= "" and reason or nil)
  end
end

---Rejects the pending reviews, and puts accepted but unwritten text in its file's buffer.
---@return integer rejected
function M.close_all_diffs()
  local pending = registry.list()
  for _, review in ipairs(pending) do
    settle.reject(review, "closed")
  end
  require("claudecode.review.rescue").recover_unwritten()
  return #pending
end

M.commands.accept = M.accept_current_diff
M.commands.close_all = M.close_all_diffs
M.commands.recover = require("claudecode.review.rescue").recover_discarded

---@param call vim.api.keyset.create_user_command.command_args
function M.commands.deny(call)
  M.deny_current_diff(vim.trim(call.args))
end

return M

---Settling proposals, by command or from Lua.
local messages = require("claudecode.util.messages")
local registry = require("claudecode.features.proposals.registry")
local settle = require("claudecode.features.proposals.settle")

local M = { commands = {} }

---The proposal that the cursor is in, or the only one.
---@return claudecode.Proposal?
local function chosen()
  local shown = vim.tbl_filter(function(proposal)
    return proposal.opened
  end, registry.list())
  local proposal = registry.under_cursor() or (#shown == 1 and shown[1] or nil)
  if not proposal then
    messages.warn(
      #shown == 0 and "No proposal is pending." or "Several proposals are pending. Move into the one that you mean."
    )
  end
  return proposal
end

function M.accept_current()
  local proposal = chosen()
  if proposal then
    settle.accept(proposal)
  end
end

---@param reason? string
function M.reject_current(reason)
  local proposal = chosen()
  if proposal then
    settle.reject(proposal, "denied", type(reason) == "string" and reason ~= "" and reason or nil)
  end
end

---Rejects the pending proposals, and puts accepted but unwritten text in its file's buffer.
---@return integer rejected
function M.reject_all()
  local pending = registry.list()
  for _, proposal in ipairs(pending) do
    settle.reject(proposal, "closed")
  end
  require("claudecode.features.proposals.rescue").recover_unwritten()
  return #pending
end

M.commands.accept = M.accept_current
M.commands.close_all = M.reject_all
M.commands.recover = require("claudecode.features.proposals.rescue").recover_discarded

---@param call vim.api.keyset.create_user_command.command_args
function M.commands.deny(call)
  M.reject_current(vim.trim(call.args))
end

return M

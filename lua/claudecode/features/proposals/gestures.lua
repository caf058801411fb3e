---What writing, closing and quitting mean in a proposal.
local deliberate = require("claudecode.core.buffers.deliberate")
local messages = require("claudecode.util.messages")
local mksession = require("claudecode.features.proposals.mksession")
local paths = require("claudecode.util.paths")
local registry = require("claudecode.features.proposals.registry")
local restore = require("claudecode.features.proposals.restore")
local settle = require("claudecode.features.proposals.settle")
local windows = require("claudecode.core.buffers.windows")

local M = {}

---@return boolean
local function is_last_window()
  local main = vim.tbl_filter(function(win)
    local is_aside = vim.wo[win].previewwindow or vim.bo[vim.api.nvim_win_get_buf(win)].buftype == "help"
    return not is_aside and not windows.is_floating(win)
  end, vim.api.nvim_list_wins())
  return vim.fn.tabpagenr("$") == 1 and #main <= 1
end

---@param proposal claudecode.Proposal
function M.watch(proposal)
  local buf, guard = proposal.buf, proposal.guard
  deliberate.on_write(buf, function()
    settle.accept(proposal)
    return proposal.settled or proposal.accepting or false
  end, {
    hint = "To accept the proposal, use :w in it, or :ClaudeCodeDiffAccept.",
    is_edited = function()
      return registry.is_edited(proposal)
    end,
    is_over = function()
      return proposal.settled == true
    end,
    may_copy_to = function(path)
      return paths.real(path) ~= paths.real(proposal.new_path) -- that one is Claude's to write
    end,
  })
  registry.on(
    proposal,
    "ExitPre",
    nil,
    vim.schedule_wrap(function() -- reached only if Neovim has not exited
      if not proposal.settled then
        proposal.quitting = false
        if registry.is_edited(proposal) then
          messages.warn("A proposal is edited: :w accepts, :ClaudeCodeDiffDeny drops it.")
        end
      end
    end)
  )
  -- After `<C-w>T` or `:split`, the proposal lives on in another window.
  registry.on(proposal, "WinClosed", nil, function(event)
    if tonumber(event.match) == proposal.win then
      proposal.win = vim.iter(vim.fn.win_findbuf(buf)):find(function(win)
        return win ~= proposal.win
      end) or proposal.win
      vim.b[buf].claudecode_diff_new_win = proposal.old_buf and proposal.win
    end
  end)
  registry.on(proposal, "QuitPre", nil, function()
    proposal.quitting = vim.api.nvim_get_current_buf() == buf
    if proposal.quitting and is_last_window() then -- settling never exits Neovim
      local file = require("claudecode.core.buffers").of(proposal.path)[1]
      local is_home_open = restore.is_open(proposal.home) -- it shows help, which does not keep Neovim open
      local spare = is_home_open and proposal.guard or file or vim.api.nvim_create_buf(true, false)
      vim.api.nvim_open_win(spare, false, { split = "left" })
    end
  end)
  local function on_gone()
    if not proposal.accepting then
      settle.reject(proposal, "closed")
    end
  end
  registry.on(proposal, { "BufWinLeave", "BufWipeout" }, buf, on_gone)
  registry.on(proposal, "BufUnload", guard, on_gone) -- without it, `:wall` would accept
  -- A window that is closed from an autocommand, or under `:noautocmd`, gives no event.
  local function check_shown()
    if #vim.fn.win_findbuf(buf) == 0 then
      on_gone()
    end
  end
  registry.on(proposal, "SafeState", nil, function()
    if not proposal.settled and #vim.fn.win_findbuf(buf) == 0 then
      vim.schedule(check_shown)
    end
  end)
  vim.schedule(check_shown)
  registry.on(proposal, "SessionWritePost", nil, mksession.clean)
end

return M

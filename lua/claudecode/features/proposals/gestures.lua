---What writing, closing and quitting mean in a proposal.
local autosave = require("claudecode.features.proposals.autosave")
local messages = require("claudecode.util.messages")
local mksession = require("claudecode.features.proposals.mksession")
local paths = require("claudecode.util.paths")
local registry = require("claudecode.features.proposals.registry")
local restore = require("claudecode.features.proposals.restore")
local scratch = require("claudecode.features.proposals.scratch")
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

---The proposal stays 'modified', or `ZZ` and `:x` would skip the write. `guard` is a hidden, modified buffer with
---a lower number: `:wall` and 'autowrite' write it first, which is the only sign that they give.
---@param proposal claudecode.Proposal
function M.watch(proposal)
  local buf, guard = proposal.buf, proposal.guard
  local sweeping, exiting, relaxed, hinted = false, false, false, false

  local function rearm()
    if relaxed and not proposal.settled and vim.api.nvim_buf_is_loaded(guard) and vim.api.nvim_buf_is_valid(buf) then
      sweeping, exiting, relaxed, proposal.quitting = false, false, false, false
      vim.bo[buf].modified, vim.bo[guard].modified = true, true
    end
  end
  ---Lets the command that is running treat the proposal as saved. An edited one still stops a quit.
  local function relax()
    relaxed = true
    vim.bo[buf].modified, vim.bo[guard].modified = registry.is_edited(proposal), false
    vim.schedule(rearm)
  end
  local function hint()
    if not hinted and not exiting then
      hinted = true
      messages.warn("To accept the proposal, use :w in it, or :ClaudeCodeDiffAccept.")
    end
  end
  local is_automatic = autosave.watch(proposal, rearm)

  local function on_write(event)
    if proposal.settled then
      vim.bo[buf].modified = false
    elseif event.match ~= proposal.name then
      if paths.real(event.match) ~= paths.real(proposal.new_path) then -- that one is Claude's to write
        scratch.write_copy(buf, event.match)
      end
      hint()
    elseif sweeping or exiting then
      sweeping = false
      relax()
      -- An edited proposal is still modified, so a second sweep in the same command needs the guard again.
      vim.bo[guard].modified = vim.bo[buf].modified and not exiting
      hint()
    elseif is_automatic(on_write) then
      hint()
    else
      settle.accept(proposal)
    end
  end

  vim.bo[buf].modified, vim.bo[guard].modified = true, true
  registry.on(proposal, "BufWriteCmd", buf, on_write)
  registry.on(proposal, "BufWriteCmd", guard, function()
    vim.bo[guard].modified, relaxed, sweeping = false, true, true
    vim.schedule(rearm)
  end)
  registry.on(proposal, "ExitPre", nil, function()
    exiting = true
    if not vim.api.nvim_buf_is_loaded(guard) then
      return
    end
    if proposal.settled then
      vim.bo[guard].modified = false
    else
      relax()
      if vim.bo[buf].modified then
        vim.schedule(function() -- reached only if Neovim has not exited
          if not proposal.settled then
            messages.warn("A proposal is edited: :w accepts, :ClaudeCodeDiffDeny drops it.")
          end
        end)
      end
    end
  end)
  registry.on(proposal, "CmdlineLeave", buf, function()
    if proposal.settled or vim.fn.getcmdtype() ~= ":" then
      return
    end
    local word, rest = vim.fn.getcmdline():gsub("^%s*sil%a*!?", ""):match("^%s*(%a*)%s*(.*)")
    local command = vim.fn.fullcommand(word)
    local deletes = (command == "bdelete" or command == "bwipeout") and rest == ""
    if deletes or ((command == "edit" or command == "view") and vim.o.autowriteall and not rest:find("^!")) then
      relax()
      sweeping = true -- 'autowriteall' writes before `:edit`, and this buffer alone
    end
  end)
  registry.on(
    proposal,
    "BufFilePost",
    buf,
    vim.schedule_wrap(function()
      scratch.restore_name(buf, proposal.name)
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

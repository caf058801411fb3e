---What writing, closing and quitting mean in a proposal.
local paths = require("claudecode.paths")
local registry = require("claudecode.review.registry")
local restore = require("claudecode.review.restore")
local say = require("claudecode.say")
local scratch = require("claudecode.review.scratch")
local session = require("claudecode.review.session")
local settle = require("claudecode.review.settle")
local writer = require("claudecode.review.writer")

local M = {}

---@return boolean
local function is_last_window()
  local main = vim.tbl_filter(function(win)
    local is_aside = vim.wo[win].previewwindow or vim.bo[vim.api.nvim_win_get_buf(win)].buftype == "help"
    return not is_aside and not require("claudecode.buffers").is_floating(win)
  end, vim.api.nvim_list_wins())
  return vim.fn.tabpagenr("$") == 1 and #main <= 1
end

---The proposal stays 'modified', or `ZZ` and `:x` would skip the write. `guard` is a hidden, modified buffer with
---a lower number: `:wall` and 'autowrite' write it first, which is the only sign that they give.
---@param review claudecode.Review
function M.watch(review)
  local buf, guard = review.buf, review.guard
  local sweeping, exiting, relaxed, hinted = false, false, false, false

  local function rearm()
    if relaxed and not review.settled and vim.api.nvim_buf_is_loaded(guard) and vim.api.nvim_buf_is_valid(buf) then
      sweeping, exiting, relaxed, review.quitting = false, false, false, false
      vim.bo[buf].modified, vim.bo[guard].modified = true, true
    end
  end
  ---Lets the command that is running treat the review as saved. An edited proposal still stops a quit.
  local function relax()
    relaxed = true
    vim.bo[buf].modified, vim.bo[guard].modified = registry.is_edited(review), false
    vim.schedule(rearm)
  end
  local function hint()
    if not hinted and not exiting then
      hinted = true
      say.warn("To accept the proposal, use :w in it, or :ClaudeCodeDiffAccept.")
    end
  end
  local is_automatic = writer.watch(review, rearm)

  local function on_write(event)
    if review.settled then
      vim.bo[buf].modified = false
    elseif event.match ~= review.name then
      if paths.real(event.match) ~= paths.real(review.new_path) then -- that one is Claude's to write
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
      settle.accept(review)
    end
  end

  vim.bo[buf].modified, vim.bo[guard].modified = true, true
  registry.on(review, "BufWriteCmd", buf, on_write)
  registry.on(review, "BufWriteCmd", guard, function()
    vim.bo[guard].modified, relaxed, sweeping = false, true, true
    vim.schedule(rearm)
  end)
  registry.on(review, "ExitPre", nil, function()
    exiting = true
    if not vim.api.nvim_buf_is_loaded(guard) then
      return
    end
    if review.settled then
      vim.bo[guard].modified = false
    else
      relax()
      if vim.bo[buf].modified then
        vim.schedule(function() -- reached only if Neovim has not exited
          if not review.settled then
            say.warn("A proposal is edited: :w accepts, :ClaudeCodeDiffDeny drops it.")
          end
        end)
      end
    end
  end)
  registry.on(review, "CmdlineLeave", buf, function()
    if review.settled or vim.fn.getcmdtype() ~= ":" then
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
    review,
    "BufFilePost",
    buf,
    vim.schedule_wrap(function()
      scratch.restore_name(buf, review.name)
    end)
  )
  -- After `<C-w>T` or `:split`, the proposal lives on in another window.
  registry.on(review, "WinClosed", nil, function(event)
    if tonumber(event.match) == review.win then
      review.win = vim.iter(vim.fn.win_findbuf(buf)):find(function(win)
        return win ~= review.win
      end) or review.win
      vim.b[buf].claudecode_diff_new_win = review.old_buf and review.win
    end
  end)
  registry.on(review, "QuitPre", nil, function()
    review.quitting = vim.api.nvim_get_current_buf() == buf
    if review.quitting and is_last_window() then -- settling never exits Neovim
      local file = require("claudecode.buffers").of(review.path)[1]
      local is_home_open = restore.is_open(review.home) -- it shows help, which does not keep Neovim open
      local spare = is_home_open and review.guard or file or vim.api.nvim_create_buf(true, false)
      vim.api.nvim_open_win(spare, false, { split = "left" })
    end
  end)
  local function on_gone()
    if not review.accepting then
      settle.reject(review, "closed")
    end
  end
  registry.on(review, { "BufWinLeave", "BufWipeout" }, buf, on_gone)
  registry.on(review, "BufUnload", guard, on_gone) -- without it, `:wall` would accept
  -- A window that is closed from an autocommand, or under `:noautocmd`, gives no event.
  local function check_shown()
    if #vim.fn.win_findbuf(buf) == 0 then
      on_gone()
    end
  end
  registry.on(review, "SafeState", nil, function()
    if not review.settled and #vim.fn.win_findbuf(buf) == 0 then
      vim.schedule(check_shown)
    end
  end)
  vim.schedule(check_shown)
  registry.on(review, "SessionWritePost", nil, session.clean)
end

return M

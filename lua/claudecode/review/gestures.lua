---What writing, closing and quitting mean in a proposal.
local paths = require("claudecode.paths")
local registry = require("claudecode.review.registry")
local say = require("claudecode.say")
local scratch = require("claudecode.review.scratch")
local settle = require("claudecode.review.settle")
local writer = require("claudecode.review.writer")

local M = {}

---@return boolean
local function is_last_window()
  return #vim.tbl_filter(function(win)
    local is_aside = vim.wo[win].previewwindow or vim.bo[vim.api.nvim_win_get_buf(win)].buftype == "help"
    return not is_aside and not require("claudecode.buffers").is_floating(win)
  end, vim.api.nvim_list_wins()) <= 1
end

---The proposal stays 'modified', or `ZZ` and `:x` would skip the write. `guard` is a hidden, modified buffer with
---a lower number: `:wall` and 'autowrite' write it first, which is the only sign that they give.
---@param review claudecode.Review
function M.watch(review)
  local buf, guard = review.buf, review.guard
  local sweeping, exiting, relaxed, hinted = false, false, false, false

  local function rearm()
    if relaxed and not review.settled and vim.api.nvim_buf_is_loaded(guard) then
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
      say.warn("That write did not accept Claude's proposal. To accept it, use :w in it, or :ClaudeCodeDiffAccept.")
    end
  end
  local key_in_flight = writer.watch_keys(review, rearm)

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
      hint()
    elseif writer.is_automatic(on_write, key_in_flight()) then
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
    if review.settled then
      vim.bo[guard].modified = false
    else
      relax()
    end
  end)
  registry.on(review, "CmdlineLeave", buf, function()
    if not review.settled and vim.fn.getcmdline():find("^%s*b[dw]%a*%s*$") then
      relax()
    end
  end)
  registry.on(review, "QuitPre", nil, function()
    review.quitting = vim.api.nvim_get_current_buf() == buf
    if review.quitting and is_last_window() then -- settling never exits Neovim
      local file = require("claudecode.buffers").of(review.path)[1]
      vim.api.nvim_open_win(file or vim.api.nvim_create_buf(true, false), false, { split = "left" })
    end
  end)
  -- The second is for a proposal that is deleted before it is shown.
  registry.on(review, { "BufWinLeave", "BufWipeout" }, buf, function()
    if not review.accepting then
      settle.reject(review, "closed")
    end
  end)
  registry.on(review, "SessionWritePost", nil, scratch.clean_session)
end

return M

---The open proposals. Each is here from its arrival until the user or Claude settles it.
local M = {}

---@class claudecode.ProposedHunk: claudecode.Hunk `HunkView` in src/transport/nvim/contract/proposals.ts.
---@field old_start integer
---@field old_count integer

---@class claudecode.Proposed What the binary sends: `ProposalView` in src/transport/nvim/contract/proposals.ts.
---@field id integer
---@field tab_name string
---@field path string
---@field new_path string
---@field is_new boolean
---@field session string
---@field old string
---@field text string
---@field hunks claudecode.ProposedHunk[]
---@field conflicts integer
---@field merged boolean
---@field heavy? string
---@field waited boolean

---@class claudecode.Proposal: claudecode.Proposed
---@field layout "vertical"|"horizontal"|"unified"
---@field buf integer The buffer with the proposed text.
---@field old_buf? integer
---@field guard integer A hidden buffer that tells `:wall` from `:w`. See core/buffers/deliberate.lua.
---@field group integer Its autocommands.
---@field undo fun()[] What undoes its set-up; run last first.
---@field tick integer Counts the user's edits.
---@field hunks_tick integer The tick that `hunks` describes.
---@field seen table<string, boolean>
---@field waiting fun()[] Actions that wait for fresh hunks.
---@field dirty? { head: integer, tail: integer } The lines at each end that the binary still has right.
---@field old_starts? integer[] The byte at which each old line starts, as far as it has been needed.
---@field win? integer
---@field old_win? integer
---@field opened? boolean ClaudeCodeDiffOpened has fired.
---@field accepting? boolean An accept waits behind a hunk command.
---@field settled? boolean
---@field kept? integer The buffer that keeps its edited text, now that it has ended.
---@field unfocused? boolean It opens without taking the focus.
---@field quitting? boolean `:quit` is closing it, which unloads the buffer when it has a `!`.
---@field merged_from? string The unsaved text of the file's buffer that the proposal includes.
---@field had_focus? boolean The user was in it when it was settled.
---@field displaced? string The file whose window the old side has borrowed.
---@field home? integer The user's own window, for the focus to go back to.
---@field redraw? fun()

---Oldest first.
---@type claudecode.Proposal[]
local proposals = {}

---@param proposal claudecode.Proposal
function M.add(proposal)
  table.insert(proposals, proposal)
end

---@param proposal claudecode.Proposal
function M.remove(proposal)
  proposals = vim.tbl_filter(function(other)
    return other ~= proposal
  end, proposals)
end

---@return claudecode.Proposal[]
function M.list()
  return proposals
end

---@param id integer
---@return claudecode.Proposal?
function M.get(id)
  return vim.iter(proposals):find(function(proposal)
    return proposal.id == id
  end)
end

---The proposal that the cursor is in, on either side.
---@return claudecode.Proposal?
function M.under_cursor()
  local buf = vim.api.nvim_get_current_buf()
  return vim.iter(proposals):find(function(proposal)
    return proposal.buf == buf or proposal.old_buf == buf
  end)
end

---@param proposal claudecode.Proposal
---@param undo fun()
function M.defer(proposal, undo)
  table.insert(proposal.undo, undo)
end

---An autocommand that ends with the proposal. It listens to one buffer where `buf` is given.
---@param proposal claudecode.Proposal
---@param events string|string[]
---@param buf? integer
---@param callback fun(event: vim.api.keyset.create_autocmd.callback_args)
function M.on(proposal, events, buf, callback)
  vim.api.nvim_create_autocmd(events, { group = proposal.group, buffer = buf, callback = callback })
end

---Whether the proposal differs from what was shown. After undoing every change, it does not.
---@param proposal claudecode.Proposal
---@return boolean
function M.is_edited(proposal)
  return proposal.tick > 0
    and vim.api.nvim_buf_is_loaded(proposal.buf)
    and require("claudecode.util.encoding").buffer_text(proposal.buf) ~= proposal.text
end

---The old side's lines of a hunk.
---@param proposal claudecode.Proposal
---@param hunk claudecode.ProposedHunk
---@param most? integer
---@return string[]
function M.removed_lines(proposal, hunk, most)
  local starts = proposal.old_starts or { 1 }
  proposal.old_starts = starts
  for index = #starts, hunk.old_start do
    starts[index + 1] = proposal.old:find("\n", starts[index], true) + 1
  end
  local count = math.min(hunk.old_count, most or math.huge)
  return (require("claudecode.util.encoding").split_lines(proposal.old, starts[hunk.old_start + 1], count))
end

return M

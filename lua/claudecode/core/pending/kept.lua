---Keeps edits that would otherwise be lost with their pending text.
local messages = require("claudecode.util.messages")
local mksession = require("claudecode.core.pending.mksession")
local paths = require("claudecode.util.paths")
local scratch = require("claudecode.core.buffers.scratch")

local M = {}

---The last edited text that the user threw away.
---@type { noun: string, path: string, text: string }?
local discarded

---A listed, modified buffer, so that quitting asks about it.
---@param noun string
---@param path string
---@param text string
---@return integer buf
function M.create(noun, path, text)
  local buf = scratch.create(("%s (your edited %s)"):format(vim.fs.basename(path), noun), "acwrite")
  scratch.fill(buf, text)
  vim.b[buf].claudecode_path = path -- for `exclude`, if it is quoted in a prompt
  scratch.copy_filetype(buf, path)
  vim.bo[buf].buflisted, vim.bo[buf].modified = true, true
  local name = vim.api.nvim_buf_get_name(buf)
  vim.api.nvim_create_autocmd("BufWriteCmd", {
    buffer = buf,
    callback = function(event)
      if paths.spelled(event.match) == paths.spelled(name) then
        messages.warn("This %s has ended. :w <file> saves it; :bd! drops it.", noun)
      elseif scratch.write_copy(buf, event.match) then
        vim.bo[buf].modified = false
      end
    end,
  })
  local cleaner = vim.api.nvim_create_autocmd("SessionWritePost", { callback = mksession.clean })
  vim.api.nvim_create_autocmd("BufWipeout", {
    buffer = buf,
    callback = function()
      vim.api.nvim_del_autocmd(cleaner)
    end,
  })
  return buf
end

---@param noun string
---@param path string
---@param text string
function M.discard(noun, path, text)
  discarded = { noun = noun, path = path, text = text }
end

---Shows the last edited text that the user rejected or deleted.
function M.recover_discarded()
  if not discarded then
    return messages.info("No edited proposal or plan has been thrown away.")
  end
  vim.cmd.sbuffer(tostring(M.create(discarded.noun, discarded.path, discarded.text)))
  discarded = nil
end

return M

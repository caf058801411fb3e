---The composer's keys for leafing through drafts and earlier prompts.
local messages = require("claudecode.util.messages")

local M = {}

---Puts the current page's text in the buffer.
---@param buf integer
---@param pages claudecode.Pages
function M.show(buf, pages)
  vim.api.nvim_buf_set_lines(buf, 0, -1, false, vim.split(pages:text(), "\n", { plain = true }))
end

---@param buf integer
---@param pages claudecode.Pages
---@param save fun() Hands the buffer's text to the current page.
function M.map(buf, pages, save)
  local function turn(step)
    save()
    if pages:turn(step) then
      M.show(buf, pages)
      vim.fn.cursor(step > 0 and 1 or vim.fn.line("$"), vim.v.maxcol)
    elseif step > 0 then
      messages.info("There is no earlier prompt.")
    end
  end
  for step, keys in pairs({ [1] = { "<C-p>", "<Up>" }, [-1] = { "<C-n>", "<Down>" } }) do
    local options = { buffer = buf, desc = step > 0 and "Recall an earlier prompt" or "Recall a later prompt" }
    vim.keymap.set("n", keys[1], function()
      turn(step)
    end, options)
    vim.keymap.set({ "n", "i" }, keys[2], function()
      local is_at_edge = vim.fn.line(".") == (step > 0 and 1 or vim.fn.line("$")) and vim.fn.pumvisible() == 0
      -- An arrow never leads to a new empty page: that would look as if the text had gone.
      if is_at_edge and (step > 0 or pages.index > 1) then
        return turn(step)
      end
      local count = vim.fn.mode() == "n" and vim.v.count1 or ""
      vim.api.nvim_feedkeys(count .. vim.keycode(keys[2]), "in", false)
    end, options)
  end
end

return M

---Text on its way into Claude's prompt.
local config = require("claudecode.config")

local M = {}

---The CLI takes a longer burst of keys for a paste, and an Enter at its end for part of the text.
local TYPED_MAX = 30

---Drops control characters: they would act as keys, or end a paste.
---@param text string
---@return string
function M.clean(text)
  return (text:gsub("\r\n?", "\n"):gsub("[%z\1-\8\11-\31\127]", ""))
end

---@param text string Without control characters.
---@return string
function M.bracketed(text)
  return "\27[200~" .. text .. "\27[201~"
end

---The bytes that put `text` in the prompt.
---@param text string
---@return string
function M.encode(text)
  text = M.clean(text)
  return (#text > TYPED_MAX or text:find("[\n\t]")) and M.bracketed(text) or text
end

---@return boolean
local function is_wanted()
  local wanted = config.get().terminal.fix_streamed_paste
  return wanted == true or (wanted == "auto" and vim.fn.has("nvim-0.12.2") == 0)
end

local installed = false

---Before 0.12.2, Neovim hands a terminal each chunk of a long paste as a paste of its own.
---@param is_claude fun(buf: integer): boolean
function M.join_chunks(is_claude)
  if installed or not is_wanted() then
    return
  end
  installed = true
  local paste = vim.paste
  ---@type string[]?
  local chunks

  vim.paste = function(lines, phase) ---@diagnostic disable-line: duplicate-set-field
    if phase == 1 or phase == -1 then
      local joins = phase == 1 and vim.bo.buftype == "terminal" and is_wanted()
      chunks = joins and is_claude(vim.api.nvim_get_current_buf()) and {} or nil
    end
    if not chunks then
      return paste(lines, phase)
    end
    table.insert(chunks, table.concat(lines, "\n"))
    if phase ~= 3 then
      return true
    end
    local whole = table.concat(chunks)
    chunks = nil
    return paste(vim.split(whole, "\n", { plain = true }), -1)
  end
end

return M

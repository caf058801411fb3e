---The texts that the composer leafs through: the one being written, other drafts, and earlier prompts.
---Whatever the user has typed on any page is kept as a draft.
local store = require("claudecode.features.prompts.store")

local M = {}

---@class claudecode.Page
---@field text string
---@field stored? claudecode.StoredPrompt What is on disk for it.

---@class claudecode.Pages
---@field folder string
---@field list claudecode.Page[]
---@field index integer
local Pages = {}
Pages.__index = Pages

---The first page has the newest draft, if there is one.
---@return claudecode.Pages
function M.load()
  local folder = store.folder()
  local list = vim.tbl_map(function(stored)
    return { text = stored.text, stored = stored }
  end, store.list(folder))
  if not (list[1] and list[1].stored.is_draft) then
    table.insert(list, 1, { text = "" })
  end
  return setmetatable({ folder = folder, list = list, index = 1 }, Pages)
end

---@return string
function Pages:text()
  return self.list[self.index].text
end

---Takes the text of the current page.
---@param text string
---@return boolean saved
function Pages:save(text)
  local page = self.list[self.index]
  page.text = text
  if not text:find("%S") then
    if page.stored then
      store.remove(page.stored)
    end
    page.stored = nil
  elseif text ~= (page.stored or {}).text then
    local draft = store.save_draft(self.folder, text, page.stored)
    page.stored = draft or page.stored
    return draft ~= nil
  end
  return true
end

---@param step 1|-1 1 goes to older prompts.
---@return boolean turned
function Pages:turn(step)
  -- Before a draft there is an empty page, to write something else on.
  if step < 0 and self.index == 1 and self:text() ~= "" then
    table.insert(self.list, 1, { text = "" })
    return true
  elseif not self.list[self.index + step] then
    return false
  end
  self.index = self.index + step
  return true
end

---Moves the current page's text from the drafts to the earlier prompts.
---@return fun() take_back Makes a draft of it again.
function Pages:mark_sent()
  local text = self:text()
  store.remember(self.folder, text)
  self:save("")
  return function()
    store.save_draft(self.folder, text)
  end
end

---The last chance for text that could not be written to the disk.
function Pages:close()
  for index, page in ipairs(self.list) do
    self.index = index
    if not self:save(page.text) then
      require("claudecode.core.typing.unsent").keep(page.text, ("no draft can be written in %s"):format(self.folder))
    end
  end
  self.list = {}
end

return M

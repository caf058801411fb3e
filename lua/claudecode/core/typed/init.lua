---The one store for what the user has typed. A text is in a plain file until it is delivered, or they discard it.
---
---    local reason = typed.store({ kind = "reason", file = path }, "Use a map here.")
---    reason:remove()                        -- Claude has it
---    reason:fail("the session has ended")   -- or not: the user is told, and :ClaudeCodeRecover offers it
---
---If Neovim ends before either, the next Neovim in the project offers it. watch.lua stores a buffer as the user types.
local clock = require("claudecode.util.clock")
local disk = require("claudecode.core.typed.disk")
local files = require("claudecode.util.files")
local messages = require("claudecode.util.messages")
local owner = require("claudecode.core.typed.owner")

local M = {}

---@class claudecode.Typed
---@field id? string Its files are `<id>.txt` and `<id>.json`.
---@field facts claudecode.TypedFacts
---@field place claudecode.TypedPlace
---@field text? string Nil while nothing is stored.
---@field path? string The file that has it.
---@field time number When it last changed.
---@field is_unsaved? boolean The last write failed, so `path` has an earlier text at best.
---@field is_discarded? boolean It is only in memory, in case the user changes their mind.
---@field is_offered? boolean It is still in use, but the user may want it back.
---@field buf? integer The buffer of buffer.lua that shows it.
local Typed = {}
Typed.__index = Typed

---The texts that this Neovim is using, and those that exist only in its memory.
---@type table<claudecode.Typed, true?>
local held = {}
---By text: those that did not get to Claude. Trying the same words again must leave no copy behind.
---@type table<string, claudecode.Typed?>
local undelivered = {}
---What the user was last told about the disk.
---@type string?
local last_disk_warning
local last_stamp = 0

---@return string id Ids sort by age.
local function new_id()
  last_stamp = math.max(last_stamp + 1, math.floor(clock.now_ms() * 1000))
  return ("%.0f-%d"):format(last_stamp, owner.SELF.pid)
end

---Warns the user, also as Neovim exits.
---@param text string
local function tell(text)
  if vim.v.exiting == vim.NIL then
    return messages.warn("%s", text)
  end
  messages.at_exit(text)
end

---@param self claudecode.Typed
local function write(self)
  self.id = self.id or new_id()
  self.facts.project, self.facts.time = self.place.project, self.facts.time or math.floor(self.time)
  local path, problem = disk.write(self.place, self.id, self.text, self.facts)
  if path and self.path and self.path ~= path then
    disk.remove(self.path)
  end
  self.path, self.is_unsaved, self.is_discarded = path or self.path, not path, nil
  held[self] = (self.facts.owner or not path) and true or nil
  local state = problem and (path and "spare" or "none")
  if state and state ~= last_disk_warning then
    local now = path and ("is saved in %s for now"):format(self.place.spare) or "cannot be saved: a crash would lose it"
    vim.schedule(function()
      messages.warn("What you type %s. Make room in %s, or let it be written (%s).", now, self.place.folder, problem)
    end)
  end
  last_disk_warning = state
end

---Stores this text in place of the last. One that is blank removes it. It also works in a timer's callback.
---@param text string
function Typed:save(text)
  if not text:find("%S") then
    return self:remove()
  elseif text ~= self.text or self.is_unsaved or self.is_discarded then
    self.text, self.time, self.facts.owner = text, clock.now_ms(), owner.SELF
    write(self)
  end
end

---It has been delivered, or saved elsewhere. A later `save` stores it anew.
function Typed:remove()
  if self.path then
    disk.remove(self.path)
  end
  held[self], self.text, self.path, self.is_unsaved, self.is_discarded = nil, nil, nil, nil, nil
end

---This Neovim no longer uses it, so any Neovim may offer it to the user.
function Typed:release()
  if self.text and self.facts.owner and not self.is_discarded then
    self.facts.owner = nil
    write(self)
  end
end

---The binary will deliver it, and then removes its files. Until then it can be recovered.
function Typed:hand_over()
  held[self] = nil
end

---@param self claudecode.Typed
local function give_up(self)
  self:release()
  if self.text then
    undelivered[self.text] = self
  end
end

---It did not reach Claude. Tells the user where it is saved. If it could not be saved, the message quotes it.
---@param reason string
function Typed:fail(reason)
  give_up(self)
  if not self.text then
    tell(("Not sent to Claude: %s."):format(reason))
  elseif not self.is_unsaved then
    tell(("Not sent (:ClaudeCodeRecover has it): %s. It is saved in %s"):format(reason, self.path))
  elseif vim.v.exiting == vim.NIL then -- or else it is printed with the rest, below
    tell(("Not sent to Claude: %s. Your text could not be saved, so here it is:\n%s"):format(reason, self.text))
  end
end

---The user has thrown it away. The last such text of each kind can still be recovered until Neovim exits.
function Typed:discard()
  local text = self.text
  if not text then
    return
  end
  for other in pairs(held) do
    if other.is_discarded and other.facts.kind == self.facts.kind then
      other:remove()
    end
  end
  self:remove()
  held[self], self.text, self.time, self.is_discarded = true, text, clock.now_ms(), true
end

---Whether nobody has taken, changed or removed it since it was found or released.
---@param self claudecode.Typed
---@return boolean
local function is_free(self)
  if held[self] or not self.path then
    return not self.facts.owner
  end
  for other in pairs(held) do
    if other.path == self.path then
      return false
    end
  end
  local facts = self.id and disk.read_facts(self.path) or {}
  return not owner.is_other(facts.owner) and files.read(self.path) == self.text
end

---Makes one from `M.left` this Neovim's. Call it before any other method. If someone else has taken or changed it
---since, they keep their own, and this becomes a copy.
function Typed:take()
  if not (held[self] or is_free(self)) then
    self.id, self.path = nil, nil
  end
  self.facts.owner = owner.SELF
  if self.text then
    write(self)
  end
end

---A place for one text, in the project that Neovim is in now. Nothing is written before the first `save`.
---@param facts claudecode.TypedFacts
---@return claudecode.Typed
function M.new(facts)
  return setmetatable({ facts = facts, place = disk.place(), time = clock.now_ms() }, Typed)
end

---@param facts claudecode.TypedFacts
---@param text string
---@return claudecode.Typed
function M.store(facts, text)
  local typed, earlier = M.new(facts), undelivered[text]
  typed:save(text)
  undelivered[text] = nil
  if earlier and earlier.text == text and earlier.place.key == typed.place.key and is_free(earlier) then
    earlier:remove()
  end
  return typed
end

---Warns that a command cannot run, and keeps the words that the user gave it.
---@param facts claudecode.TypedFacts
---@param text? string
---@param message string
function M.refuse(facts, text, message)
  local typed = M.store(facts, text or "")
  give_up(typed)
  messages.warn("%s%s", message, typed.text and " :ClaudeCodeRecover has your text." or "")
end

---The texts that wait for the user, newest first: the project's that no Neovim is using, and those that this one
---shows, offers, has discarded, or could not write.
---@return claudecode.Typed[]
function M.left()
  local place, found, ours = disk.place(), {}, {}
  for typed in pairs(held) do
    ours[typed.path or ""] = true
    found[#found + 1] = (typed.buf or typed.is_offered or typed.is_discarded or not typed.facts.owner) and typed or nil
  end
  for _, file in ipairs(disk.list(place)) do
    local text = not ours[file.path] and not owner.is_other(file.facts.owner) and files.read(file.path)
    if text and text:find("%S") then
      file.facts.owner = nil
      table.insert(found, setmetatable(vim.tbl_extend("error", file, { place = place, text = text }), Typed))
    end
  end
  table.sort(found, function(a, b)
    return a.time > b.time or (a.time == b.time and (a.id or "") > (b.id or ""))
  end)
  return found
end

-- This comes after every VimLeavePre, where the last texts are handed in.
vim.api.nvim_create_autocmd("VimLeave", {
  group = vim.api.nvim_create_augroup("claudecode.typed", {}),
  callback = function()
    for _, typed in ipairs(vim.tbl_keys(held)) do
      if typed.is_unsaved then
        write(typed)
      end
      if typed.is_unsaved then
        tell("What you typed for Claude could not be saved, so here it is:\n" .. typed.text)
      end
    end
  end,
})

return M

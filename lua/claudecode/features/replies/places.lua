---Finds the places that an answer names. Prose has no rule for where a path begins or ends, so the disk decides: a
---place is the longest piece of a line that names a file.
local paths = require("claudecode.util.paths")

local M = {}

---How far before its end a path may begin.
local MAX_BYTES, MAX_STARTS = 400, 16
---What may follow a path. The first match counts.
local POSITIONS = {
  "^[`*\"']*:(%d+):(%d+)",
  "^[`*\"']*:L?(%d+)",
  "^#L(%d+)C(%d+)",
  "^#L(%d+)",
  "^[`*\"']*,? %(?lines? (%d+)",
}

---@class claudecode.Place
---@field path string Absolute.
---@field line? integer
---@field column? integer
---@field first integer The first byte that names it, in its line of the answer.
---@field last integer

---@param folders string[]
---@return fun(name: string): string|false
local function resolver(folders)
  local known = {}
  ---@param name string
  ---@return string?
  local function look_up(name)
    for _, folder in ipairs((paths.is_absolute(name) or name:find("^~/")) and { "" } or folders) do
      local path = folder ~= "" and folder .. "/" .. name or (name:gsub("^~", { ["~"] = vim.uv.os_homedir() }))
      -- The system would read the path only up to a NUL.
      if not path:find("%z") and (vim.uv.fs_stat(path) or {}).type == "file" then
        return vim.fs.normalize(path, { expand_env = false })
      end
    end
  end
  return function(written)
    local name = written:gsub("^//+", "/") -- what follows `file:`
    name = paths.is_absolute(name:sub(2)) and name:match("^/(%a:.*)") or name
    if known[name] == nil then
      known[name] = look_up(name) or (name:find("%%%x%x") and look_up(vim.uri_decode(name))) or false
    end
    return known[name]
  end
end

---The place whose path ends at byte `stop`.
---@param text string
---@param stop integer
---@param resolve fun(name: string): string|false
---@return claudecode.Place?
local function ending_at(text, stop, resolve)
  local after, from = text:sub(stop + 1, stop + 40), math.max(1, stop - MAX_BYTES)
  if after:find("^/") or after:find("^[.-][%w_]") then
    return nil
  end
  local length, line, column
  for _, pattern in ipairs(POSITIONS) do
    if not length then
      length, line, column = select(2, after:find(pattern))
    end
  end
  -- A plain word, such as "build", is a path only where it is written as one.
  local reversed = text:sub(from, stop):reverse():match("^%S*")
  if not (length or reversed:find("[./]") or after:find("^[`)]")) or reversed:find("^%d+:") then -- the last is a line's number
    return nil
  end
  local place, starts = nil, 0
  for start = stop, from, -1 do
    if not text:sub(start - 1, start - 1):find("[%w_./~-]") and text:sub(start, start):find("%S") then
      local path = resolve(text:sub(start, stop))
      place = path and { path = path, first = start, last = stop + (length or 0) } or place
      starts = starts + (text:byte(start) < 128 and 1 or 0)
      if starts == MAX_STARTS then
        break
      end
    end
  end
  if place then
    place.line, place.column = tonumber(line or ""), tonumber(column or "")
  end
  return place
end

---Each `[label](target)`, from left to right. `%b` would go to the line's end for each bracket that is not closed.
---@param text string
---@return { first: integer, middle: integer, after: integer }[] links Where the `[` and the `(` are, and what follows.
local function links_in(text)
  local open, closing, starts = { ["["] = {}, ["("] = {} }, {}, {}
  for at, bracket in text:gmatch("()([%[%]()])") do
    if open[bracket] then
      table.insert(open[bracket], at)
      starts[#starts + 1] = bracket == "[" and at or nil
    else
      closing[table.remove(open[bracket == "]" and "[" or "("]) or 0] = at
    end
  end
  local links, after = {}, 1
  for _, first in ipairs(starts) do
    local middle = first >= after and closing[first] and closing[first] + 1
    if middle and closing[middle] and text:sub(middle, middle) == "(" then
      after = closing[middle] + 1
      table.insert(links, { first = first, middle = middle, after = after })
    end
  end
  return links
end

---A Markdown link is one place, from its `[` to its `)`. Its label may give the line.
---@param text string
---@param places claudecode.Place[]
---@return claudecode.Place[]
local function with_links_joined(text, places)
  local joined, at = {}, 1
  for _, link in ipairs(places[1] and links_in(text) or {}) do
    local in_label = at
    while places[at] and places[at].first <= link.middle do
      in_label = places[at].first < link.first and at + 1 or in_label
      joined[#joined + 1], at = places[at], at + 1
    end
    local target = places[at]
    if target and target.first < link.after then
      for _ = in_label, at - 1 do
        table.remove(joined)
      end
      target.line = target.line or tonumber(text:sub(link.first, link.middle):match(":(%d+)") or "")
      target.first, target.last = link.first, link.after - 1
    end
  end
  return vim.list_extend(joined, places, at)
end

---@param folders string[] Where a relative path is looked for, in order.
---@return fun(text: string): claudecode.Place[] find The places in one line, from left to right.
function M.finder(folders)
  local resolve = resolver(folders)
  return function(text)
    local places = {}
    for after in text:gmatch("[%w_+]+()") do
      local place = ending_at(text, after - 1, resolve)
      while place and places[1] and places[#places].first >= place.first do
        table.remove(places) -- it was a part of this path
      end
      places[#places + 1] = place
    end
    return with_links_joined(text, places)
  end
end

return M

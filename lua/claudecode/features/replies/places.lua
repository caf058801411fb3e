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
      if (vim.uv.fs_stat(path) or {}).type == "file" then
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

---A Markdown link is one place, from its `[` to its `)`. Its label may give the line.
---@param text string
---@param places claudecode.Place[]
---@return claudecode.Place[]
local function with_links_joined(text, places)
  local links = text:gmatch("()%b[]()%b()()") --[[@as fun(): integer, integer, integer]]
  for first, middle, after in links do
    local target = vim.iter(places):find(function(place)
      return place.first > middle and place.first < after
    end)
    if target then
      target.line = target.line or tonumber(text:sub(first, middle):match(":(%d+)") or "")
      places = vim.tbl_filter(function(place)
        return place.first < first or place.first > middle
      end, places)
      target.first, target.last = first, after - 1
    end
  end
  return places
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

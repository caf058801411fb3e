local manifest = assert(io.open(require("claudecode.util.paths").root .. "/package.json"))
local text = vim.json.decode(manifest:read("*a")).version
manifest:close()
local major, minor, patch, prerelease = text:match("^(%d+)%.(%d+)%.(%d+)%-?(.*)$")

---@class claudecode.Version
local M = {
  major = tonumber(major),
  minor = tonumber(minor),
  patch = tonumber(patch),
  prerelease = prerelease ~= "" and prerelease or nil,
}

---@return string
function M.string(_)
  return text
end

return M

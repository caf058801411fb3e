---@meta

---What the hunk commands do. Proposals have one set of these, and changes another.
---@class claudecode.HunkActions
---@field go fun(direction: 1|-1)
---@field accept fun(first: integer, last: integer)
---@field reject fun(first: integer, last: integer, reason?: string, force?: boolean)
---@field preview fun(row: integer)

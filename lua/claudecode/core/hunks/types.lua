---@meta

---@alias claudecode.Word integer[] `{ line, first byte, end byte }`, 0-based, from the start of its side of the hunk.

---One run of changed lines, in a proposal or a change.
---@class claudecode.Hunk
---@field start integer The 0-based line of the buffer where its new lines start.
---@field count integer
---@field old? string[] The old lines, or as many as are needed to draw it.
---@field old_count? integer How many there are in all.
---@field words? claudecode.Word[] The changed words. Without them, the renderer compares the two sides.
---@field old_words? claudecode.Word[]

---What the hunk commands do. Proposals have one set of these, and changes another.
---@class claudecode.HunkActions
---@field go fun(direction: 1|-1, count: integer)
---@field accept fun(first: integer, last: integer)
---@field reject fun(first: integer, last: integer, reason?: string, force?: boolean)
---@field preview fun(first: integer, last: integer)

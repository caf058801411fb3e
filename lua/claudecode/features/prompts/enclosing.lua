---Finds the function around a position, with tree-sitter.
local M = {}

-- Grammars share no query for this, but they do share the words in their nodes' names.
local SUBJECTS = { "function", "func", "method", "constructor", "lambda", "closure", "subroutine" }
local FORMS = { "definition", "declaration", "item", "expression", "literal", "statement" }

---@param node TSNode
---@return boolean
local function is_function(node)
  local words = vim.split(node:type(), "_")
  local has_subject = vim.iter(words):any(function(word)
    return vim.list_contains(SUBJECTS, word)
  end)
  local last = words[#words]
  return has_subject
    and not vim.list_contains(words, "call")
    and (vim.list_contains(FORMS, last) or vim.list_contains(SUBJECTS, last))
end

---The innermost function. A callback that is passed as an argument counts only if no other function is around it.
---@param node TSNode?
---@return TSNode?
local function around(node)
  local callback
  while node do
    local parent = node:parent()
    if is_function(node) and not (parent and parent:type():find("argument")) then
      return node
    end
    callback, node = callback or is_function(node) and node or nil, parent
  end
  return callback
end

---@param origin claudecode.Origin
---@return claudecode.Excerpt? span
---@return string? reason Why there is none.
function M.find(origin)
  -- Before 0.12, a missing parser is an error.
  local ok, parser = pcall(vim.treesitter.get_parser, origin.buf)
  if not ok or not parser then
    return nil, "Neovim has no tree-sitter parser for this buffer"
  end
  local row = origin.line - 1
  local line = vim.api.nvim_buf_get_lines(origin.buf, row, row + 1, false)[1] or ""
  parser:parse({ row, row + 1 })
  local function at(column)
    local range = { row, column, row, column }
    return around(parser:named_node_for_range(range, { ignore_injections = false }))
      or around(parser:named_node_for_range(range))
  end
  -- On a function's first line the cursor may be outside it: in the indent, or on the name that it is assigned to.
  local node, ending = at(math.max(math.min(origin.column, #line - 1), #line:match("^%s*"))), at(math.max(#line - 1, 0))
  node = ending and ending:start() == row and ending or node
  if not node then
    return nil, "the cursor is not in a function"
  end
  local first, _, last, last_column = node:range()
  return { first = first + 1, last = last_column == 0 and last or last + 1 }
end

return M

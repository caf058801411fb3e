---Keeps Claude's terminals out of `:mksession` files. Neovim would restore one by running its bare program: a Claude
---without the bridge, which looks like any other and is not recorded.
local api = vim.api
local M = {}

---These lines go into the file, and work without the plugin. The window is closed last, once the layout is made.
local PLACEHOLDER = "enew | setlocal bufhidden=wipe nobuflisted | let w:claudecode_left_out = 1"
local CLOSE_PLACEHOLDERS = "call map(filter(getwininfo(), 'has_key(v:val.variables, \"claudecode_left_out\")'), "
  .. "'win_execute(v:val.winid, \"unlet w:claudecode_left_out | silent! close\")')"

---The pids of our terminals' jobs. A terminal's name is `term://{folder}//{pid}:{program}`.
---@type table<string, true>
local pids = {}

---@param line string
---@return boolean
local function names_ours(line)
  return pids[line:match("term://.-//(%d+):") or ""] == true
end

local function clean()
  if vim.fn.filewritable(vim.v.this_session) ~= 1 then
    return
  end
  local in_our_window, has_placeholders = false, false
  require("claudecode.util.mksession").rewrite(function(line)
    if line == "wincmd w" or line:find("^tabnext") then
      in_our_window = false
    elseif names_ours(line) then
      local is_window = line:find("^if bufexists") or line:find("^edit ")
      in_our_window, has_placeholders = in_our_window or is_window ~= nil, has_placeholders or is_window ~= nil
      return is_window and PLACEHOLDER or nil
    elseif in_our_window and line:find("^setlocal ") then
      return nil
    elseif has_placeholders and line:find("^let &g:so = ") then
      return line .. " | " .. CLOSE_PLACEHOLDERS
    end
    return line
  end)
end

---@param buf integer A terminal that runs Claude.
function M.leave_out(buf)
  local pid = api.nvim_buf_get_name(buf):match("^term://.-//(%d+):")
  if not pid then
    return
  end
  pids[pid] = true
  local group = api.nvim_create_augroup("claudecode.mksession", {})
  api.nvim_create_autocmd("SessionWritePost", { group = group, callback = clean })
  -- Session plugins save from an autocommand at exit, where SessionWritePost does not fire. So we come after them all.
  api.nvim_create_autocmd("VimLeavePre", {
    group = group,
    callback = function()
      api.nvim_create_autocmd("VimLeave", { group = group, callback = clean })
    end,
  })
end

---Ends a Claude that a file has restored all the same: one from an older version, or written with `:noautocmd`.
---@param buf integer
function M.end_restored(buf)
  vim.fn.jobstop(vim.bo[buf].channel)
  vim.schedule(function()
    for _, other in ipairs(api.nvim_list_bufs()) do
      -- The file leaves such names behind too, and editing one would start a Claude.
      local is_dormant = not api.nvim_buf_is_loaded(other) and api.nvim_buf_get_name(other):find("^term://.*/claude$")
      if other == buf or is_dormant then
        require("claudecode.core.terminals.window").hide(other, true)
        api.nvim_buf_delete(other, { force = true })
      end
    end
    require("claudecode.util.messages").info("Claude was not restored. :ClaudeCode --continue takes it up again.")
  end)
end

return M

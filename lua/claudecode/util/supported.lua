local told = false

---Whether this Neovim is new enough. If not, it says so once. Uses nothing that an old Neovim lacks.
---@return boolean
return function()
  if vim.fn.has("nvim-0.10") == 1 then
    return true
  end
  if not told then
    told = true
    vim.notify("claudecode-nvim needs Neovim 0.10 or later. Upgrade Neovim to use it.", vim.log.levels.ERROR)
  end
  return false
end

---For a Claude that the user starts elsewhere: nothing is ever launched.
local function nothing() end

---@type claudecode.Provider
return {
  setup = nothing,
  open = nothing,
  close = nothing,
  simple_toggle = nothing,
  focus_toggle = nothing,
  get_active_bufnr = nothing,
  is_available = function()
    return true
  end,
}

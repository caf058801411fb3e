---Claude in one of Neovim's own terminal windows.
local registry = require("claudecode.terminal.registry")

---@param buf integer
---@return integer?
local function window_of(buf)
  local win = vim.fn.bufwinid(buf)
  return win ~= -1 and win or nil
end

---@param buf integer
---@param config table
---@return integer
local function open_window(buf, config)
  local width = math.floor(vim.o.columns * config.split_width_percentage)
  local win = vim.api.nvim_open_win(buf, false, { split = config.split_side, win = -1, width = width })
  for name, value in pairs({ winfixwidth = true, number = false, relativenumber = false, signcolumn = "no" }) do
    vim.wo[win][0][name] = value
  end
  return win
end

---@param spec claudecode.Spawn
---@return claudecode.Terminal
local function spawn(spec)
  local buf = vim.api.nvim_create_buf(false, true)
  local terminal = { id = spec.id, cwd = spec.cwd, buf = buf }

  function terminal.show(config, focus)
    local win = window_of(buf) or open_window(buf, config)
    if focus then
      vim.api.nvim_set_current_win(win)
      if config.auto_insert then
        vim.cmd.startinsert()
      end
    end
  end

  function terminal.hide()
    local win = window_of(buf)
    if win and vim.fn.winnr("$") == 1 then
      vim.cmd.enew()
    elseif win then
      vim.api.nvim_win_hide(win)
    end
  end

  function terminal.is_visible()
    return window_of(buf) ~= nil
  end

  function terminal.is_focused()
    return vim.api.nvim_get_current_buf() == buf
  end

  local job = vim.api.nvim_win_call(open_window(buf, spec.config), function()
    local options = { env = spec.env, cwd = spec.cwd }
    function options.on_exit(_, code)
      registry.remove(spec.id)
      if code == 0 and spec.config.auto_close and vim.api.nvim_buf_is_valid(buf) then
        vim.api.nvim_buf_delete(buf, { force = true })
      end
    end
    if vim.fn.has("nvim-0.11") == 1 then
      return vim.fn.jobstart(spec.argv, vim.tbl_extend("force", options, { term = true }))
    end
    return vim.fn.termopen(spec.argv, options) ---@diagnostic disable-line: deprecated
  end)
  terminal.pid = vim.fn.jobpid(job)
  vim.bo[buf].bufhidden, vim.bo[buf].buflisted = "hide", false

  function terminal.send(text)
    vim.fn.chansend(job, text)
  end

  function terminal.kill()
    vim.fn.jobstop(job)
  end

  vim.api.nvim_create_autocmd("WinEnter", {
    buffer = buf,
    callback = function()
      registry.focus(spec.id)
    end,
  })
  terminal.show(spec.config, spec.focus)
  return terminal
end

return require("claudecode.terminal.managed").provider(spawn, function()
  return true
end)

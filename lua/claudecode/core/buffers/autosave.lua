---Tells a write that the user asked for from one made by an autosave plugin.
local autocommands = require("claudecode.util.autocommands")

local M = {}

---One listener serves all buffers, since Neovim never frees a namespace.
local NAMESPACE = vim.api.nvim_create_namespace("claudecode.autosave.keys")
---By buffer.
---@type table<integer, fun(key: string)>
local key_handlers = {}

---Whether a key can start a Lua function: it may end a command line, or is one of Neovim's own, as `<Cmd>` and the
---key of a Lua mapping are. Others may come between an autosave's scheduling and its write.
---@param key string
---@return boolean
local function can_run_code(key)
  return key == "\r" or vim.fn.mode() == "c" or vim.startswith(key, "\128\253")
end

---The Lua frame that everything now running began in, and whether a `vim.wait()` lies between it and here.
---@return debuginfo, boolean
local function origin()
  local bottom, in_wait = debug.getinfo(1, "Sf"), false
  for level = 2, math.huge do
    local frame = debug.getinfo(level, "Sf")
    if not frame then
      break
    end
    bottom, in_wait = frame, in_wait or frame.func == vim.wait
  end
  return bottom, in_wait
end

---Watches keys until the buffer is wiped. `on_idle` also runs at each key and whenever Neovim rests.
---The function that it gives is for the BufWriteCmd `handler` itself to call.
---@param buf integer
---@param group integer For its autocommands.
---@param on_idle fun()
---@return fun(handler: function): boolean is_automatic
function M.watch(buf, group, on_idle)
  local in_flight = false
  ---A mapping that waits, as for a formatter, lets callbacks run before it has ended.
  ---@type function?
  local waiting_mapping
  local function landed()
    local bottom, in_wait = origin()
    waiting_mapping = in_wait and (in_flight and bottom.func or waiting_mapping) or nil
    in_flight = false
  end
  ---@param key string
  local function on_key(key)
    on_idle()
    if not in_flight and can_run_code(key) then
      in_flight = true
      vim.schedule(landed) -- ahead of any callback that this key schedules
    end
  end
  if not next(key_handlers) then
    vim.on_key(function(key)
      for _, handler in pairs(key_handlers) do
        handler(key)
      end
    end, NAMESPACE)
  end
  key_handlers[buf] = on_key
  vim.api.nvim_create_autocmd("BufWipeout", {
    buffer = buf,
    callback = function()
      key_handlers[buf] = nil
      if not next(key_handlers) then
        vim.on_key(nil, NAMESPACE)
      end
    end,
  })
  vim.api.nvim_create_autocmd("SafeState", {
    group = group,
    callback = function()
      in_flight, waiting_mapping = false, nil
      on_idle()
    end,
  })

  return function(handler)
    local bottom, in_wait = origin()
    if in_wait or autocommands.depth() > 1 or vim.fn.state("c") ~= "" then -- the last is timer_start()
      return true
    end
    -- A Lua function at the bottom of the stack is a mapping's or command's if a key started it, else a callback.
    return bottom.func ~= handler and bottom.func ~= waiting_mapping and bottom.what ~= "main" and not in_flight
  end
end

return M

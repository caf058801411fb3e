---The channel to the running binary. Lua only ever notifies, so Neovim never waits for it.
local M = {}

---@type integer?
local channel
local listeners = { up = {}, down = {} }

---`up` comes at each start of a binary: the time to hand over what Lua has kept. `down` tells whether it crashed.
---@param event "up"|"down"
---@param listener fun(crashed: boolean)
function M.on(event, listener)
  table.insert(listeners[event], listener)
end

---@return boolean
function M.is_open()
  return channel ~= nil
end

---@param name string A notice in src/editor/contract/.
---@param payload any
---@return boolean sent
function M.notify(name, payload)
  -- The channel may have closed before its job's exit is reported.
  return channel ~= nil and (pcall(vim.rpcnotify, channel, name, payload))
end

---@param job integer
---@param hello table
function M.open(job, hello)
  channel = job
  M.notify("hello", hello)
  for _, listener in ipairs(listeners.up) do
    listener(false)
  end
end

---@param crashed boolean
function M.close(crashed)
  channel = nil
  for _, listener in ipairs(listeners.down) do
    listener(crashed)
  end
end

return M

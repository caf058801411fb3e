---Keeps the binary's copy of a proposal, and so the hunks, in step with what the user types.
local link = require("claudecode.link")
local registry = require("claudecode.review.registry")
local wire = require("claudecode.wire")

local M = {}

local DEBOUNCE_MS = 40

---The lines changed since the binary last heard: `Amendment` in src/editor/contract/review.ts.
---@param review claudecode.Review
---@return table?
function M.take_amendment(review)
  local dirty = review.dirty
  review.dirty = nil
  if not dirty then
    return nil
  end
  local count = vim.api.nvim_buf_line_count(review.buf)
  local lines = vim.api.nvim_buf_get_lines(review.buf, dirty.head, count - dirty.tail, true)
  return { head = dirty.head, tail = dirty.tail, text = wire.pack(wire.join(lines)) }
end

---@param review claudecode.Review
local function send(review)
  if review.dirty and not review.settled and vim.api.nvim_buf_is_loaded(review.buf) then
    link.notify("review_edited", { id = review.id, tick = review.tick, amendment = M.take_amendment(review) })
  end
end

---@param review claudecode.Review
function M.track(review)
  local timer = assert(vim.uv.new_timer())
  registry.defer(review, function()
    timer:close()
  end)
  ---@param head integer
  ---@param tail integer
  local function touch(head, tail)
    local dirty = review.dirty or { head = head, tail = tail }
    review.dirty = { head = math.min(dirty.head, head), tail = math.min(dirty.tail, tail) }
    review.tick = review.tick + 1
    timer:start(
      DEBOUNCE_MS,
      0,
      vim.schedule_wrap(function()
        send(review)
      end)
    )
  end
  local function attach()
    local count = vim.api.nvim_buf_line_count(review.buf)
    vim.api.nvim_buf_attach(review.buf, false, {
      on_lines = function(_, _, _, first, last, new_last)
        if review.settled then
          return true
        end
        -- An emptied buffer keeps one line that these events do not count; at that size, all is sent.
        local expected = count - last + new_last
        local tail = math.max(count - last, 0)
        count = vim.api.nvim_buf_line_count(review.buf)
        if expected == count and count > 1 then
          touch(first, tail)
        else
          touch(0, 0)
        end
      end,
    })
  end
  attach()
  -- `:edit!` goes back to the proposal as it came.
  registry.on(review, "BufReadCmd", review.buf, function()
    require("claudecode.review.scratch").fill(review.buf, review.text)
    require("claudecode.review.scratch").copy_filetype(review.buf, review.path)
    touch(0, 0)
    attach()
    vim.schedule(function()
      if not review.settled then
        vim.bo[review.buf].modified = true
      end
    end)
  end)
end

---@param review claudecode.Review
local function run_waiting(review)
  while review.waiting[1] and review.hunks_tick == review.tick and not review.settled do
    table.remove(review.waiting, 1)()
  end
  if review.waiting[1] then
    send(review)
  end
end

---Runs `action` once the hunks describe the buffer as it is: at once, unless the user has just typed.
---@param review claudecode.Review
---@param action fun()
function M.with_hunks(review, action)
  table.insert(review.waiting, action)
  run_waiting(review)
end

---@param review claudecode.Review
---@param tick integer
---@param hunks claudecode.Hunk[]
function M.receive(review, tick, hunks)
  if tick == review.tick then
    review.hunks, review.hunks_tick = hunks, tick
    if review.redraw then
      review.redraw()
    end
  end
  run_waiting(review)
end

return M

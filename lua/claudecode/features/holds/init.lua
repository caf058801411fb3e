---`:ClaudeCodeHolds`: lists the files that sessions hold, and releases one.
local link = require("claudecode.link")
local say = require("claudecode.say")

local M = { calls = {}, commands = {} }

function M.commands.list()
  local options = require("claudecode.config").get()
  if not options.hooks or not options.holds then
    say.warn(options.hooks and "Holds are off here: holds = false." or "Holds need the bridge, and hooks = false.")
  elseif not link.notify("holds_list", true) then
    say.error("The Claude Code server is not running. Run :ClaudeCodeStart.")
  end
end

---@param params { holds: { key: string, text: string }[] }
function M.calls.pick(params)
  if #params.holds == 0 then
    return say.info("No file is held.")
  end
  local function text_of(hold)
    return hold.text
  end
  vim.ui.select(params.holds, { prompt = "Release a hold", format_item = text_of }, function(hold)
    if hold and link.notify("holds_release", { key = hold.key }) then
      say.info("Released.")
    end
  end)
end

return M

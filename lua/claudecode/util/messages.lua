---Messages to the user. With more arguments, the text is a format: `messages.warn("%s is gone.", name)`.
---One that comes unasked never stops the user at a hit-enter prompt, so put what matters first.
local M = {}

local HIGHLIGHTS = { [vim.log.levels.WARN] = "WarningMsg", [vim.log.levels.ERROR] = "ErrorMsg" }
local RETRY_MS = 100
local READING_MS = 4000

---Whether one of our commands is running. Its answer may take as many lines as it needs.
local is_asked = false
---@type { text: string, level: integer, is_recorded?: boolean }[]
local waiting = {}
---Runs while 'showmode' is off for a message's sake.
---@type uv.uv_timer_t?
local mode_timer
---Whether the last message that we put in the message area is one that only informs.
local shows_info = false

---Whether `vim.notify` is Neovim's own, and writes below the status line.
---@return boolean
local function uses_message_area()
  local defined = debug.getinfo(vim.notify, "S")
  local source, uis = defined and defined.source or "", vim.api.nvim_list_uis()
  return (source:find("vim/_editor") or source:find("vim/_core/editor")) ~= nil
    and #uis > 0
    and not vim.iter(uis):any(function(ui)
      return ui.ext_messages
    end)
end

---@param text string
---@return string
local function shortened(text)
  local room = vim.v.echospace
  local line = vim.fn.strtrans((text:gsub("%s*[%c]%s*", " ")))
  if vim.fn.strwidth(line) <= room then
    return line
  end
  line = vim.fn.strcharpart(line, 0, room)
  while line ~= "" and vim.fn.strwidth(line .. "…") > room do
    line = vim.fn.strcharpart(line, 0, vim.fn.strchars(line) - 1)
  end
  return line .. "…"
end

---A key that is typed ahead passes a hit-enter prompt without being used up, so we take it back afterwards.
---@param text string
---@param level integer
---@param is_recorded boolean
local function echo(text, level, is_recorded)
  local more = vim.o.more
  vim.o.more = false
  vim.api.nvim_feedkeys(vim.keycode("<C-Bslash>"), "in", false)
  pcall(vim.api.nvim_echo, { { text, HIGHLIGHTS[level] } }, is_recorded, {})
  vim.fn.getchar(0)
  vim.o.more = more
end

---"-- INSERT --" and its like would take a message's place at once.
local function hide_mode_for_a_while()
  if mode_timer then
    mode_timer:again()
  elseif vim.o.showmode and vim.o.cmdheight > 0 and not vim.api.nvim_get_mode().mode:find("^n") then
    local timer = assert(vim.uv.new_timer())
    mode_timer, vim.o.showmode = timer, false
    timer:start(READING_MS, READING_MS, function()
      timer:close()
      mode_timer = nil
      vim.schedule(function()
        vim.o.showmode = true
      end)
    end)
  end
end

---@type fun(text: string, level: integer)
local repeat_if_covered

---Puts the waiting messages in `:messages`, and shows the start of the gravest.
local function show_waiting()
  -- On the command line and at a prompt, any message scrolls the screen. So would a command's answer after it.
  if is_asked or vim.api.nvim_get_mode().mode:find("^[cr]") then
    vim.defer_fn(show_waiting, RETRY_MS)
    return
  end
  local batch, shown = waiting, waiting[1]
  waiting = {}
  for _, message in ipairs(batch) do
    if not message.is_recorded then
      echo(message.text, message.level, true) -- Neovim records only what it has shown
    end
    shown = message.level >= shown.level and message or shown
  end
  hide_mode_for_a_while()
  vim.cmd.redraw()
  echo(shortened(shown.text), shown.level, false)
  shows_info = shown.level == vim.log.levels.INFO
  if vim.api.nvim_get_mode().mode:find("^n") then
    repeat_if_covered(shown.text, shown.level)
  end
end

---@param message { text: string, level: integer, is_recorded?: boolean }
local function show_soon(message)
  table.insert(waiting, message)
  if #waiting == 1 then
    vim.schedule(show_waiting)
  end
end

---A `:startinsert` takes effect only after the running command or callback. The mode's name then replaces the message.
---SafeState comes first unless one is due.
function repeat_if_covered(text, level)
  local group = vim.api.nvim_create_augroup("claudecode.messages", {})
  vim.api.nvim_create_autocmd({ "InsertEnter", "TermEnter", "SafeState" }, {
    group = group,
    callback = function(event)
      vim.api.nvim_del_augroup_by_id(group)
      if event.event ~= "SafeState" and vim.o.cmdheight > 0 then
        show_soon({ text = text, level = level, is_recorded = true })
      end
    end,
  })
end

---@param level integer
---@return fun(text: string, ...: any)
local function at(level)
  return function(text, ...)
    text = select("#", ...) > 0 and text:format(...) or text
    if uses_message_area() then
      if not is_asked then
        return show_soon({ text = text, level = level })
      end
      repeat_if_covered(text, level)
      shows_info = level == vim.log.levels.INFO
    end
    vim.notify(require("claudecode.util.notifier").fitted(text), level, { title = "Claude Code" })
  end
end

M.info = at(vim.log.levels.INFO)
M.warn = at(vim.log.levels.WARN)
M.error = at(vim.log.levels.ERROR)

---For a key that says nothing when it succeeds: the last message would be taken for its answer. A warning stays, since
---the key may have been typed before it was read.
function M.clear_info()
  if shows_info then
    shows_info = false
    vim.api.nvim_echo({}, false, {})
  end
end

---Advice that gives way to any news. As part of a command's answer, it would make Neovim pause for 3 s before it enters
---Terminal mode, with the terminal blank.
---@param text string
function M.tip(text)
  if not uses_message_area() then
    return M.info(text)
  end
  show_soon({ text = text, level = vim.log.levels.TRACE })
end

---Prints for the user to read once Neovim has gone: on the terminal's main screen, as the alternate one is discarded.
---@param text string
function M.at_exit(text)
  local is_on_screen = vim.uv.guess_handle(2) == "tty"
    and vim.iter(vim.api.nvim_list_uis()):any(function(ui)
      return ui.stdout_tty
    end)
  if is_on_screen then
    local plain = text:gsub("[%z\1-\8\11-\31]", function(control)
      return "^" .. string.char(control:byte() + 64)
    end)
    text = ("\27[?1049l%s\r\n\27[?1049h"):format((plain:gsub("\n", "\r\n")))
  end
  -- selene: allow(incorrect_standard_library_use)
  io.stderr:write(is_on_screen and text or text .. "\n")
end

---@param as_asked boolean
---@return fun(work: fun())
local function runner(as_asked)
  return function(work)
    local was_asked = is_asked
    is_asked = as_asked
    local ok, problem = pcall(work)
    is_asked = was_asked
    if not ok then
      error(problem, 0)
    end
  end
end

---Runs a command of the user's. What it says before it returns is shown whole.
M.answering = runner(true)
---Runs what the user has not asked for, though it may come while a command of theirs waits.
M.unasked = runner(false)

---The first few names, and a count of the rest: "a, b and 3 more".
---@param names string[]
---@param most integer
---@return string
function M.name_some(names, most)
  return table.concat(names, ", ", 1, math.min(#names, most))
    .. (#names > most and (" and %d more"):format(#names - most) or "")
end

return M

---Every option, declared once.

---@class claudecode.Option
---@field key string Dotted where it is nested.
---@field type string In LuaCATS notation.
---@field default any
---@field doc string

---@param key string
---@param type string
---@param default any
---@param doc string
---@return claudecode.Option
local function option(key, type, default, doc)
  return { key = key, type = type, default = default, doc = doc }
end

return {
  option("port_range.min", "integer", 10000, "The lowest port to listen on."),
  option("port_range.max", "integer", 65535, "The highest port to listen on."),
  option("auto_start", "boolean", true, "Start the server in setup()."),
  option("terminal_cmd", "string", "claude", "The CLI's command, split like a shell line and run without a shell."),
  option("env", "table<string, string>", {}, "More environment variables for the CLI."),
  option("log_level", '"trace"|"debug"|"info"|"warn"|"error"', "info", "How much goes to the log."),
  option("track_selection", "boolean", true, "Tell Claude the current file and selection."),
  option("visual_demotion_delay_ms", "number", 50, "How long after Visual mode a selection becomes a cursor."),
  option(
    "exclude",
    "string[]",
    { ".env", ".env.*", "*.pem", "*.key", "*.p12", "*.pfx", "*.ppk", "id_rsa", "id_dsa", "id_ecdsa*", "id_ed25519*" },
    "Globs of files whose text is never sent."
  ),
  option("focus_after_send", "boolean", false, "Move to Claude's terminal after a mention."),
  option("mention_target", '"active"|"all"', "active", "Which sessions get a mention."),
  option("connection_wait_delay", "number", 600, "Milliseconds after which a Claude that answers no ping is ready."),
  option("connection_timeout", "number", 10000, "Milliseconds for which a mention waits for a Claude."),
  option("diff_opts.layout", '"vertical"|"horizontal"|"unified"', "vertical", "How a review is shown."),
  option("diff_opts.open_in_new_tab", "boolean", false, "Give each review its own tab."),
  option("diff_opts.keep_terminal_focus", "boolean", false, "Stay in Claude's terminal when a review opens."),
  option("diff_opts.hide_terminal_in_new_tab", "boolean", false, "Leave the terminal out of a review's tab."),
  option("diff_opts.auto_resize_terminal", "boolean", true, "Set the terminal's width while a review is open."),
  option("terminal.provider", '"auto"|"native"|"none"', "auto", "What runs the CLI."),
  option("terminal.split_side", '"left"|"right"', "right", "Where the terminal opens."),
  option("terminal.split_width_percentage", "number", 0.30, "The terminal's share of the width."),
  option("terminal.diff_split_width_percentage", "number", nil, "Its share while a review is open."),
  option("terminal.auto_close", "boolean", true, "Close the terminal when Claude exits without an error."),
  option("terminal.auto_insert", "boolean", true, "Enter Terminal mode when the terminal gets the focus."),
}

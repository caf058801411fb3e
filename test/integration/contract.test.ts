// Configs rely on every name here. Names may be added, and are never taken away.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { join } from "node:path";
import { Client, Editor, PLUGIN, Sandbox, TAB, until } from "../support";

const words = (text: string) => text.trim().split(/\s+/);

const COMMANDS: Record<string, string> = {
  "": "* ",
  New: "* ",
  Holds: "0 ",
  Changes: "* ",
  Keep: "* ",
  Revert: "* bang",
  Conflict: "0 ",
  Sessions: "0 ",
  Install: "0 ",
  Focus: "* ",
  Open: "* ",
  Close: "0 ",
  SelectModel: "* ",
  Send: "0 range",
  SendText: "+ bang",
  Add: "+ ",
  TreeAdd: "0 range",
  DiffAccept: "0 ",
  DiffDeny: "* ",
  DiffRecover: "0 ",
  CloseAllDiffs: "0 ",
  Start: "0 ",
  Stop: "0 ",
  Status: "0 ",
  Log: "0 ",
  HunkNext: "0 ",
  HunkPrev: "0 ",
  HunkAccept: "0 range",
  HunkReject: "* range",
  HunkPreview: "0 ",
};

const PLUGS = [
  "",
  ...words(
    "Focus Open Close SelectModel Send TreeAdd DiffAccept DiffDeny HunkNext HunkPrev HunkAccept HunkReject HunkPreview",
  ),
];

const PROVIDER = "setup open close simple_toggle focus_toggle get_active_bufnr is_available";
const FUNCTIONS = {
  claudecode:
    "setup start stop send_at_mention is_claude_connected open_with_model get_version serverstart sessions statusline register_tool",
  "claudecode.terminal": `open toggle simple_toggle focus_toggle ensure_visible toggle_open_no_focus close
    get_active_terminal_bufnr send_to_terminal`,
  "claudecode.terminal.native": PROVIDER,
  "claudecode.diff": "accept_current_diff deny_current_diff close_all_diffs",
  "claudecode.cwd": "git_root",
};

const DEFAULTS = {
  port_range: { min: 10000, max: 65535 },
  auto_start: true,
  track_selection: true,
  terminal_cmd: "claude",
  env: [],
  log_level: "info",
  focus_after_send: false,
  mention_target: "active",
  hooks: true,
  holds: "deny",
  holds_idle_minutes: 30,
  review: "after",
  diagnostics_wait: 1500,
  visual_demotion_delay_ms: 50,
  connection_wait_delay: 600,
  connection_timeout: 10000,
  exclude: expect.arrayContaining([".env", ".env.*", "*.pem", "id_rsa"]),
  models: words("opus opus[1m] sonnet sonnet[1m] haiku default").map((value) => ({ name: expect.any(String), value })),
  diff_opts: {
    layout: "vertical",
    open_in_new_tab: false,
    keep_terminal_focus: false,
    hide_terminal_in_new_tab: false,
    on_new_file_reject: "keep_empty",
    auto_resize_terminal: true,
  },
  terminal: {
    provider: "auto",
    split_side: "right",
    split_width_percentage: 0.3,
    auto_close: true,
    auto_insert: true,
    show_native_term_exit_tip: true,
    snacks_win_opts: [],
    fix_streamed_paste: "auto",
  },
};

const UNSET_OPTIONS = `{
  queue_timeout = 5000, disable_broadcast_debouncing = true, cwd = "/", git_repo_cwd = true, cwd_provider = print,
  diff_opts = { vertical_split = true, open_in_current_tab = true, auto_close_on_accept = true, show_diff_stats = true,
    on_new_file_reject = "close_window" },
  terminal = { provider = "none", diff_split_width_percentage = 0.2, cwd = "/", git_repo_cwd = true, cwd_provider = print,
    provider_opts = { external_terminal_cmd = "xterm -e %s" } },
}`;

const TOOLS = words(`openFile openDiff close_tab closeAllDiffTabs getCurrentSelection getLatestSelection getOpenEditors
  getWorkspaceFolders getDiagnostics checkDocumentDirty saveDocument`);

const box = new Sandbox();
let editor: Editor;
let client: Client;
beforeAll(async () => {
  editor = await Editor.bare(box);
  await editor.lua(`_G.keymaps = vim.api.nvim_get_keymap("") require("claudecode").setup()`);
  client = await Client.connect(box, await until("the lock file", () => box.locks()[0]));
});
afterAll(() => box[Symbol.asyncDispose]());

test("commands, with what they take", async () => {
  const found =
    await editor.lua(`return vim.tbl_map(function(c) return c.nargs .. " " .. (c.range and "range" or c.bang and "bang" or "") end,
    vim.api.nvim_get_commands({}))`);
  for (const [name, takes] of Object.entries(COMMANDS))
    expect([name, found[`ClaudeCode${name}`]]).toEqual([name, takes]);
});

test("<Plug> mappings, and no other key", async () => {
  const keys = await editor.lua<string[]>(`return vim.iter(vim.api.nvim_get_keymap("n"))
    :filter(function(map) return (map.rhs or ""):find("ClaudeCode") end):map(function(map) return map.lhs end):totable()`);
  expect(keys).toEqual(expect.arrayContaining(PLUGS.map((name) => `<Plug>(ClaudeCode${name})`)));
  expect(keys.filter((key) => !key.startsWith("<Plug>"))).toEqual([]);
});

test.each(Object.entries(FUNCTIONS))("functions of %s", async (module, names) => {
  const missing = `local module, names = ...; return vim.tbl_filter(function(n) return type(require(module)[n]) ~= "function" end, names)`;
  expect(await editor.lua(missing, module, words(names))).toEqual([]);
});

test("fields", async () => {
  const [lock] = box.locks();
  const { version } = await Bun.file(join(PLUGIN, "package.json")).json();
  const found = await editor.lua(`local cc = require("claudecode")
    return { cc.state.port, cc.state.auth_token, cc.version:string(), cc.get_version().version, require("claudecode.lockfile").lock_dir }`);
  expect(found).toEqual([lock!.port, lock!.authToken, version, version, box.lockDir]);
});

test("options, with their defaults", async () => {
  expect(await editor.lua(`return require("claudecode").state.config`)).toMatchObject(DEFAULTS);
  await editor.lua(`require("claudecode").setup(${UNSET_OPTIONS})`);
  expect(await editor.complaints()).toEqual([]);
});

test("IDE tools", async () => {
  const { result } = await client.request("tools/list");
  expect(result.tools.map(({ name }: { name: string }) => name)).toEqual(expect.arrayContaining(TOOLS));
});

test("events, and the proposal's buffer", async () => {
  await editor.lua(`_G.events = {}
    require("claudecode").setup({ terminal = { provider = "none" } })
    vim.api.nvim_create_autocmd("User", { pattern = "ClaudeCode*", callback = function(e) _G.events[e.match] = e.data end })`);
  const path = box.write("a.lua", "return 1\n");
  await editor.lua(`require("claudecode").send_at_mention(..., 0, 0, "why")`, path);
  void client.openDiff(path, "return 2\n");
  await editor.enterProposal();
  const [buffer, win] =
    await editor.lua(`return { { vim.fn.bufname(), vim.bo.buftype, vim.bo.buflisted, vim.bo.filetype,
    vim.b.claudecode_diff_tab_name, vim.b.claudecode_diff_new_win, vim.b.claudecode_diff_target_win }, vim.fn.win_getid() }`);
  expect(buffer).toEqual([`${TAB} (proposed)`, "acwrite", false, "lua", TAB, win, expect.any(Number)]);
  for (const group of words("Add Delete AddSign DeleteSign")) {
    expect(await editor.lua("return vim.fn.hlexists(...)", `ClaudeCodeInlineDiff${group}`)).toBe(1);
  }
  await editor.command("ClaudeCodeDiffDeny");
  await until("the review to close", () => editor.lua("return _G.events.ClaudeCodeDiffClosed"));
  expect(await editor.lua("return _G.events")).toMatchObject({
    ClaudeCodeSendComplete: { file_path: "a.lua", start_line: 0, end_line: 0, context: "why" },
    ClaudeCodeDiffOpened: {
      tab_name: TAB,
      file_path: path,
      new_file_path: path,
      is_new_file: false,
      diff_window: win,
      target_window: buffer[6],
    },
    ClaudeCodeDiffClosed: { tab_name: TAB, file_path: path, reason: expect.any(String) },
  });
});

test("every call that the binary names lands in Lua", async () => {
  const folder = join(PLUGIN, "src/transport/nvim/contract");
  const modules = await Promise.all(
    [...new Bun.Glob("*.ts").scanSync(folder)].map((name) => import(join(folder, name))),
  );
  const calls = modules.flatMap((module) => Object.values<any>(module)).filter((value) => value?.result);
  expect(calls.length).toBeGreaterThan(15);
  const missing = `return vim.tbl_filter(function(name) return not require("claudecode.app.calls").find(name) end, ...)`;
  expect(
    await editor.lua(
      missing,
      calls.map(({ name }) => name),
    ),
  ).toEqual([]);
});

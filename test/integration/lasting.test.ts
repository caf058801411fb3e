import { describe, expect, test } from "bun:test";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { Editor, freeRange, HookedSession, isFree, isRunning, PLUGIN, type Sandbox, Tmux, until } from "../support";
import { lastingClaudes, lastingSandbox, pick, quit, says, sessionsOf } from "../support/lasting";
import { StandIn } from "../support/stand-in";
import { lastingFolders } from "../support/viewer";

const SNACKS = process.env.SNACKS_DIR;
const SET_UP = "lua vim.opt.rtp:prepend(vim.env.PLUGIN); require('claudecode').setup(vim.json.decode(vim.env.OPTIONS))";
const REGISTRY = `require("claudecode.core.terminals.registry")`;
const SCREEN = `local buf = require("claudecode.terminal").get_active_terminal_bufnr()
  return buf and vim.fn.bufwinid(buf) > 0 and table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, false)) or ""`;

const optionsOf = (program: StandIn, terminal: object = {}) => ({
  terminal_cmd: program.path,
  terminal: { provider: "native", persist: true, show_native_term_exit_tip: false, ...terminal },
});

async function start(box: Sandbox, program: StandIn, terminal: object = {}, options: object = {}): Promise<Editor> {
  const editor = await Editor.bare(box);
  if (SNACKS) await editor.lua("vim.opt.rtp:append(...)", SNACKS);
  await editor.setup(box, { ...optionsOf(program, terminal), ...options });
  return editor;
}

const isShown = (editor: Editor) => until("its screen", async () => (await editor.lua(SCREEN)).includes("ready"));

async function show(editor: Editor, command = "ClaudeCode"): Promise<void> {
  await editor.command(command);
  await isShown(editor);
}

const hasNames = (editor: Editor, ...names: string[]) =>
  until(`the sessions ${names}`, async () =>
    Bun.deepEquals((await sessionsOf(editor)).map(({ name }) => name).sort(), names),
  );

const isAllOver = (box: Sandbox, pid: number) =>
  until("no Claude, holder or port", () => !isRunning(pid) && !lastingClaudes(box).length && box.locks().length === 1);

for (const provider of ["native", "snacks"]) {
  describe.skipIf(provider === "snacks" && !SNACKS)(provider, () => {
    test("the next Neovim shows the same Claude, and types into it", async () => {
      await using box = lastingSandbox();
      const program = new StandIn(box);
      let editor = await start(box, program, { provider });
      await show(editor);
      for (const leave of [() => quit(editor), () => editor.kill(), () => quit(editor, "wqa")]) {
        await leave();
        editor = await start(box, program, { provider });
        await show(editor);
      }
      await editor.keys("a<S-CR>");
      await editor.lua(`vim.api.nvim_paste("b", false, -1)`);
      expect(await program.typed("\x1b[201~")).toBe("a\x1b\r\x1b[200~b\x1b[201~");
      expect([program.launches().length, await editor.complaints()]).toEqual([1, []]);
    });

    test("its buffer is named after Claude's program, in the next Neovim too", async () => {
      await using box = lastingSandbox();
      const program = new StandIn(box);
      for (const _ of ["started", "taken over"]) {
        const editor = await start(box, program, { provider });
        await show(editor);
        const names = await editor.lua<string[]>(`return vim.iter(vim.api.nvim_list_bufs())
          :map(vim.api.nvim_buf_get_name):filter(function(name) return name ~= "" end):totable()`);
        expect(names.map((name) => name.replace(/^term:.*\/\/\d+:/, ""))).toEqual([program.path]);
        expect(await editor.lua<string>("return vim.b.term_title")).not.toContain("claudecode-nvim");
        await quit(editor);
      }
    });

    test.each([
      ["its own exit", (editor: Editor) => editor.keys("<C-d>")],
      [":bdelete!", (editor: Editor) => editor.command("bdelete!")],
      ["End in the picker", (editor: Editor) => pick(editor, "claude-1", "End")],
    ])("%s ends it, and leaves nothing", async (_, end) => {
      await using box = lastingSandbox();
      const program = new StandIn(box);
      let editor = await start(box, program, { provider });
      await show(editor);
      await quit(editor);
      editor = await start(box, program, { provider });
      await show(editor);
      await end(editor);
      await isAllOver(box, (await program.launch()).pid);
      await hasNames(editor);
      expect([await editor.complaints(), await quit(editor)]).toEqual([[], ""]);
    });
  });
}

test("several keep their names and ports, are listed from the start, and can be ended unseen", async () => {
  await using box = lastingSandbox();
  const program = new StandIn(box);
  let editor = await start(box, program);
  await show(editor);
  await show(editor, "ClaudeCodeNew");
  await editor.lua(`vim.ui.input = function(_, done) done("docs") end`);
  await pick(editor, "claude-2", "Rename");
  await until("the name", () => editor.lua(`return ${REGISTRY}.active().lasting.name == "docs"`));
  expect(await quit(editor)).toContain("Claude goes on (claude-1, docs).");

  editor = await start(box, program);
  await hasNames(editor, "claude-1", "docs");
  expect(await editor.lua<string>(`return require("claudecode").statusline()`)).toContain("2 ");
  await show(editor, "ClaudeCodeNew");
  await hasNames(editor, "claude-1", "claude-2", "docs");
  await program.launch(2);
  expect(new Set(program.launches().map(({ env }) => env.CLAUDE_CODE_SSE_PORT)).size).toBe(3);
  await pick(editor, "docs", "End");
  await hasNames(editor, "claude-1", "claude-2");
  await until("its end", () => !isRunning(program.launches()[1]!.pid));
  await pick(editor, "claude-1", "Show");
  await isShown(editor);
  expect(await editor.lua<string>("return vim.b.term_title")).toEndWith("claude-1");
});

test("one that another Neovim shows is taken only when it is picked, and one that nobody shows is taken", async () => {
  await using box = lastingSandbox();
  const program = new StandIn(box);
  const first = await start(box, program);
  await show(first);
  const second = await start(box, program);
  await show(second);
  await program.launch(1);
  await hasNames(second, "claude-2");
  await isShown(first);

  expect(await pick(second, "claude-1", "Show")).toContain("(open elsewhere)");
  await hasNames(second, "claude-1", "claude-2");
  await says(first, "claude-1 has left this window");
  await hasNames(first);
  await second.lua(`require("claudecode.terminal").send_to_terminal("x")`);
  await program.typed("\r");

  await quit(second);
  await hasNames(first, "claude-1", "claude-2");
  const third = await start(box, program);
  await show(third);
  expect([program.launches().length, await first.complaints(), await third.complaints()]).toEqual([2, [], []]);
});

test("a Neovim in another project leaves it alone, and one without persist takes it only when it is picked", async () => {
  await using box = lastingSandbox();
  const program = new StandIn(box);
  const first = await start(box, program);
  await show(first);
  await quit(first);
  mkdirSync(`${box.home}/other`);
  const far = await Editor.bare(box);
  await far.command(`cd ${box.home}/other`);
  await far.setup(box, optionsOf(program));
  await show(far);
  await hasNames(far, "claude-2");

  const plain = await start(box, program, { persist: false });
  await pick(plain, "claude-1", "Show");
  await isShown(plain);
  expect(await quit(plain)).toContain("Claude goes on (claude-1)");
});

test(":ClaudeCodeStop frees its port and ends nothing, and :ClaudeCodeStart takes it up again", async () => {
  await using box = lastingSandbox();
  const program = new StandIn(box);
  const editor = await start(box, program);
  await show(editor);
  const [{ port }] = lastingClaudes(box) as [{ port: number }];
  await editor.command("ClaudeCodeStop");
  await until("the port", () => isFree(port));
  await editor.keys("a");
  await program.typed("a");
  await editor.command("ClaudeCodeStart");
  await until("its lock file", () => box.locks().some((lock) => lock.port === port));
  await hasNames(editor, "claude-1");
  await editor.command("ClaudeCodeStop");
  await editor.command("bdelete!");
  await until("its end", () => !isRunning(program.launches()[0]!.pid));
  expect(await editor.complaints()).toEqual([]);
});

test("the next Neovim sends its prompts through the mod, even before that has asked for one", async () => {
  await using box = lastingSandbox();
  const program = new StandIn(box);
  let editor = await start(box, program);
  await show(editor);
  await quit(editor);
  const claude = new HookedSession(box, undefined, box.project);
  claude.pid = (await program.launch()).pid;
  await claude.post("SessionStart", { by_mod: true });
  editor = await start(box, program);
  await show(editor);
  const listens = `local session = require("claudecode.core.sessions").list()[1]
    return require("claudecode.features.prompts.mod").listens({ session = function() return session end })`;
  await until("the mod to count as listening", () => editor.lua(listens));
  expect(await sessionsOf(editor)).toHaveLength(1);
});

test("the mouse reaches it in the next Neovim", async () => {
  await using box = lastingSandbox();
  const program = new StandIn(box);
  const terminal_cmd = `sh -c 'printf "\\033[?1000h\\033[?1006h"; exec ${program.path}'`;
  let editor = await start(box, program, {}, { terminal_cmd });
  await show(editor);
  await quit(editor);
  editor = await start(box, program);
  await show(editor);
  await editor.lua(`vim.cmd("only | set mouse=a | redraw"); vim.api.nvim_input_mouse("left", "press", "", 0, 2, 4)`);
  expect(await program.typed("M")).toBe("\x1b[<0;5;3M");
});

test("a CLI that fails says why, as it does without persist", async () => {
  await using box = lastingSandbox();
  const editor = await start(box, new StandIn(box), {}, { terminal_cmd: "sh -c 'echo bad flag; exit 3'" });
  await editor.command("ClaudeCode");
  expect(await says(editor, "exited with code 3")).toMatch(/`sh`.*bad flag/s);
  await until("its port to close", () => box.locks().length === 1);
});

test.each([
  ["the provider", { provider: "external", provider_opts: { external_terminal_cmd: "env %s" } }, undefined],
  ["port_range", {}, 1],
])("where %s does not allow it, that is said once, and Claude starts as ever", async (cause, terminal, ports) => {
  await using box = lastingSandbox();
  const program = new StandIn(box);
  const editor = await start(box, program, terminal, ports ? { port_range: freeRange(ports) } : {});
  await editor.command("ClaudeCodeNew");
  await editor.command("ClaudeCodeNew");
  expect((await program.launch(1)).env.CLAUDE_CODE_SSE_PORT).toBe(String(editor.lock.port));
  expect(await editor.complaints()).toEqual([expect.stringMatching(`terminal.persist has no effect: .*${cause}`)]);
  expect(lastingClaudes(box)).toEqual([]);
});

test("on Windows that is said too", async () => {
  await using box = lastingSandbox();
  const program = new StandIn(box);
  const editor = await start(box, program);
  await editor.lua(`require("claudecode.util.platform").is_windows = function() return true end`);
  await show(editor);
  expect(await editor.complaints()).toEqual([expect.stringContaining("no effect: on Windows")]);
  await quit(editor);
  await until("its end", async () => !isRunning((await program.launch()).pid));
});

test("without persist, nothing of it is loaded or made", async () => {
  await using box = lastingSandbox();
  const editor = await start(box, new StandIn(box), { persist: false });
  await show(editor);
  const loaded = await editor.lua<string[]>("return vim.tbl_keys(package.loaded)");
  expect([loaded.filter((name) => name.includes("lasting")), existsSync(lastingFolders(box))]).toEqual([[], false]);
});

describe.skipIf(Tmux.missing)("in a real terminal", () => {
  test(":qa says that Claude goes on, and a closed terminal ends no Claude", async () => {
    await using box = lastingSandbox();
    const program = new StandIn(box);
    Object.assign(box.env, { PLUGIN, OPTIONS: JSON.stringify(optionsOf(program, { auto_insert: false })) });
    const neovim = [box.nvim, "--clean", "--cmd", SET_UP, "+ClaudeCode"];
    for (const leave of ["quit", "close", "quit"]) {
      const tmux = new Tmux(box, ["sh", "-c", `echo before; "$@"; echo after; exec cat`, "sh", ...neovim]);
      await tmux.shows("ready");
      if (leave === "close") tmux.close();
      else {
        tmux.command("qa");
        await tmux.shows(/^before\nClaude goes on \(claude-1\)\..*\nafter\n/);
      }
      await until("Neovim's end", () => !box.locks().length && !lastingClaudes(box)[0]?.viewer);
    }
    expect(program.launches().map(({ pid }) => isRunning(pid))).toEqual([true]);
  });

  test("news that comes while :ClaudeCode waits for it stops nobody at a hit-enter prompt", async () => {
    await using box = lastingSandbox();
    const program = new StandIn(box);
    const editor = await start(box, program);
    await show(editor);
    await quit(editor);
    const { pid } = await program.launch();
    box.write(`../claude/sessions/${pid}.json`, JSON.stringify({ pid, status: "busy", statusUpdatedAt: Date.now() }));
    const options = optionsOf(program, { auto_insert: false, show_native_term_exit_tip: true });
    Object.assign(box.env, { PLUGIN, OPTIONS: JSON.stringify(options) });
    const tmux = new Tmux(box, [box.nvim, "--clean"]);
    await tmux.shows("[No Name]");
    // As a plugin manager does that loads the plugin at its first command.
    tmux.command(`${SET_UP}; vim.cmd.ClaudeCode()`);
    await tmux.shows("still working");
    await tmux.shows("ready");
    expect(tmux.capture()).not.toContain("Press ENTER");
  });

  test("its news does not hide that a text can be recovered", async () => {
    await using box = lastingSandbox();
    const program = new StandIn(box);
    const editor = await start(box, program);
    await show(editor);
    await editor.lua(`require("claudecode.core.typed").store({ kind = "prompt" }, "my words")`);
    await quit(editor);
    const { pid } = await program.launch();
    box.write(`../claude/sessions/${pid}.json`, JSON.stringify({ pid, status: "busy", statusUpdatedAt: Date.now() }));
    Object.assign(box.env, { PLUGIN, OPTIONS: JSON.stringify(optionsOf(program)) });
    const tmux = new Tmux(box, [box.nvim, "--clean", "--cmd", SET_UP], { columns: 80, rows: 24 });
    await tmux.shows("claude-1 is still working. :ClaudeCodeRecover has your saved text.");
  });

  test("with the provider tmux, the pane stays, the next Neovim finds it, and a killed one comes back", async () => {
    await using box = lastingSandbox();
    new Tmux(box, ["sh", "-c", `echo "$TMUX $TMUX_PANE" > ../pane; exec cat`]);
    const file = `${box.home}/pane`;
    const [TMUX, TMUX_PANE] = String(
      await until("the pane", () => existsSync(file) && readFileSync(file, "utf8").trim()),
    ).split(" ");
    Object.assign(box.env, { TMUX, TMUX_PANE });
    const tmux = (...args: string[]) => Bun.spawnSync(["tmux", ...args], { env: box.env }).stdout.toString();
    const panes = () => tmux("list-panes", "-a", "-F", "#{pane_id}").trim().split("\n");
    const isIn = (pane: string) => until(pane, () => tmux("capture-pane", "-p", "-t", pane).includes("ready"));
    const program = new StandIn(box);
    let editor = await start(box, program, { provider: "tmux" });
    await editor.command("ClaudeCode");
    await isIn("%1");
    await quit(editor);
    tmux("send-keys", "-t", "%1", "a");
    await program.typed("a");

    editor = await start(box, program, { provider: "tmux" });
    await editor.command("ClaudeCode");
    expect(tmux("list-panes", "-t", "%0", "-F", "#{pane_id} #{pane_active}")).toBe("%0 0\n%1 1\n");
    await editor.command("ClaudeCodeSendText b");
    await program.typed("ab\r");
    tmux("kill-pane", "-t", "%1");
    await says(editor, "claude-1 has left this window, and goes on.");
    await editor.command("ClaudeCode");
    await isIn("%2");
    await until("its title", () => tmux("display-message", "-p", "-t", "%2", "#{pane_title}") === "claude-1\n");
    tmux("send-keys", "-t", "%2", "C-d");
    await isAllOver(box, (await program.launch()).pid);
    await until("the pane to close", () => panes().length === 1);
    expect([program.launches().length, await editor.complaints()]).toEqual([1, []]);
  });
});

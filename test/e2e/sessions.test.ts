import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CLAUDE_BIN, Claude, type Editor, isRunning, PLUGIN, Sandbox, ScriptedModel, Tmux, until } from "../support";

type Session = { id: string; name: string; title?: string; cwd: string; state: string; active: boolean };
const sessions = (editor: Editor) => editor.lua<Session[]>(`return require("claudecode").sessions()`);
const reach = (editor: Editor, states: string) =>
  until(`the states "${states}"`, async () => (await sessions(editor)).map(({ state }) => state).join() === states);

async function launch(box: Sandbox, mode = "manual --allowedTools Bash", options = {}) {
  const model = new ScriptedModel(box);
  const editor = await Claude.editor(box, mode, options);
  return { model, editor, claude: await Claude.open(box, editor), path: box.write("a.txt", "one\n2\n3\n4\nfive\n") };
}
const SLOW = { tool: "Bash", input: { command: "touch running; sleep 600" } };
const running = (box: Sandbox) => until("the command", () => existsSync(join(box.project, "running")));

test("the state is right after Esc, a rejected diff, a subagent, /clear and a kill", async () => {
  await using box = new Sandbox();
  const { model, editor, claude, path } = await launch(box);
  const [first] = await sessions(editor);
  expect(first).toEqual({ id: expect.any(String), name: "claude-1", cwd: box.project, state: "idle", active: true });
  await editor.lua(`_G.lines = {}
    vim.api.nvim_create_autocmd("User", { pattern = "ClaudeCodeStatusChanged", callback = function()
      table.insert(_G.lines, require("claudecode").statusline())
    end })`);

  model.will(SLOW);
  await claude.say("go");
  await running(box);
  await reach(editor, "working");
  await claude.type("\x1b");
  await reach(editor, "idle");
  expect(await editor.lua("return _G.lines")).toEqual(expect.arrayContaining(["Claude: working"]));

  model.willEdit(path, "one", "two");
  await claude.say("edit");
  await editor.enterProposal();
  await reach(editor, "waiting");
  expect(await editor.lua("return vim.wo.winbar")).toContain("claude-1");
  await editor.command("ClaudeCodeDiffDeny");
  await claude.shows("ejected");
  await reach(editor, "idle");

  model.will({
    tool: "Agent",
    input: { description: "look", prompt: "look around", subagent_type: "general-purpose" },
  });
  await claude.turn(model, 3, "delegate");
  await reach(editor, "idle");

  await claude.say("/clear");
  await until("a new conversation", async () => !(await claude.screen()).includes("delegate"));
  await until("the connection", () => editor.isConnected());
  await reach(editor, "idle");
  expect(await sessions(editor)).toEqual([first!]);

  model.will(SLOW);
  await claude.say("again");
  await reach(editor, "working");
  process.kill(await editor.lua("return vim.b[...].terminal_job_pid", claude.buffer), "SIGKILL");
  await reach(editor, "");
});

test("a session that is out of sight tells once that it has finished; one in sight does not", async () => {
  await using box = new Sandbox();
  const { model, editor, claude } = await launch(box);
  await claude.turn(model, 1);
  await reach(editor, "idle");
  await editor.command("ClaudeCodeClose");
  await claude.turn(model, 1, "more");
  await reach(editor, "idle");
  expect((await editor.notes()).filter(({ text }) => text.includes("claude-1"))).toMatchObject([
    { text: "claude-1 has finished." },
  ]);
});

test("the picker shows, renames and ends sessions, and mentions follow the active one", async () => {
  await using box = new Sandbox();
  const { editor, claude: first } = await launch(box);
  const second = await Claude.open(box, editor, "ClaudeCodeNew");
  expect(await editor.lua("return vim.fn.winnr('$')")).toBe(2);
  const pick = (session: number, action: number) =>
    editor.lua(
      `local picks = { ... }
      vim.ui.select = function(items, _, choose) choose(items[table.remove(picks, 1)]) end
      vim.ui.input = function(_, answer) answer("100% docs") end
      vim.cmd("ClaudeCodeSessions")`,
      session,
      action,
    );
  await pick(1, 1);
  await editor.command("ClaudeCodeAdd a.txt");
  await first.shows("@a.txt");
  await editor.setup(box, { ...Claude.options("manual"), mention_target: "all" });
  await editor.command(`ClaudeCodeAdd ${box.write("b.txt", "")}`);
  await Promise.all([first.shows("@b.txt"), second.shows("@b.txt")]);
  expect(await second.screen()).not.toContain("@a.txt");

  await pick(1, 2);
  await pick(2, 3);
  await reach(editor, "idle");
  const [kept] = await sessions(editor);
  expect(kept).toMatchObject({ name: "100% docs", active: true });
  process.kill(editor.binaries()[0]!, "SIGKILL");
  await until("the crash", async () => !(await editor.isConnected()));
  await until("the reconnection", () => editor.isConnected());
  expect(await sessions(editor)).toEqual([kept!]);
});

test("a prompt, --name and /rename give the title, and the mod gives the context and the cost", async () => {
  await using box = new Sandbox();
  const { model, editor, claude } = await launch(box);
  const titled = (titles: string) =>
    until(`the titles "${titles}"`, async () => (await sessions(editor)).map(({ title }) => title).join() === titles);
  await claude.turn(model, 1, "count the zebras");
  await titled("count the zebras");
  const line = `local line
    vim.ui.select = function(items, options) line = options.format_item(items[1]) end
    vim.cmd("ClaudeCodeSessions")
    return line`;
  await until("the usage", async () => /\d% context {2}\$\d+\.\d\d/.test(await editor.lua(line)));
  const second = await Claude.open(box, editor, "ClaudeCodeNew --name 'the docs'");
  await titled("count the zebras,the docs");
  await second.say("/rename the manual");
  await titled("count the zebras,the manual");
});

describe("the model is told", () => {
  test("the reason for a rejection, and the turn goes on", async () => {
    await using box = new Sandbox();
    const { model, editor, claude, path } = await launch(box);
    await editor.command(`autocmd User ClaudeCodeDiffOpened ClaudeCodeDiffDeny say "un" | not two`);
    model.willEdit(path, "one", "two");
    await claude.turn(model, 3);
    expect([model.heard(), box.read("a.txt")[0], await editor.complaints()]).toEqual([
      expect.stringContaining("| not two"),
      "o",
      [],
    ]);
  });

  test("which hunks were dropped and amended, and why, in the same turn", async () => {
    await using box = new Sandbox();
    const { model, editor, claude, path } = await launch(box);
    model.willEdit(path, "one\n2\n3\n4\nfive", "ONE\n2\n3\n4\nFIVE");
    await claude.say("go");
    await editor.enterProposal();
    await editor.keys(":ClaudeCodeHunkReject no shouting<CR>:%s/FIVE/cinq<CR>:w<CR>");
    await until("the turn to go on", () => model.requests.length === 3);
    expect(model.heard()).toMatch(/Line 1: dropped.*- ONE.*Line 5: amended.*\+ cinq.*said: no shouting/);
  });

  test("nothing without the bridge, where the rejection still works and the user hears so", async () => {
    await using box = new Sandbox();
    const { model, editor, claude, path } = await launch(box, "manual", { hooks: false });
    model.willEdit(path, "one", "two");
    await claude.say("go");
    await editor.enterProposal();
    await editor.command("ClaudeCodeDiffDeny in French");
    await claude.shows("ejected");
    await reach(editor, "idle");
    expect(await editor.complaints()).toEqual([expect.stringContaining("not passed on")]);
    expect((await box.cli("doctor")).stdout).toMatch(/bridge.* is off/);
  });
});

test.each(["SIGKILL", "SIGSTOP"] as const)(
  "Claude finishes its turn though the binary gets %s in the middle",
  async (signal) => {
    await using box = new Sandbox();
    const { model, editor, claude, path } = await launch(box, "acceptEdits --allowedTools Bash");
    model.will({ tool: "Bash", input: { command: "touch running; until test -f resume; do sleep 0.05; done" } });
    model.willEdit(path, "one", "two");
    await claude.say("go");
    await running(box);
    process.kill(editor.binaries()[0]!, signal);
    box.write("resume", "");
    await until("the turn to end", () => model.requests.length === 4, 90_000);
    expect(box.read("a.txt")).toStartWith("two");
    for (const pid of editor.binaries()) process.kill(pid, "SIGCONT");
    await reach(editor, "idle");
  },
);

test("the user's own plugin and hooks keep working, their settings stay, and no command line has the token", async () => {
  await using box = new Sandbox();
  const hooks = (name: string) =>
    JSON.stringify({ hooks: { Stop: [{ hooks: [{ type: "command", command: `touch ${name}` }] }] } });
  const settings = box.write("../claude/settings.json", hooks("by-settings"));
  box.write("../mine/.claude-plugin/plugin.json", JSON.stringify({ name: "mine" }));
  box.write("../mine/hooks/hooks.json", hooks("by-plugin"));
  box.env.CLAUDE_CODE_PLUGIN_DIRS = join(box.home, "mine");
  const { model, editor, claude } = await launch(box);
  await claude.turn(model, 1);
  await until("both hooks", () => ["by-settings", "by-plugin"].every((name) => existsSync(join(box.project, name))));
  expect(readFileSync(settings, "utf8")).toBe(hooks("by-settings"));
  const pid = await editor.lua("return vim.b[...].terminal_job_pid", claude.buffer);
  const withEnvironment = process.platform === "darwin" ? "-Eww" : "eww";
  const shown = Bun.spawnSync(["ps", withEnvironment, "-o", "command=", "-p", String(pid)]).stdout.toString();
  expect(shown).toContain("CLAUDECODE_NVIM_SESSION=");
  expect(shown).not.toContain(editor.lock.authToken);
  expect((await box.cli("doctor")).stdout).toMatch(/ok .*bridge.* works\./);
});

describe.skipIf(Tmux.missing)("from another terminal", () => {
  test.each([
    ["attach", [join(PLUGIN, "bin/claudecode-nvim"), "attach", "--"], true],
    ["claude --ide", [CLAUDE_BIN, "--ide"], false],
  ])("%s is a session, with reviews, until it exits", async (_, command, bridged) => {
    await using box = new Sandbox();
    const model = new ScriptedModel(box);
    const editor = await Claude.editor(box);
    const tmux = new Tmux(box, [...command, "--permission-mode", "manual"]);
    const list = () => editor.lua(`return require("claudecode.core.sessions").list()`);
    const { pid } = await until("the session", async () => (await list()).find((session: any) => session.ready));
    model.willEdit(box.write("a.txt", "one\n"), "one", "two");
    await tmux.shows("❯");
    tmux.type("go on");
    await tmux.shows("go on");
    tmux.keys("Enter");
    await editor.enterProposal();
    await editor.command("ClaudeCodeDiffDeny in French");
    await until("the outcome", async () =>
      bridged ? model.heard().includes("in French") : `${await editor.complaints()}`.includes("was not passed on"),
    );
    await reach(editor, "idle");
    process.kill(pid, "SIGKILL");
    await until("the exit", () => !isRunning(pid));
    await reach(editor, "");
  });
});

import { describe, expect, test } from "bun:test";
import {
  chmodSync,
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { isAlive } from "../../src/lib/system/process";
import { Client, Editor, HookedSession, Sandbox, until } from "../support";
import { listed, numbered, verdict } from "../support/changes";
import { stateFolderOf } from "../support/history";
import { commandOf, killerOf } from "../support/processes";
import { noSpans } from "../support/spans";

const onLinux = test.skipIf(process.platform !== "linux");

function project(): Sandbox {
  const box = new Sandbox();
  for (const name of ["a.txt", "mine.txt"]) box.write(name, numbered());
  box.commit();
  return box;
}

const stateHomeOf = (box: Sandbox) => box.env.XDG_STATE_HOME ?? join(box.home, ".local/state");
const find = async (box: Sandbox) => JSON.parse((await box.cli("recorder", "--find", stateHomeOf(box))).stdout).socket;
const diffOf = async (box: Sandbox) => (await box.cli("diff")).stdout;

describe("with no Neovim", () => {
  test("a session is recorded, and a later Neovim reverts it without a recorder", async () => {
    await using box = project();
    const claude = await HookedSession.start(box);
    await claude.edit(join(box.project, "a.txt"), "line 5\n", "five\n");
    await claude.shell("echo new >new.txt");
    expect(await diffOf(box)).toMatch(/\+five.*\+new/s);
    claude.process.kill();
    await claude.process.exited;
    await box.killRecorder();

    const editor = await Editor.start(box);
    expect(await listed(editor)).toEqual(["a.txt:5", "new.txt:1"]);
    await verdict(editor, "ClaudeCodeRevert all");
    expect([box.git("status", "--porcelain"), box.recorder()]).toEqual(["", undefined]);
  });

  test.each(["Review", "Changes", "History"])("nvim +ClaudeCode%s shows what it did", async (name) => {
    await using box = project();
    await (await HookedSession.start(box)).shell("echo new >okapi.txt");
    const editor = await Editor.bare(box);
    await editor.lua(`require("claudecode").setup({}) vim.cmd(...)`, `ClaudeCode${name}`);
    const shown = `return vim.iter(vim.api.nvim_list_wins()):map(function(win)
      return table.concat(vim.fn.getbufline(vim.fn.winbufnr(win), 1, "$"))
    end):join("")`;
    await until("its change", async () => /okapi|1 file/.test(await editor.lua(shown)));
    expect(await editor.complaints()).toEqual([]);
  });

  test("a reader waits for the last command of a Claude that has died", async () => {
    await using box = project();
    const claude = await HookedSession.start(box);
    await claude.begin("Bash", { command: "sh script" });
    box.write("a.txt", numbered({ 5: "five" }));
    claude.process.kill();
    await claude.process.exited;
    expect(await diffOf(box)).toContain("+five");
  });

  test("an edit that Claude wrote just before it died is listed in doubt, and the user's save beside it is not", async () => {
    await using box = project();
    const [written, waiting] = [join(box.project, "a.txt"), box.write("b.txt", "one\n")];
    const editor = await Editor.start(box);
    const claude = await HookedSession.start(box, editor);
    for (const file_path of [written, waiting]) await claude.begin("Edit", { file_path });
    await editor.command(`edit ${waiting} | call setline(1, "mine") | write`);
    box.write("a.txt", numbered({ 5: "five" }));
    claude.process.kill("SIGKILL");
    await claude.process.exited;
    expect(await listed(editor)).toEqual(["a.txt:5"]);
    expect(await editor.lua("return vim.fn.getqflist()[1].text")).toStartWith("[changed as Claude ended]");
    await editor.command("ClaudeCodeRevert! all");
    await until("the revert", () => box.read("a.txt") === numbered());
    expect(box.read("b.txt")).toBe("mine\n");
  });
});

describe("the process", () => {
  test("on Windows, a killed one's command is finished though its pid has gone to another process", async () => {
    await using box = project();
    box.env.CLAUDECODE_NVIM_PLATFORM = "win32";
    const claude = await HookedSession.start(box);
    const { end } = await claude.begin("Bash", { command: "sh script" });
    await box.killRecorder();
    const running = join(stateFolderOf(box), "running");
    for (const name of readdirSync(running))
      renameSync(join(running, name), join(running, name.replace(/^\d+/, String(process.pid))));
    box.write("a.txt", numbered({ 5: "five" }));
    await end();
    expect(await diffOf(box)).toContain("+five");
  });

  test("on macOS, its sockets fit whatever the folders' lengths, and outlast a cleaner", async () => {
    await using box = project();
    // Linux would take this path, which is one byte too long for macOS.
    const XDG_STATE_HOME = `${box.home}/`.padEnd(104 - "/claudecode-nvim/recorder/hooks".length, "s");
    const TMPDIR = dirname(box.write(`../${"t".repeat(100)}/keep`, ""));
    Object.assign(box.env, { CLAUDECODE_NVIM_PLATFORM: "darwin", XDG_STATE_HOME, TMPDIR });
    const [socket, cleaned] = [await find(box), box.recorder()!];
    rmSync(dirname(socket), { recursive: true });
    await until("the one without sockets to leave", () => !isAlive(cleaned));
    const next = await find(box);
    box.defer(() => rmSync(dirname(next), { recursive: true, force: true }));
    box.defer(() => box.killRecorder());
    expect(Math.max(socket.length, next.length)).toBeLessThan(104);
    await (await HookedSession.start(box)).shell("echo new >new.txt");
    expect(await diffOf(box)).toContain("+new");
  });

  test("after a kill, the next hook starts another, which finishes the running command under its prompt", async () => {
    await using box = project();
    const claude = await HookedSession.start(box);
    await claude.prompt("spell out five");
    const { end } = await claude.begin("Bash", { command: "sh script" });
    await box.killRecorder();
    box.write("a.txt", numbered({ 5: "five" }));
    await end();
    await claude.edit(join(box.project, "a.txt"), "line 30\n", "thirty\n");
    const turns = JSON.parse((await box.cli("history", "--json")).stdout);
    expect(turns).toEqual([expect.objectContaining({ prompt: "spell out five" })]);
    const entries = await listed(await Editor.start(box), "", { text: true });
    expect(entries).toEqual([expect.not.stringContaining("away"), expect.stringMatching(/^a.txt:30 /)]);
  });

  test("once the next has finished a killed one's command, the user's commit keeps its changes", async () => {
    await using box = project();
    const claude = await HookedSession.start(box);
    await claude.prompt();
    const { end } = await claude.begin("Bash", { command: "sh script" });
    await box.killRecorder();
    box.write("a.txt", numbered({ 5: "five" }));
    await end();
    await claude.post("Stop");
    box.commit();
    expect(await listed(await Editor.start(box))).toEqual([]);
    expect((await box.cli("history", "--json")).stdout).toContain("a.txt");
  });

  onLinux("and so does a commit after a hook that was still running then", async () => {
    await using box = project();
    const claude = await HookedSession.start(box);
    const { end } = await claude.begin("Bash", { command: "sh script" });
    await box.killRecorder();
    const env = { ...box.env, CLAUDE_PID: String(claude.pid), CLAUDE_PROJECT_DIR: box.project };
    const script = "echo five >a.txt; until [ -e ../go ]; do sleep 0.05; done";
    const hook = Bun.spawn(["sh", "-c", script], { cwd: box.project, env, detached: true });
    box.defer(killerOf(hook.pid));
    await until("its write", () => box.read("a.txt") === "five\n");
    await end();
    await claude.post("Stop");
    box.write("../go", "");
    await noSpans(box);
    box.commit();
    expect(await listed(await Editor.start(box))).toEqual([]);
  });

  test("an edit that ends just as it dies is recorded by the next, also through Neovim's port", async () => {
    await using box = project();
    const editor = await Editor.start(box);
    const claude = await HookedSession.start(box, editor);
    const names = Array.from({ length: 15 }, (_, index) => `${index + 10}.txt`);
    for (const name of names) {
      const call = { tool_name: "Edit", tool_input: { file_path: box.write(name, "old\n") }, tool_use_id: name };
      await claude.post("PreToolUse", call);
      process.kill(box.recorder()!, "SIGKILL");
      box.write(name, "new\n");
      await claude.post("PostToolUse", { ...call, tool_response: { originalFile: "old\n" } });
    }
    expect([(await listed(editor)).sort(), await editor.complaints()]).toEqual([names.map((name) => `${name}:1`), []]);
  });

  onLinux("starts at once give one recorder", async () => {
    await using box = project();
    const sockets = await Promise.all([1, 2, 3, 4].map(() => find(box)));
    expect(new Set(sockets).size).toBe(1);
    const recorders = () =>
      [...new Bun.Glob("[0-9]*").scanSync({ cwd: "/proc", onlyFiles: false })].map(Number).filter((pid) => {
        try {
          return commandOf(pid)?.includes("recorder") && readFileSync(`/proc/${pid}/environ`).includes(box.home);
        } catch {
          return false; // it has ended
        }
      });
    await until("the others to leave", () => recorders().length === 1);
    expect(recorders()).toEqual([box.recorder()!]);
  });

  onLinux("after an update, the old one finishes its command and then gives way", async () => {
    await using box = project();
    await find(box);
    const copy = join(box.home, "old-binary");
    copyFileSync(readlinkSync(`/proc/${box.recorder()}/exe`), copy);
    await box.killRecorder();
    Bun.spawnSync([copy, "recorder", "--find", stateHomeOf(box)], { env: box.env });
    const [old, claude] = [box.recorder()!, await HookedSession.start(box)];
    await claude.script("echo new >new.txt", () => rmSync(copy));
    await until("the old one to leave", () => !isAlive(old));
    await claude.edit(join(box.project, "a.txt"), "line 5\n", "five\n");
    expect(await diffOf(box)).toMatch(/\+five.*\+new/s);
  });

  test.skipIf(process.platform === "win32").each([
    ["a short path", "state"],
    ["a path too long for a socket", "deep/".repeat(30)],
  ])("only its user can reach it, in a state folder with %s", async (_, folder) => {
    await using box = project();
    box.env.XDG_STATE_HOME = join(box.home, folder);
    mkdirSync(box.env.XDG_STATE_HOME, { recursive: true });
    const socket = await find(box);
    box.defer(() => rmSync(join(socket, ".."), { recursive: true, force: true }));
    box.defer(() => box.killRecorder());
    expect(statSync(join(socket, "..")).mode & 0o777).toBe(0o700);
    await (await HookedSession.start(box)).shell("echo new >new.txt");
    expect(await diffOf(box)).toContain("+new");
  });

  test.skipIf(process.platform === "win32")(
    "a socket in a folder that others can write is not taken for it",
    async () => {
      await using box = project();
      const open = join(box.home, "open");
      mkdirSync(open);
      chmodSync(open, 0o777);
      const other = Bun.serve({ unix: join(open, "hooks"), fetch: () => Response.json({}) });
      box.defer(() => other.stop(true));
      box.write("../.local/state/claudecode-nvim/recorder/address.json", JSON.stringify({ pid: 1, folder: open }));
      expect(await find(box)).toBe(join(stateFolderOf(box), "recorder/hooks"));
    },
  );

  onLinux("it keeps no folder busy, and git gets each session's own environment", async () => {
    await using box = project();
    const [log, bin] = [join(box.home, "seen"), join(box.home, "bin")];
    const script = `#!/bin/sh\necho "\${MARK-none} $*" >>${log}\nexec ${Bun.which("git")} "$@"\n`;
    chmodSync(box.write("../bin/git", script), 0o755);
    const other = join(box.home, "other");
    box.git("clone", "-q", ".", other);
    box.env.PATH = `${bin}:${box.env.PATH}`;
    box.env.MARK = "first";
    await (await HookedSession.start(box)).shell("echo new >new.txt");
    delete box.env.MARK;
    await (await HookedSession.start(box, undefined, other)).shell("echo new >new.txt");
    const calls = readFileSync(log, "utf8").split("\n");
    const marksIn = (folder: string) => [
      ...new Set(calls.flatMap((call) => (call.includes(folder) ? call.split(" ", 1) : []))),
    ];
    expect([marksIn(box.project), marksIn(other)]).toEqual([["first"], ["none"]]);
    expect(readlinkSync(`/proc/${box.recorder()}/cwd`)).toBe("/");
    expect(readFileSync(`/proc/${box.recorder()}/environ`, "utf8")).not.toMatch(/MARK|ANTHROPIC/);
  });
});

test.skipIf(process.platform === "win32")(
  "a suspended Neovim holds up no hook, no other project and no command line, and catches up when it wakes",
  async () => {
    await using box = project();
    const [path, elsewhere] = [join(box.project, "a.txt"), join(box.home, "elsewhere")];
    mkdirSync(elsewhere);
    // A hook that waited for diagnostics would outlast the test's patience.
    const editor = await Editor.start(box, { diagnostics_wait: 60_000 });
    const [claude, client] = [await HookedSession.start(box, editor), await Client.connect(box, editor.lock)];
    const [guest, far] = [await HookedSession.start(box), await HookedSession.start(box, undefined, elsewhere)];
    await editor.edit(path);
    await listed(editor);
    // Its job runs on, as after Ctrl-Z, and so gathers calls that wait until Neovim is free.
    box.defer(() => editor.process.kill("SIGCONT"));
    editor.process.kill("SIGSTOP");
    await guest.shell("echo end >>mine.txt");
    await far.write(join(elsewhere, "b.txt"), "far\n");
    expect(await client.call("getOpenEditors")).toEqual(["ERROR", expect.stringContaining("Neovim is busy")]);
    const work = claude
      .edit(path, "line 5\n", "five\n")
      .then(() => claude.shell("echo end >>a.txt; echo new >new.txt"));
    await until("its own Claude's tools to end", () => Bun.peek.status(work) !== "pending");
    await work;
    const [diff, history] = [await box.cli("diff"), await box.cli("history")];
    expect([diff.stderr, history.stderr]).toEqual(["", ""]);
    expect(diff.stdout).toMatch(/\+five.*\+end.*\+new/s);
    expect(history.stdout).toContain("new.txt");
    editor.process.kill("SIGCONT");
    await until(
      "the buffer to follow",
      async () => `${(await editor.lines(path))?.join("\n")}\n` === box.read("a.txt"),
    );
    expect(await editor.complaints()).toEqual([]);
  },
);

describe("a save during a command is the user's", () => {
  test("in a Neovim that did not start Claude", async () => {
    await using box = project();
    const [first, second] = [await Editor.start(box), await Editor.start(box)];
    const claude = await HookedSession.start(box, first);
    await second.edit(join(box.project, "mine.txt"));
    await listed(second);
    await claude.script("echo new >new.txt", () => second.command("call setline(1, 'mine') | write"));
    expect(await listed(first)).toEqual(["new.txt:1"]);
  });

  test.skipIf(process.platform === "win32")("also if Neovim tells of it after the command is recorded", async () => {
    await using box = project();
    const editor = await Editor.start(box);
    const claude = await HookedSession.start(box);
    await editor.edit(join(box.project, "mine.txt"));
    await listed(editor);
    const signal = (name: string) => editor.binaries().map((pid) => process.kill(pid, name));
    box.defer(() => signal("SIGCONT"));
    await claude.script("echo new >new.txt", async () => {
      signal("SIGSTOP");
      await editor.command("call setline(1, 'mine') | write");
    });
    expect(await diffOf(box)).toContain("+new");
    signal("SIGCONT");
    await until("the save to be told", async () => (await listed(editor)).length === 1);
    await verdict(editor, "ClaudeCodeRevert! all");
    expect([box.git("status", "--porcelain"), box.read("mine.txt")]).toEqual([
      " M mine.txt\n",
      numbered({ 1: "mine" }),
    ]);
  });
});

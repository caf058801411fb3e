import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { isAlive } from "../../src/lib/system/process";
import { Editor, HookedSession, Sandbox, until } from "../support";
import { listed, numbered } from "../support/changes";
import { GIT, sh } from "../support/shell";
import { noSpans, spansOf } from "../support/spans";

const WAIT = "until [ -e ../go ]; do sleep 0.05; done";
const COMMIT = `${GIT} commit -qam checkpoint`;

async function start(box: Sandbox, event = "Stop") {
  const path = box.write("a.txt", numbered());
  box.commit();
  const hooks = { [event]: [{ hooks: [{ type: "command", command: "checkpoint", async: true }] }] };
  box.write("../claude/settings.json", JSON.stringify({ hooks }));
  const editor = await Editor.start(box);
  const claude = new HookedSession(box, editor, box.project);
  /** Starts a process as the CLI starts a hook. */
  const spawn = (argv: string[]) => {
    const env = { ...box.env, CLAUDE_PID: String(claude.process.pid), CLAUDE_PROJECT_DIR: box.project };
    const child = Bun.spawn(argv, { cwd: box.project, env, detached: true, stdio: ["ignore", "ignore", "ignore"] });
    box.defer(() => Promise.try(() => process.kill(-child.pid)).catch(() => {}));
    return child;
  };
  /** Sends an event as the mod does, around the user's own hooks. */
  const around = async (name: string, hooks: () => unknown = () => {}) => {
    const { ticket } = await claude.send(name, { by_mod: true });
    await hooks();
    if (ticket) await claude.post("HooksStarted", { ticket });
  };
  await around("SessionStart");
  await around("UserPromptSubmit");
  await claude.edit(path, "line 5\n", "five\n");
  return { editor, claude, spawn, around };
}

async function letItCommit(box: Sandbox) {
  box.write("../go", "");
  await until("the checkpoint", () => box.git("log").includes("checkpoint"));
  await noSpans(box);
}

describe.each(process.platform === "linux" ? ["", "darwin"] : [""])(
  "a hook's commit keeps nothing, and the user's after it does %s",
  (platform) => {
    test.each([
      ["an async hook", `${WAIT}; ${COMMIT}`],
      ["a job that a hook left behind", `(${WAIT}; ${COMMIT}) &`],
    ])("%s", async (_, script) => {
      await using box = new Sandbox();
      if (platform) box.env.CLAUDECODE_NVIM_PLATFORM = platform;
      const { editor, spawn, around } = await start(box);
      await around("Stop", () => spawn(["sh", "-c", script]));
      await letItCommit(box);
      expect(await listed(editor)).toEqual(["a.txt:5"]);
      sh(box, "git commit -q --amend -m mine");
      expect(await listed(editor)).toEqual([]);
    });
  },
);

test.each([
  [false, ["a.txt:5"]],
  [true, []],
])("a hook commits after Neovim has quit, and the user amends it: %p", async (amends, left) => {
  await using box = new Sandbox();
  const { editor, claude, spawn, around } = await start(box);
  await around("Stop", () => spawn(["sh", "-c", `${WAIT}; ${COMMIT}`]));
  await editor.kill();
  claude.process.kill();
  await letItCommit(box);
  if (amends) sh(box, "git commit -q --amend -m mine");
  expect(await listed(await Editor.start(box))).toEqual(left);
});

test("a hook that outlives a killed recorder keeps nothing", async () => {
  await using box = new Sandbox();
  const { editor, spawn, around } = await start(box);
  await around("Stop", () => spawn(["sh", "-c", `${WAIT}; ${COMMIT}`]));
  await box.killRecorder();
  expect(await listed(editor)).toEqual(["a.txt:5"]);
  box.write("../go", "");
  await until("the checkpoint", () => box.git("log").includes("checkpoint"));
  expect(await listed(editor)).toEqual(["a.txt:5"]);
});

test("a SessionEnd hook that runs after Neovim has quit keeps nothing", async () => {
  await using box = new Sandbox();
  const { editor, claude, spawn, around } = await start(box, "SessionEnd");
  const binaries = editor.binaries();
  await editor.kill();
  await until("the binary's end", () => binaries.every((pid) => !isAlive(pid)));
  claude.editor = undefined;
  await around("SessionEnd", () => spawn(["sh", "-c", `${WAIT}; ${COMMIT}`]));
  claude.process.kill();
  await letItCommit(box);
  expect(await listed(await Editor.start(box))).toEqual(["a.txt:5"]);
});

test("the user's commit keeps in mid-turn, and beside a server that a hook has started", async () => {
  await using box = new Sandbox();
  const { editor, claude, spawn, around } = await start(box);
  sh(box, "git commit -qam mine");
  expect(await listed(editor)).toEqual([]);
  await claude.shell("echo more >> a.txt");
  await around("Stop", () => spawn(["sleep", "600"]));
  sh(box, "git commit -qam mine");
  expect(await listed(editor)).toEqual([]);
});

test("a commit by a server that a hook has started keeps nothing", async () => {
  await using box = new Sandbox();
  const { editor, spawn, around } = await start(box);
  const script = box.write("../server.pl", `select undef, undef, undef, 0.05 until -e "../go"; system q(${COMMIT});`);
  await around("Stop", () => spawn(["perl", script]));
  await letItCommit(box);
  expect(await listed(editor)).toEqual(["a.txt:5"]);
});

test("with a hook that comes unannounced, no commit keeps until the turn has ended", async () => {
  await using box = new Sandbox();
  const { editor, around } = await start(box, "SubagentStop");
  sh(box, "git commit -qam checkpoint");
  expect(await listed(editor)).toEqual(["a.txt:5"]);
  await around("Stop");
  await noSpans(box);
  sh(box, "git commit -q --amend -m mine");
  expect(await listed(editor)).toEqual([]);
});

test("all of a command's commits are Claude's to a later reader, until the project is forgotten", async () => {
  await using box = new Sandbox();
  const { editor, claude } = await start(box);
  await claude.begin("Bash", { command: "sh script" });
  await editor.kill();
  await box.killRecorder();
  claude.process.kill();
  sh(box, "git commit -qam claude; git commit -q --allow-empty -m again");
  expect((await box.cli("diff")).stdout).toContain("+five");
  expect(readdirSync(join(spansOf(box), "claimed"))).toHaveLength(2);
  await box.cli("history", "--forget", "--force");
  expect(existsSync(spansOf(box))).toBe(false);
});

test.each([
  ["sleep 60; git commit -a", ["a.txt:5"]],
  ["npm run dev", []],
])("between turns, a commit beside the background command %p leaves %p", async (command, left) => {
  await using box = new Sandbox();
  const { editor, claude } = await start(box, "Notification");
  await (await claude.begin("Bash", { command, run_in_background: true })).end();
  const open = () => readdirSync(join(spansOf(box), "open"));
  const [ofTheTurn = ""] = open();
  await claude.post("Stop", { background_tasks: [{ type: "shell" }] });
  await until("the turn's end", () => !open().includes(ofTheTurn));
  sh(box, "git commit -qam work");
  expect(await listed(editor)).toEqual(left);
});

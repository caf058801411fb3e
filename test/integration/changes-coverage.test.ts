import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { Editor, HookedSession, Sandbox, until } from "../support";
import { listed, numbered, verdict } from "../support/changes";

async function start(box: Sandbox, files: Record<string, string> = {}, cwd = box.project) {
  for (const [name, text] of Object.entries({ "a.txt": numbered(), ...files })) box.write(name, text);
  box.commit();
  const editor = await Editor.start(box);
  const claude = await HookedSession.start(box, editor, cwd);
  /** Runs a script, so that the command names no file. */
  const run = (script: string, before = "") => claude.shell(`${before} sh ${box.write("../script.sh", script)}`);
  const said = async (text: string) => (await editor.notes()).filter((note) => note.text.includes(text)).length;
  return { editor, claude, run, said };
}
const spools = (box: Sandbox) => {
  const top = join(box.home, ".local/state/claudecode-nvim/running");
  return existsSync(top) ? readdirSync(top).map((name) => join(top, name)) : [];
};

describe("where a command is covered", () => {
  test("in the home folder: in the repositories that it runs in, and the user is told once", async () => {
    await using box = new Sandbox();
    const { editor, run, said } = await start(box, {}, box.home);
    expect(spools(box)).toEqual([]);
    await run("echo x > unseen");
    await run("echo x > seen", "cd project &&");
    expect([await listed(editor), await said("home folder")]).toEqual([["seen:1"], 1]);
  });

  test("in a worktree inside an ignored folder, and in another repository", async () => {
    await using box = new Sandbox();
    const { editor, run, said } = await start(box, { ".gitignore": "trees/\ndist/\n", "dist/a": "" });
    box.git("worktree", "add", "-q", "trees/one");
    box.git("clone", "-q", ".", "../other");
    await run("echo x > one", "cd trees/one;");
    await run("echo x > two", "cd ../other &&");
    for (const _ of [1, 2]) await run("echo x > three", "cd dist &&");
    expect([await listed(editor), await said("runs in dist")]).toEqual([["two:1", "one:1"], 1]);
  });

  // macOS refuses such a name.
  test.skipIf(process.platform !== "linux").each([
    ["changes", `echo old > "$(printf 'caf\\351')"`, "echo new | tee caf*"],
    ["removes the folder of", `mkdir "$(printf 'caf\\351')" && cd caf* && echo old > a`, "rm -r caf*"],
    ["makes", "true", `echo new > "$(printf 'caf\\351')"`],
  ])("not in a name that is not UTF-8, and the user is told once if it %s one", async (_, setUp, script) => {
    await using box = new Sandbox();
    Bun.spawnSync(["sh", "-c", setUp], { cwd: box.project });
    const { editor, run, said } = await start(box);
    await run(script);
    await until("the warning", () => said("caf\ufffd is not UTF-8"));
    await run("echo x > seen");
    expect([await listed(editor), await said("is not UTF-8")]).toEqual([["seen:1"], 1]);
  });

  test("a file that stops being ignored is not created, and its next change is listed", async () => {
    await using box = new Sandbox();
    const { editor, run } = await start(box, { ".gitignore": "out/\n", "out/b": "1\n2\n" });
    await run(": > .gitignore");
    expect(await listed(editor)).toEqual([".gitignore:1"]);
    await run("echo 3 >> out/b");
    expect(await listed(editor)).toEqual([".gitignore:1", "b:3"]);
  });

  test("ignored settings are listed, bookkeeping is not, and a log is told of once", async () => {
    await using box = new Sandbox();
    const { editor, claude, run, said } = await start(box, { ".gitignore": ".claude/\n*.log\n", "a.log": "1" });
    await run(
      "mkdir -p .claude/hooks; for f in .claude/settings.local.json .claude/hooks/h .claude/x.lock .a.txt.swp; do echo x > $f; done",
    );
    await claude.write(box.write("../claude/plans/plan.md", ""), "plan\n");
    for (const _ of [1, 2]) await run("echo more >> a.log");
    expect([await listed(editor), await said("changed a.log")]).toEqual([["h:1", "settings.local.json:1"], 1]);
  });

  test("a background command's writes are listed while it runs", async () => {
    await using box = new Sandbox();
    const { editor, claude } = await start(box);
    await claude.tool("Bash", { command: "watch", run_in_background: true }, () => {});
    await claude.post("Stop", { background_tasks: [{ type: "shell" }] });
    box.write("built", "x\n");
    await until("the count", async () =>
      (await editor.lua<string>(`return require("claudecode").statusline()`)).includes("1"),
    );
    await until("the list", async () => (await listed(editor)).includes("built:1"));
  });
});

describe("nested repositories", () => {
  test.each(["git worktree add -q side", "git clone -q . side"])(
    "%s lists nothing, and later commands there are covered",
    async (command) => {
      await using box = new Sandbox();
      const { editor, claude, run, said } = await start(box);
      await claude.shell(`${command} && echo more >> side/a.txt`);
      expect(await listed(editor)).toEqual([]);
      await run("echo x > side/b");
      expect([await listed(editor), await said("new git repository")]).toEqual([["b:1"], 1]);
      await verdict(editor, "ClaudeCodeRevert! all");
      expect(readdirSync(join(box.project, "side")).sort()).toEqual([".git", "a.txt"]);
    },
  );

  test("one that is moved is not new, and the removal of one is told", async () => {
    await using box = new Sandbox();
    const { run, said } = await start(box);
    box.git("clone", "-q", ".", "side");
    await run("mv side moved");
    await run("rm -rf moved");
    await until("the notice", () => said("not its .git"));
    expect([await said("not its .git"), await said("new git repository")]).toEqual([1, 0]);
  });
});

describe("a command that is cut off", () => {
  async function running(box: Sandbox, files = {}) {
    const { editor, claude } = await start(box, { "b.txt": "b\n", "mine.txt": "1\n", ...files });
    await claude.shell("true");
    await claude.begin("Bash", { command: "slow" });
    box.write("a.txt", numbered({ 5: "five" }));
    box.git("rm", "-q", "b.txt");
    await editor.edit(join(box.project, "mine.txt"));
    await editor.command("call setline(1, 'mine') | write");
    await listed(editor);
    return { box, editor, claude };
  }
  /** As a power cut does. */
  async function killAll({ box, editor, claude }: Awaited<ReturnType<typeof running>>) {
    process.kill(box.recorder()!, "SIGSTOP");
    await editor.kill();
    claude.process.kill();
    await claude.process.exited;
    await box.killRecorder();
  }

  test.each(["quits", "is killed"])(
    "when Neovim %s, and its Claude with it, is recorded at once, so later writes are the user's",
    async (how) => {
      await using box = new Sandbox();
      const { editor, claude } = await running(box);
      await (how === "quits" ? editor.keys(":qa!<CR>").catch(() => {}) : editor.kill());
      claude.process.kill();
      await until("the snapshot to go", () => !spools(box).length);
      box.write("later.txt", "mine\n");
      expect(await listed(await Editor.start(box))).toEqual(["a.txt:5", "b.txt:1"]);
    },
  );

  test.each([0, 1100])(
    "with the recorder is taken by one of the next Neovims, as uncertain (%d more files)",
    async (count) => {
      await using box = new Sandbox();
      const more = Object.fromEntries(Array.from({ length: count }, (_, index) => [`many/${index}`, `${index}`]));
      await killAll(await running(box, more));
      expect(spools(box).map((path) => statSync(path).mode & 0o777)).toEqual([0o700]);
      const editors = await Promise.all([Editor.start(box), Editor.start(box)]);
      await until("the spool to go", () => !spools(box).length);
      const entries = await listed(editors[0], "", { text: true });
      expect(entries).toEqual([expect.stringMatching(/^a.txt:5 .*away/), expect.stringMatching(/^b.txt:1 .*away/)]);
      // Each Neovim that has reached the recorder by then hears of it, and none twice.
      const told = (await Promise.all(editors.map((editor) => editor.complaints()))).filter(({ length }) => length);
      expect(told).not.toBeEmpty();
      for (const heard of told) expect(heard).toEqual([expect.stringContaining("still running")]);
      await editors[0].lua("vim.ui.select = function(_, options, choose) _G.asked = options.prompt; choose(nil) end");
      await editors[0].edit(join(box.project, "a.txt"));
      await editors[0].command("5ClaudeCodeHunkReject");
      await until("the question", () => editors[0].lua("return _G.asked ~= nil"));
      await verdict(editors[0], "ClaudeCodeRevert! all");
      expect(["a.txt", "b.txt", "mine.txt"].map((name) => box.read(name))).toEqual([numbered(), "b\n", "mine\n"]);
    },
  );

  test("leaves nothing after history --forget", async () => {
    await using box = new Sandbox();
    await killAll(await running(box));
    await box.cli("history", "--forget");
    expect(spools(box)).toEqual([]);
  });
});

describe("a hook that rewrites the edited file", () => {
  test("is part of the edit, and a save in between is not", async () => {
    await using box = new Sandbox();
    const { editor, claude } = await start(box);
    const path = join(box.project, "a.txt");
    await claude.edit(path, "line 5\n", "five\n");
    await editor.edit(path);
    await editor.command("call setline(30, 'mine') | write");
    await listed(editor);
    box.write("a.txt", numbered({ 5: "FIVE", 15: "formatted", 30: "mine" }));
    await claude.post("PostToolBatch");
    await verdict(editor, "ClaudeCodeRevert all");
    expect(box.read("a.txt")).toBe(numbered({ 30: "mine" }));
  });

  test("is not assumed where no batch says so", async () => {
    await using box = new Sandbox();
    const { editor, claude } = await start(box);
    await claude.edit(join(box.project, "a.txt"), "line 5\n", "five\n");
    box.write("a.txt", numbered({ 5: "five", 15: "mine" }));
    await claude.shell("true");
    expect(await listed(editor)).toEqual(["a.txt:5"]);
  });
});

test("what a script is seen to change elsewhere is named, and so is work that it leaves to a daemon", async () => {
  await using box = new Sandbox();
  const { editor, claude, run } = await start(box);
  for (const name of ["written", "given", "read", "named"]) box.write(`../other/${name}`, "old\n");
  utimesSync(join(box.home, "other/read"), 1, 1);
  const told = async (word: string) =>
    (await editor.notes()).map(({ text }) => text).filter((text) => text.includes(word));
  // A file's clock may be some milliseconds behind.
  await run(
    "sleep 0.05; echo new >../other/written; sort ../other/read; echo new >inside; false && docker compose up -d; true",
  );
  await claude.shell(`echo new >../other/named; sleep 0.05; perl -e 'open F, ">>", pop; print F 1' ../other/given`);
  await until("both notes", async () => (await told("seems to have changed")).length === 2);
  const names = (await told("seems to have changed")).map((text) => text.match(/other\/\w+/g));
  expect([names, (await told("left work to docker")).length]).toEqual([[["other/written"], ["other/given"]], 1]);
});

test("a revert of a file asks if it would take doubtful hunks along with Claude's own", async () => {
  await using box = new Sandbox();
  const { editor, claude, run } = await start(box);
  await run("perl -pi -e 's/^line 30$/thirty/' a.txt");
  await claude.edit(join(box.project, "a.txt"), "line 5\n", "five\n");
  await editor.edit(join(box.project, "a.txt"));
  await editor.lua("_G.asked = 0; vim.ui.select = function(items, _, choose) asked = asked + 1; choose(items[2]) end");
  await verdict(editor, "ClaudeCodeRevert");
  expect(box.read("a.txt")).toBe(numbered({ 30: "thirty" }));
  await verdict(editor, "ClaudeCodeRevert");
  expect([box.read("a.txt"), await editor.lua("return asked")]).toEqual([numbered(), 1]);
});

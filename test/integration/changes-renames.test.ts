import { describe, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Editor, HookedSession, Sandbox, until } from "../support";
import { listed, numbered, signRows, verdict } from "../support/changes";

const GIT = "git -c user.name=test -c user.email=test@example.invalid";
const sh = (box: Sandbox, script: string) =>
  expect(Bun.spawnSync(["sh", "-ec", script], { cwd: box.project, env: box.env }).exitCode).toBe(0);

/** Claude has changed line 5 of src/a.txt. */
async function start(box: Sandbox, inGit = true) {
  const path = box.write("src/a.txt", numbered());
  box.write("src/twin.txt", numbered());
  if (inGit) box.commit();
  const editor = await Editor.start(box);
  const claude = await HookedSession.start(box, editor);
  await claude.edit(path, "line 5\n", "five\n");
  return { path, editor, claude };
}

describe.each([
  ["in git", true],
  ["outside git", false],
])("%s", (_, inGit) => {
  describe.each(["open", "closed"])("with Neovim %s", (state) => {
    test.each([
      ["a file", "mkdir lib; mv src/a.txt lib/z.txt", "lib/z.txt"],
      ["a folder", "mv src lib", "lib/a.txt"],
      ["a copy and a removal", "cp src/a.txt z.txt; rm src/a.txt", "z.txt"],
      ["letter case", "mv src/a.txt src/A.txt", "src/A.txt"],
    ])("hunks follow %s", async (_, script, name) => {
      await using box = new Sandbox();
      let { editor } = await start(box, inGit);
      if (state === "closed") await editor.kill();
      sh(box, `${script}; echo mine >> ${name}`);
      if (state === "closed") editor = await Editor.start(box);
      await verdict(editor, "ClaudeCodeRevert all");
      expect(box.read(name)).toBe(`${numbered()}mine\n`);
    });
  });

  test("a removed file is not taken for its twin, and a copy is no rename", async () => {
    await using box = new Sandbox();
    const { editor } = await start(box, inGit);
    sh(box, "cp src/a.txt copy.txt");
    expect(await listed(editor)).toEqual(["a.txt:5"]);
    sh(box, "rm copy.txt src/a.txt");
    expect(await listed(editor)).toEqual([]);
  });
});

test("a rename is followed there and back, and Claude's next edit joins the same file", async () => {
  await using box = new Sandbox();
  const { editor, claude } = await start(box);
  box.git("mv", "src/a.txt", "z.txt");
  await claude.edit(join(box.project, "z.txt"), "line 9\n", "nine\n");
  expect(await listed(editor)).toEqual(["z.txt:5", "z.txt:9"]);
  await editor.kill();
  box.git("mv", "z.txt", "src/a.txt");
  expect(await listed(await Editor.start(box))).toEqual(["a.txt:5", "a.txt:9"]);
});

test("a committed rename keeps only the hunks that went into the commit", async () => {
  await using box = new Sandbox();
  const { path, editor, claude } = await start(box);
  box.git("add", "-A");
  await claude.edit(path, "line 30\n", "thirty\n");
  await editor.kill();
  sh(box, `git mv src/a.txt z.txt; ${GIT} commit -qm renamed`);
  expect(await listed(await Editor.start(box))).toEqual(["z.txt:30"]);
});

test("a stash is no rename, though a copy stays behind", async () => {
  await using box = new Sandbox();
  const { editor, claude } = await start(box);
  await claude.write(join(box.project, "new.txt"), "one\ntwo\n");
  sh(box, `git add new.txt; cp new.txt copy.txt; ${GIT} stash -q`);
  expect(await listed(editor)).toEqual([]);
  box.git("stash", "pop");
  expect(await listed(editor)).toEqual(["new.txt:1", "a.txt:5"]);
});

test("the signs follow a buffer that a language server renames", async () => {
  await using box = new Sandbox();
  const { path, editor } = await start(box);
  await editor.edit(path);
  await editor.lua("vim.lsp.util.rename(...)", path, join(box.home, "elsewhere/z.txt"));
  await editor.command("ClaudeCodeChanges | cclose");
  expect(await listed(editor)).toEqual(["z.txt:5"]);
  await until("the sign", async () => (await signRows(editor)).join() === "5" || void (await editor.command("cc")));
});

test("a move by Claude's command stays Claude's, though the list is read meanwhile", async () => {
  await using box = new Sandbox();
  const { editor, claude } = await start(box);
  await claude.shell("git mv src/a.txt z.txt", () => listed(editor));
  await verdict(editor, "ClaudeCodeRevert! all");
  expect([box.read("src/a.txt"), existsSync(join(box.project, "z.txt"))]).toEqual([numbered(), false]);
});

test("a kept turn is reverted, and the revert undone, across the user's renames", async () => {
  await using box = new Sandbox();
  const { editor } = await start(box);
  box.commit();
  await listed(editor);
  sh(box, `git mv src/a.txt z.txt; ${GIT} commit -qm renamed`);
  await verdict(editor, "ClaudeCodeRevert 1");
  expect(box.read("z.txt")).toBe(numbered());
  sh(box, "mv z.txt y.txt");
  await verdict(editor, "ClaudeCodeRevert undo");
  expect(box.read("y.txt")).toBe(numbered({ 5: "five" }));
});

test("an earlier turn is reverted in the file that Claude has renamed in two steps", async () => {
  await using box = new Sandbox();
  const { editor, claude } = await start(box);
  await claude.prompt();
  await claude.write(join(box.project, "z.txt"), numbered({ 5: "five", 20: "twenty" }));
  await claude.shell("rm src/a.txt");
  await verdict(editor, "ClaudeCodeRevert 1");
  expect([box.read("z.txt"), existsSync(join(box.project, "src/a.txt"))]).toEqual([numbered({ 20: "twenty" }), false]);
  await verdict(editor, "ClaudeCodeRevert undo");
  await verdict(editor, "ClaudeCodeRewind! 1");
  expect([box.read("src/a.txt"), existsSync(join(box.project, "z.txt"))]).toEqual([numbered(), false]);
});

import { expect, test } from "bun:test";
import { existsSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Editor, HookedSession, type Sandbox, until } from "../support";
import { complaint, listed, verdict } from "../support/changes";
import { addTree, repository, said, TREE } from "../support/trees";

/** Picks the tree and "Remove worktree". The question that may follow stays open in `_G.question`. */
const remove = (editor: Editor, entry = "zebra") =>
  editor.lua(
    `local wanted = { ..., "Remove worktree" }
    _G.notes, _G.question = {}, nil
    vim.ui.select = function(items, options, done)
      local text = table.remove(wanted, 1)
      if not text then
        _G.question, _G.answer = options.prompt, function(index) _G.question = nil; done(items[index]) end
        return
      end
      done(vim.iter(items):find(function(item) return (options.format_item or tostring)(item):find(text, 1, true) end))
    end
    vim.cmd.ClaudeCodeSessions()`,
    entry,
  );
const question = (editor: Editor) => until("the question", () => editor.lua<string>("return _G.question"));
const branches = (box: Sandbox) => box.git("branch", "--format=%(refname:short)", "--list", "worktree-*", "mine");
const sessionCount = (editor: Editor, count: number) =>
  until(`${count} sessions`, async () => (await editor.lua(`return #require("claudecode").sessions()`)) === count);

test("a locked tree with nothing to lose goes unasked, with its branch and buffers, and nothing else", async () => {
  await using box = repository();
  const [tree, other] = [addTree(box), addTree(box, "zebra2")];
  const dead = Bun.spawnSync(["true"]).pid;
  box.git("worktree", "lock", "--reason", `claude session zebra (pid ${dead} start 1)`, tree);
  rmSync(addTree(box, "gone"), { recursive: true });
  const editor = await Editor.start(box);
  await editor.command(`edit a.txt | call setline(1, "typed") | split ${TREE}/a.txt`);
  await remove(editor, "zebra ");
  await said(editor, "Removed the worktree zebra and its branch worktree-zebra");
  expect([existsSync(tree), existsSync(other), branches(box)]).toEqual([
    false,
    true,
    "worktree-gone\nworktree-zebra2\n",
  ]);
  expect(box.git("worktree", "list")).toContain("gone");
  expect([await editor.lines(join(tree, "a.txt")), await editor.lua("return vim.fn.winnr('$')")]).toEqual([null, 2]);

  box.git("-C", other, "switch", "-qc", "mine");
  await remove(editor, "zebra2");
  await said(editor, "The branch mine stays.");
  expect(branches(box)).toBe("mine\nworktree-gone\n");
});

test("it asks about a copy that the tree does not ignore, and not about a linked folder", async () => {
  await using box = repository({ ".gitignore": "deps\n", ".worktreeinclude": "local.ini\n" });
  const tree = addTree(box);
  box.write(".gitignore", "deps\nlocal.ini\n");
  box.write("local.ini", "port = 1\n");
  box.write("deps/pad.js", "pad\n");
  box.write(`${TREE}/local.ini`, "port = 2\n");
  symlinkSync(join(box.project, "deps"), join(tree, "deps"));
  const editor = await Editor.start(box);
  await remove(editor);
  expect(await question(editor)).toBe("The worktree zebra has ignored files (local.ini). Remove it?");
  await editor.lua("_G.answer(2)");
  await said(editor, "Removed the worktree zebra");
  expect(box.read("deps/pad.js")).toBe("pad\n");
});

test("it asks about unapplied work, ignored files and unsaved buffers, and again if more has come", async () => {
  await using box = repository({ ".gitignore": ".env\n" });
  const tree = addTree(box);
  const editor = await Editor.start(box);
  const claude = await HookedSession.start(box, editor, tree);
  await claude.write(join(tree, "new.txt"), "work\n");
  claude.process.kill();
  await sessionCount(editor, 0);
  box.write(`${TREE}/.env`, "secret\n");
  await editor.command(`edit ${TREE}/a.txt | call setline(1, "typed")`);
  await remove(editor);
  expect(await question(editor)).toBe(
    "The worktree zebra has work that is not applied (new.txt), and ignored files (.env), and unsaved buffers (a.txt). Remove it?",
  );
  await editor.lua("_G.answer(1)");

  await remove(editor);
  await question(editor);
  box.write(`${TREE}/late.txt`, "late\n");
  await editor.lua("_G.answer(2)");
  expect(await question(editor)).toContain("late.txt");
  await editor.lua("_G.answer(2)");
  await said(editor, "Removed the worktree zebra");
  expect([existsSync(tree), branches(box), (await editor.lines(join(tree, "a.txt")))?.[0]]).toEqual([
    false,
    "",
    "typed",
  ]);
  expect(await listed(editor)).toEqual([]);
});

test("a tree in use stays: by our session, another Neovim's, a plain CLI, a subagent, or a Neovim", async () => {
  await using box = repository();
  const tree = addTree(box);
  const [editor, other] = [await Editor.start(box), await Editor.start(box)];
  const refused = async (text: string, entry?: string) => {
    await remove(editor, entry);
    await complaint(editor, text);
    expect(existsSync(join(tree, "a.txt"))).toBe(true);
  };
  const own = await HookedSession.start(box, editor, tree);
  await sessionCount(editor, 1);
  await refused("in use by the session claude-1", "claude-1");
  own.process.kill();
  await sessionCount(editor, 0);

  const foreign = await HookedSession.start(box, other, tree);
  await refused(`(pid ${foreign.process.pid})`);
  foreign.process.kill();
  await foreign.process.exited;

  const record = box.write(`../claude/sessions/${process.pid}.json`, JSON.stringify({ pid: process.pid, cwd: tree }));
  await refused(`(pid ${process.pid})`);
  rmSync(record);
  box.git("worktree", "lock", "--reason", `claude agent a1 (pid ${process.pid})`, tree);
  await refused(`(pid ${process.pid})`);
  box.git("worktree", "unlock", tree);

  await other.command(`cd ${TREE}`);
  await until("the lock file", () => box.locks().some((lock) => lock.workspaceFolders[0] === tree));
  await refused("Leave it with :cd");
});

test("a tree whose work is applied goes unasked, and the Apply can still be taken back", async () => {
  await using box = repository();
  const tree = addTree(box);
  const editor = await Editor.start(box);
  const claude = await HookedSession.start(box, editor, tree);
  await claude.write(join(tree, "new.txt"), "work\n");
  claude.process.kill();
  await sessionCount(editor, 0);
  await verdict(editor, "ClaudeCodeApply zebra");
  await until("the work", () => existsSync(join(box.project, "new.txt")));
  await remove(editor);
  await said(editor, "Removed the worktree zebra");
  await editor.command("ClaudeCodeRevert! 1");
  await until("the revert", () => !existsSync(join(box.project, "new.txt")));
});

test.each([
  ["echo staged > a.txt && git add a.txt && git show HEAD:a.txt > a.txt", "staged text that differs on disk (a.txt)"],
  ["cd lib && echo work > file && git stash -q", "work that is not applied (lib)"],
  [
    "cd lib && git switch -qc side && git commit -q --allow-empty -m work && git switch -q -d @~",
    "work that is not applied (lib)",
  ],
])("it asks about what only git has: %s", async (command, loss) => {
  await using box = repository();
  box.write("../.gitconfig", '[user]\nname = t\nemail = t@example.com\n[protocol "file"]\nallow = always\n');
  box.write("../lib/file", "lib\n");
  for (const args of ["init -q", "add -A", "commit -qm work"]) box.git("-C", "../lib", ...args.split(" "));
  box.git("submodule", "add", "-q", join(box.home, "lib"), "lib");
  box.commit();
  await Bun.$`sh -c ${`git submodule update -q --init && ${command}`}`.cwd(addTree(box)).env(box.env);
  const editor = await Editor.start(box);
  await remove(editor);
  expect(await question(editor)).toBe(`The worktree zebra has ${loss}. Remove it?`);
});

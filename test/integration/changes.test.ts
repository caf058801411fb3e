import { describe, expect, test } from "bun:test";
import { chmodSync, existsSync, lstatSync, readFileSync, statSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { Client, Editor, HookedSession, PLUGIN, Sandbox, until } from "../support";
import { complaint, listed, numbered, signRows, verdict } from "../support/changes";

async function start(box: Sandbox, options = {}) {
  const path = box.write("a.txt", numbered());
  const editor = await Editor.start(box, options);
  await editor.edit(path);
  const buffer = async () => `${(await editor.lines(path))?.join("\n")}\n`;
  const shows = (text: string) => until("the buffer", async () => (await buffer()) === text);
  const onDisk = (text: string) => until("the file", () => box.read("a.txt") === text);
  return { path, editor, shows, onDisk, claude: await HookedSession.start(box, editor) };
}
const statusline = (editor: Editor) => editor.lua<string>(`return require("claudecode").statusline()`);

test("a revert to a merged review's text reaches the buffer, while an older review is still unwritten", async () => {
  await using box = new Sandbox();
  const { path, editor, claude, shows, onDisk } = await start(box);
  const client = await Client.connect(box, editor.lock);
  const accept = async (text: string) => {
    const reply = client.openDiff(path, text);
    await editor.enterProposal();
    await editor.command("ClaudeCodeDiffAccept");
    await until("the review to go", () => editor.lua("return vim.fn.winnr('$') == 1"));
    return (await reply)[1]!;
  };
  await accept(numbered({ 5: "never written" }));
  await editor.command("call setline(1, 'mine')");
  const accepted = await accept(numbered({ 10: "reviewed" }));
  box.write("a.txt", accepted);
  await shows(accepted);
  await editor.command("call setline(40, 'unsaved')");
  await claude.edit(path, "line 20", "claude");
  await shows(numbered({ 1: "mine", 10: "reviewed", 20: "claude", 40: "unsaved" }));
  await editor.command("ClaudeCodeRevert");
  await onDisk(accepted);
  await shows(numbered({ 1: "mine", 10: "reviewed", 40: "unsaved" }));
  expect(await editor.lua("return vim.bo.modified")).toBe(true);
});

test("hunks get signs and a count; one is previewed, one kept, one reverted, around unsaved edits", async () => {
  await using box = new Sandbox();
  const { path, editor, claude, shows, onDisk } = await start(box);
  await editor.command("call append(0, 'unsaved')");
  await claude.write(path, numbered({ 5: "first", 30: "second" }));
  await until("the signs", async () => (await signRows(editor)).join() === "6,31");
  expect([await listed(editor), await statusline(editor)]).toEqual([
    ["a.txt:6", "a.txt:31"],
    "Claude: working, 2 to review",
  ]);

  await editor.command("1 | ClaudeCodeHunkNext | ClaudeCodeHunkPreview");
  expect(
    JSON.stringify(await editor.lua("return vim.api.nvim_buf_get_extmarks(0, -1, 0, -1, { details = true })")),
  ).toContain("line 5");
  await editor.command("ClaudeCodeHunkAccept | ClaudeCodeHunkReject too loud");
  await onDisk(numbered({ 5: "first" }));
  await shows(`unsaved\n${numbered({ 5: "first" })}`);
  await until("no signs", async () => (await signRows(editor)).length === 0);
  await claude.prompt();
  expect(claude.heard).toMatch(/reverted.*too loud.*- second\n\+ line 30/s);
  expect([await listed(editor), await editor.lua("return vim.bo.modified"), await editor.complaints()]).toEqual([
    [],
    true,
    [],
  ]);

  await editor.command("ClaudeCodeRevert undo");
  await shows(`unsaved\n${numbered({ 5: "first", 30: "second" })}`);
  expect(await listed(editor)).toEqual(["a.txt:31"]);
});

test("the user's edits before, between and after are never listed or reverted", async () => {
  await using box = new Sandbox();
  const { path, editor, claude, shows, onDisk } = await start(box);
  await claude.edit(path, "line 5\n", "first\n");
  await shows(numbered({ 5: "first" }));
  await editor.command("call setline(6, 'between') | write");
  await claude.prompt();
  await claude.edit(path, "line 30\n", "second\n");
  await shows(numbered({ 5: "first", 6: "between", 30: "second" }));
  await editor.command("call setline(29, 'after') | write");
  expect([await listed(editor), await listed(editor, "turn")]).toEqual([["a.txt:5", "a.txt:30"], ["a.txt:30"]]);
  await editor.command("ClaudeCodeRevert turn");
  await onDisk(numbered({ 5: "first", 6: "between", 29: "after" }));
  await editor.command("ClaudeCodeRevert");
  await onDisk(numbered({ 6: "between", 29: "after" }));
});

test.each(["", " | write"])("a hunk whose lines were changed since (setline%s) is refused, and shown", async (save) => {
  await using box = new Sandbox();
  const { path, editor, claude, shows } = await start(box);
  await claude.edit(path, "line 5\n", "first\n");
  await shows(numbered({ 5: "first" }));
  await until("the sign", async () => (await signRows(editor)).length);
  await editor.command(`5 | call setline(5, 'mine')${save}`);
  const before = box.read("a.txt");
  await editor.command("ClaudeCodeHunkReject");
  await complaint(editor, "Not reverted");
  await shows(numbered({ 5: "mine" }));
  expect([box.read("a.txt"), await listed(editor, "", { text: true })]).toEqual([
    before,
    [expect.stringContaining("edited since")],
  ]);
});

test("a conflict with unsaved edits leaves them, is told once, and opens as a review", async () => {
  await using box = new Sandbox();
  const { path, editor, claude, shows } = await start(box);
  await editor.command("call setline(5, 'mine')");
  await claude.edit(path, "line 5\n", "theirs\n");
  await claude.edit(path, "line 30\n", "clean\n");
  await shows(numbered({ 5: "mine", 30: "clean" }));
  expect(await editor.complaints()).toEqual([expect.stringContaining(":ClaudeCodeConflict")]);
  await editor.command("ClaudeCodeConflict");
  await editor.enterProposal();
  await editor.keys(":g/^[<lt>=>]/d<CR>:w<CR>");
  await shows(numbered({ 5: "mine\ntheirs", 30: "clean" }));
  expect(box.read("a.txt")).toBe(numbered({ 5: "theirs", 30: "clean" }));
});

test("HunkNext and HunkPrev cross files", async () => {
  await using box = new Sandbox();
  const { path, editor, claude } = await start(box);
  await claude.edit(path, "line 5\n", "first\n");
  await claude.edit(box.write("b c.txt", numbered()), "line 9\n", "second\n");
  await until("the count", async () => (await statusline(editor)).includes("2 to review"));
  const places = [];
  for (const way of ["Next", "Next", "Next", "Prev"]) {
    places.push(
      await editor.lua(`vim.cmd(...); return vim.fn.expand("%:t") .. ":" .. vim.fn.line(".")`, `ClaudeCodeHunk${way}`),
    );
  }
  expect(places).toEqual(["a.txt:5", "b c.txt:9", "a.txt:5", "b c.txt:9"]);
});

describe("shell commands", () => {
  test("created, changed, deleted and renamed files are listed, asked about, reverted exactly, and that is undone", async () => {
    await using box = new Sandbox();
    const binary = Buffer.from([0, 1, 2, 3, 10, 255, 0]);
    for (const name of ["gone.sh", "old.txt", ".env", "build/out"]) box.write(name, `${name}\r\n`);
    box.write("image.bin", binary);
    box.write(".gitignore", "build/\n");
    chmodSync(join(box.project, "gone.sh"), 0o750);
    const { editor, claude, shows } = await start(box);
    await claude.script(
      "sed -i 's/^line 7$/sed/' a.txt; rm gone.sh; mv old.txt new.txt; echo x | tee -a image.bin .env build/out; chmod +x .gitignore",
      () => shows(numbered({ 7: "sed" })),
    );
    const entries = await listed(editor, "", { text: true });
    expect(entries.map((entry) => entry.split(" ")[0])).toEqual([
      ".env:2",
      ".gitignore:1",
      "a.txt:7",
      "gone.sh:1",
      "image.bin:1",
      "new.txt:1",
    ]);
    expect(entries.every((entry) => entry.includes("changed during a command"))).toBe(true);

    await editor.lua(
      `_G.pick = 3; vim.ui.select = function(items, options, choose) _G.asked = options.prompt; choose(items[_G.pick]) end`,
    );
    await editor.command("ClaudeCodeRevert all");
    expect(await listed(editor)).toHaveLength(6);
    expect(await editor.lua("_G.pick = 1; return _G.asked")).toContain("changed during a command");
    await editor.command("ClaudeCodeRevert all");
    expect(await listed(editor)).toEqual([]);
    const [a, gone, old] = ["a.txt", "gone.sh", "old.txt"].map((name) => box.read(name));
    expect([a, gone, old, existsSync(join(box.project, "new.txt"))]).toEqual([
      numbered(),
      "gone.sh\r\n",
      "old.txt\r\n",
      false,
    ]);
    expect([readFileSync(join(box.project, "image.bin")), statSync(join(box.project, "gone.sh")).mode & 0o777]).toEqual(
      [binary, 0o750],
    );

    await editor.command("ClaudeCodeRevert undo");
    expect([(await listed(editor)).length, box.read("new.txt")]).toEqual([6, "old.txt\r\n"]);
  });

  test("Neovim's saves and another session's edits meanwhile are subtracted", async () => {
    await using box = new Sandbox();
    const other = box.write("b.txt", "one\n");
    const { editor, claude, shows } = await start(box);
    const second = await HookedSession.start(box, editor);
    await claude.script("sed -i 's/^line 7$/sed/' a.txt", async () => {
      await shows(numbered({ 7: "sed" }));
      await editor.command("call setline(20, 'mine') | write");
      await second.edit(other, "one", "two");
    });
    expect(await listed(editor, "", { text: true })).toEqual([
      "a.txt:7 [changed during a command] +1 −1 sed",
      "b.txt:1 +1 −1 two",
    ]);
  });

  test("a revert leaves out what Claude began while its question was open", async () => {
    await using box = new Sandbox();
    const { editor, claude, onDisk } = await start(box);
    await claude.script("sed -i 's/^line 7$/seen/' a.txt");
    await editor.lua(`vim.ui.select = function(items, _, choose) _G.agree = function() choose(items[1]) end end`);
    await editor.command("ClaudeCodeRevert all");
    await until("the question", () => editor.lua("return _G.agree ~= nil"));
    await claude.shell("sed -i 's/^line 30$/unseen/' a.txt");
    await editor.lua("agree()");
    await onDisk(numbered({ 30: "unseen" }));
    expect(await listed(editor)).toEqual(["a.txt:30"]);
  });

  test("the model hears of every file in a large revert", async () => {
    await using box = new Sandbox();
    const names = Array.from({ length: 70 }, (_, index) => `f${index}.txt`);
    for (const name of names) box.write(name, "one\n");
    const { editor, claude } = await start(box);
    await claude.shell("sed -i s/one/two/ f*.txt");
    await editor.command("ClaudeCodeRevert! all");
    await until("the revert", async () => (await editor.notes()).some(({ text }) => text.includes("in 70 files")));
    await claude.prompt();
    expect(names.filter((name) => !claude.heard.includes(`/${name}`))).toEqual([]);
    expect(claude.heard).toContain("60 more files");
  });

  test("a file past the limit is listed, and the user told that there is no undo", async () => {
    await using box = new Sandbox();
    truncateSync(box.write("huge", ""), 40 * 1024 * 1024);
    const { editor, claude } = await start(box);
    await claude.shell("echo more >> huge");
    await complaint(editor, "No undo");
    await editor.command("ClaudeCodeRevert! all");
    expect(await listed(editor)).toEqual(["huge:1"]);
    await editor.command("ClaudeCodeKeep all");
    expect([await listed(editor), statSync(join(box.project, "huge")).size]).toEqual([[], 40 * 1024 * 1024 + 5]);
  });
});

test("a revert writes through a link", async () => {
  await using box = new Sandbox();
  const { path, editor, claude, onDisk } = await start(box);
  const link = join(box.project, "link.txt");
  symlinkSync(path, link);
  await claude.edit(link, "line 5\n", "first\n");
  await editor.command("ClaudeCodeRevert all");
  await onDisk(numbered());
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
});

test("the user's commit keeps what is in it, Claude's does not, and git's own files are untouched", async () => {
  await using box = new Sandbox();
  const { path, editor, claude } = await start(box);
  box.commit();
  const index = box.read(".git/index");
  await claude.edit(path, "line 5\n", "first\n");
  await claude.shell("echo new > b.txt");
  expect([box.read(".git/index"), box.git("stash", "list")]).toEqual([index, ""]);
  await claude.shell("git add -A && git -c user.name=c -c user.email=c@example.invalid commit -qm claude");
  expect(await listed(editor)).toEqual(["a.txt:5", "b.txt:1"]);

  await claude.edit(path, "line 20\n", "second\n");
  box.git("add", "a.txt");
  await claude.edit(path, "line 30\n", "third\n");
  box.git("commit", "-qm", "mine");
  await until("the count", async () => (await statusline(editor)).includes("3 to review"));
  expect(await listed(editor)).toEqual(["a.txt:5", "a.txt:30", "b.txt:1"]);
});

test("unreviewed changes survive a kill of the binary and of Neovim", async () => {
  await using box = new Sandbox();
  const { path, editor, claude, onDisk } = await start(box);
  await claude.edit(path, "line 5\n", "first\n");
  const [binary] = editor.binaries();
  process.kill(binary!, "SIGKILL");
  await until("the next binary", () => Client.connect(box, editor.lock).catch(() => undefined));
  await until("the sign", async () => (await signRows(editor)).length);
  await editor.kill();
  const next = await Editor.start(box);
  expect(await listed(next, "turn")).toEqual(["a.txt:5"]);
  await next.command("ClaudeCodeRevert turn");
  await onDisk(numbered());
});

test("with hooks = false the commands say what they need", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box, { hooks: false });
  await editor.command("ClaudeCodeChanges");
  expect(await editor.complaints()).toEqual([expect.stringContaining("hooks = false")]);
});

test("a long list leads to each file's own buffer, also to one that is open through a link, or was wiped meanwhile", async () => {
  await using box = new Sandbox();
  const names = Array.from({ length: 30 }, (_, index) => `f${index + 10}.txt`);
  for (const name of names) box.write(name, numbered());
  symlinkSync("f11.txt", join(box.project, "link"));
  const { editor, claude } = await start(box);
  await editor.command("edit link");
  await claude.shell("for f in f*.txt; do sed 's/^line 5$/five/' $f >.new && mv .new $f; done");
  await until("the count", async () => (await statusline(editor)).includes("30 to review"));
  await editor.lua(
    `local path = ...
    local quickfix = require("claudecode.features.changes.quickfix")
    local show = quickfix.show
    quickfix.show = function(...)
      vim.wait(30000, function() return vim.fn.bufexists(path) == 1 end)
      vim.cmd.bwipeout(vim.fn.bufnr(path))
      show(...)
    end`,
    join(box.project, "f20.txt"),
  );
  expect(await listed(editor)).toEqual(names.map((name) => `${name === "f11.txt" ? "link" : name}:5`));
});

test("the manual's first example reverts the file with its reason, and keeps the rest", async () => {
  await using box = new Sandbox();
  const [a, b] = [box.write("a.txt", "a\n"), box.write("b.txt", "b\n")];
  const editor = await Editor.start(box);
  const claude = await HookedSession.start(box, editor);
  for (const path of [a, b]) await claude.write(path, "new\n");
  await editor.edit(a);
  const example = /```vim\r?\n(.*?)```/s.exec(readFileSync(join(PLUGIN, "docs/changes.md"), "utf8"))![1]!;
  for (const line of example.trim().split(/\r?\n/)) await verdict(editor, line);
  expect([box.read("a.txt"), box.read("b.txt"), await listed(editor)]).toEqual(["a\n", "new\n", []]);
  await claude.prompt("go on");
  expect(claude.heard).toContain("keep the old name");
});

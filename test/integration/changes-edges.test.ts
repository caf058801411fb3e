import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Editor, HookedSession, Sandbox, Tmux, until } from "../support";
import { listed, numbered, signRows, verdict } from "../support/changes";
import { overwrite } from "../support/overwrite";

async function start(box: Sandbox) {
  const editor = await Editor.start(box);
  return { editor, claude: await HookedSession.start(box, editor) };
}
const COMMIT = "git -c user.name=c -c user.email=c@example.invalid commit -qam claude";

test.each<[string, (text: string) => Buffer]>([
  ["CRLF", (text) => Buffer.from(text.replaceAll("\n", "\r\n"))],
  ["UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
  ["Latin-1", (text) => Buffer.from(text, "latin1")],
])("one hunk of a %s file is reverted exactly", async (_, encode) => {
  await using box = new Sandbox();
  const path = box.write("a.txt", encode(numbered({ 1: "é" })));
  const { editor, claude } = await start(box);
  await editor.edit(path);
  await claude.write(path, encode(numbered({ 1: "è", 9: "ü" })));
  await until("the signs", async () => (await signRows(editor)).join() === "1,9");
  await editor.command("1ClaudeCodeHunkReject");
  expect([await listed(editor, "", { text: true }), readFileSync(path)]).toEqual([
    ["a.txt:9 +1 −1 ü"],
    encode(numbered({ 1: "é", 9: "ü" })),
  ]);
});

test.each([
  ["line ends", "file", numbered().replaceAll("\n", "\r\n")],
  ["line ends", "1", numbered().replaceAll("\n", "\r\n")],
  ["final newline", "file", numbered().trimEnd()],
])("unsaved edits are not in the way of a revert of only the %s, by %s", async (_, scope, before) => {
  await using box = new Sandbox();
  const path = box.write("a.txt", before);
  const { editor, claude } = await start(box);
  await claude.write(path, numbered());
  await editor.edit(path);
  await editor.command("call setline(40, 'mine')");
  expect(await verdict(editor, `ClaudeCodeRevert ${scope}`)).toStartWith("Reverted");
  expect(box.read("a.txt")).toBe(before);
  const isAsBefore = `return vim.bo.fileformat == "dos" or not vim.bo.endofline`;
  await until("the buffer to follow", () => editor.lua(isAsBefore));
  await editor.command("set nofixendofline | write");
  expect(box.read("a.txt")).toBe(before.replace("line 40", "mine"));
});

test("a command that wipes the user's edit of Claude's line is listed, and a revert brings the edit back", async () => {
  await using box = new Sandbox();
  const path = box.write("a.txt", numbered());
  box.commit();
  const { editor, claude } = await start(box);
  await claude.write(path, numbered({ 5: "Claude's" }));
  overwrite(path, numbered({ 5: "mine" }));
  await claude.prompt();
  await claude.shell("git reset -q --hard");
  expect(await listed(editor)).toEqual(["a.txt:5"]);
  await verdict(editor, "ClaudeCodeRevert! all");
  expect(box.read("a.txt")).toBe(numbered({ 5: "mine" }));
});

test.each([
  ["added to", `${numbered()}mine\n`],
  ["edited", numbered({ 5: "mine" })],
])("a command that removes Claude's new file is listed, if the user has %s it", async (_, mine) => {
  await using box = new Sandbox();
  box.write("a.txt", "");
  box.commit();
  const path = join(box.project, "new.txt");
  const { editor, claude } = await start(box);
  await claude.write(path, numbered());
  overwrite(path, mine);
  await claude.prompt();
  await claude.shell("git clean -fdq");
  expect(await listed(editor)).toEqual(["new.txt:1"]);
  await verdict(editor, "ClaudeCodeRevert! turn");
  expect(box.read("new.txt")).toBe(mine);
});

test("a command that removes a file which the user first saved while it ran is listed", async () => {
  await using box = new Sandbox();
  box.write("a.txt", "");
  box.commit();
  const { editor, claude } = await start(box);
  await editor.edit(join(box.project, "new.txt"));
  await claude.tool("Bash", { command: "make; git clean -fdq" }, async () => {
    await editor.command("call setline(1, 'mine') | write");
    const notes = () => new Bun.Glob("**/*.command").scanSync({ cwd: box.home, dot: true, absolute: true });
    await until("the save to be noted", () => [...notes()].some((note) => readFileSync(note).includes("new.txt")));
    box.git("clean", "-fdq");
  });
  expect(await listed(editor, "", { text: true })).toEqual(["new.txt:1 [changed during a command] file deleted"]);
  await verdict(editor, "ClaudeCodeRevert! all");
  expect(box.read("new.txt")).toBe("mine\n");
});

test.each([
  ["git add a.txt && git show HEAD:a.txt > a.txt", "git reset -q --hard", "staged text"],
  ["git add a.txt && echo later > a.txt", "git restore --staged a.txt", "staged text"],
  ["git stash -q", "git stash drop -q", "a stash"],
  ["git stash -q", "git stash clear", "a stash"],
  ["git stash -q", "git stash pop -q", ""],
  ["git add a.txt && touch -t 200001010000 a.txt", "git reset -q", ""],
  ["git add a.txt && echo later > a.txt", "git stash -q", ""],
  ["git add a.txt && echo later > a.txt", "git checkout -qb side && git commit -qm mine && git reset -q --hard @~", ""],
])("text that only git had, by `%s`, is not lost in silence to `%s`", async (users, command, loss) => {
  await using box = new Sandbox();
  box.write("../.gitconfig", "[user]\nname = t\nemail = t@example.com\n");
  box.write("a.txt", "old\n");
  box.commit();
  box.write("a.txt", "mine\n");
  await Bun.$`sh -c ${users}`.cwd(box.project).env(box.env);
  const { editor, claude } = await start(box);
  await claude.shell(command);
  await listed(editor);
  const dropped = async () => (await editor.notes()).map(({ text }) => text).filter((text) => text.includes("dropped"));
  if (!loss) return expect(await dropped()).toEqual([]);
  const warning = await until("the warning", async () => (await dropped())[0]);
  expect(warning).toStartWith(`A command dropped ${loss}.`);
  const shown = box.git(.../"git (.*?)"/.exec(warning)![1]!.split(" "));
  expect(loss === "a stash" ? box.read("a.txt") : shown).toBe("mine\n");
});

test("a second reject in the same breath takes the hunk that the user saw, and reasons stay text", async () => {
  await using box = new Sandbox();
  const path = box.write("a.txt", numbered());
  const { editor, claude } = await start(box);
  await editor.edit(path);
  await claude.write(path, numbered({ 5: "a\nb\nc", 10: "second", 12: "third" }));
  await until("the signs", async () => (await signRows(editor)).length === 3);
  await editor.command('5ClaudeCodeHunkReject a | b "c" %\n12ClaudeCodeHunkReject');
  expect([await listed(editor), box.read("a.txt")]).toEqual([["a.txt:12"], numbered({ 12: "third" })]);
  await claude.prompt();
  expect(claude.heard).toContain('a | b "c" %');
});

test("a list that is asked for before the buffer has followed a revert has the right rows", async () => {
  await using box = new Sandbox();
  const path = box.write("a.txt", numbered());
  const { editor, claude } = await start(box);
  await editor.edit(path);
  await claude.write(path, numbered({ 5: "a\nb\nc", 12: "last" }));
  await until("the signs", async () => (await signRows(editor)).length === 2);
  // No patch is applied while an autocommand runs.
  await editor.command("autocmd User Busy exe '5ClaudeCodeHunkReject' | exe 'ClaudeCodeChanges' | lua vim.wait(300)");
  await editor.command("doautocmd User Busy");
  await until("the buffer", async () => (await editor.lines(path))?.[11] === "last");
  await until("the list", () => editor.lua("return #vim.fn.getqflist() > 0"));
  expect(await editor.lua("return vim.fn.getqflist()[1].lnum")).toBe(12);
});

test("a restored last line without an end does not run into the user's next line", async () => {
  await using box = new Sandbox();
  const path = box.write("a.txt", "a\nb");
  const { editor, claude } = await start(box);
  await claude.write(path, "a\nB\n");
  overwrite(path, "a\nB\nmine\n");
  await editor.command("ClaudeCodeRevert all");
  expect([await listed(editor), box.read("a.txt")]).toEqual([[], "a\nb\nmine\n"]);
});

test.each(["undo | write", "ClaudeCodeRevert undo"])(
  "a removed file's buffer empties, and `%s` restores it",
  async (undo) => {
    await using box = new Sandbox();
    const path = join(box.project, "new.txt");
    const { editor, claude } = await start(box);
    await claude.write(path, "one\ntwo\n");
    await editor.edit(path);
    await editor.command("ClaudeCodeRevert");
    await until("the empty buffer", async () => (await editor.lines(path))?.join() === "");
    await editor.command("checktime");
    expect([existsSync(path), await editor.lua("return vim.bo.modified")]).toEqual([false, false]);
    await editor.command(undo);
    await until("the text", async () => (await editor.lines(path))?.join() === "one,two");
    expect([box.read("new.txt"), await editor.complaints()]).toEqual(["one\ntwo\n", []]);
  },
);

test("a command that follows a refused edit of the same file is recorded", async () => {
  await using box = new Sandbox();
  const path = box.write("a.txt", "one\n");
  const { editor, claude } = await start(box);
  await claude.begin("Edit", { file_path: path });
  await claude.shell("echo two >> a.txt");
  expect(await listed(editor)).toEqual(["a.txt:2"]);
});

test("an edit whose start the binary missed is recovered from the CLI's report", async () => {
  await using box = new Sandbox();
  const path = box.write("a.txt", "one\r\nTWO\r\n");
  const { editor, claude } = await start(box);
  const tool_response = { originalFile: "one\ntwo\n" };
  await claude.post("PostToolUse", { tool_name: "Edit", tool_input: { file_path: path }, tool_response });
  await editor.command("ClaudeCodeRevert all");
  expect([await listed(editor), box.read("a.txt"), await editor.complaints()]).toEqual([[], "one\r\ntwo\r\n", []]);
});

test("two Neovims: each has its own last turn and revert, and the other's Claude commits as Claude", async () => {
  await using box = new Sandbox();
  const [a, b] = [box.write("a.txt", "a\n"), box.write("b.txt", "b\n")];
  box.commit();
  const [first, second] = [await start(box), await start(box)];
  await first.claude.write(a, "A\n");
  await second.claude.write(b, "B\n");
  await second.claude.shell(COMMIT);
  expect([await listed(first.editor), await listed(first.editor, "turn")]).toEqual([
    ["a.txt:1", "b.txt:1"],
    ["a.txt:1"],
  ]);
  for (const { editor } of [first, second]) {
    await editor.command("ClaudeCodeRevert turn");
    await listed(editor);
  }
  await first.editor.command("ClaudeCodeRevert undo");
  expect(await listed(first.editor)).toEqual(["a.txt:1"]);
});

test("stashed changes are listed again once popped, though their file had a commit meanwhile", async () => {
  await using box = new Sandbox();
  const path = box.write("a.txt", numbered());
  box.commit();
  const { editor, claude } = await start(box);
  await claude.edit(path, "line 5\n", "first\n");
  box.git("stash");
  overwrite(path, numbered({ 30: "mine" }));
  box.commit();
  expect(await listed(editor)).toEqual([]);
  box.git("stash", "pop");
  expect(await listed(editor)).toEqual(["a.txt:5"]);
});

test("a commit ends a hold, though the user edits the file before and after it", async () => {
  await using box = new Sandbox();
  const path = box.write("a.txt", numbered());
  box.commit();
  const { editor, claude } = await start(box);
  await claude.shell("sed -i 's/^line 5$/first/' a.txt");
  await claude.write(box.write("b.txt", "b\n"), "B\n");
  overwrite(path, numbered({ 5: "first", 9: "mine" }));
  await until("the holds", async () => (await box.cli("holds")).stdout.includes("a.txt"));
  box.commit();
  await listed(editor);
  await claude.shell("true");
  overwrite(path, numbered({ 5: "first", 9: "mine again" }));
  expect(await (await HookedSession.start(box, editor)).edit(path, "line 20", "rival")).toBeUndefined();
});

test("a revert takes back moved and made folders, also in a file's place, and leaves the user's empty one", async () => {
  await using box = new Sandbox();
  for (const name of ["d/e/b", "f", "g/x"]) box.write(name, name);
  mkdirSync(join(box.project, "empty"));
  const tree = () => readdirSync(box.project, { recursive: true }).sort();
  const before = tree();
  const { editor, claude } = await start(box);
  await claude.shell("sleep 0.05; mv d d2; rm -r f g; mkdir f; echo > f/y; echo > g; echo > empty/new");
  const changes = await listed(editor);
  await editor.command("ClaudeCodeRevert! all");
  expect([await listed(editor), tree()]).toEqual([[], before]);
  await editor.command("ClaudeCodeRevert undo");
  expect([await listed(editor), await editor.complaints()]).toEqual([changes, []]);
});

test("a change made while the store is locked is recorded once it is free", async () => {
  await using box = new Sandbox();
  const { editor, claude } = await start(box);
  await claude.write(join(box.project, "a.txt"), "a\n");
  const state = box.env.XDG_STATE_HOME ?? join(box.home, ".local", "state");
  using db = new Database(join(state, "claudecode-nvim", "state.db"));
  db.run("BEGIN IMMEDIATE");
  await claude.write(join(box.project, "b.txt"), "b\n");
  db.run("COMMIT");
  await until("the record", async () => (await listed(editor)).join() === "a.txt:1,b.txt:1");
  expect(await editor.complaints()).toEqual([expect.stringContaining("locked")]);
});

test("a folder that was moved, with a link left in its place, comes back with its files", async () => {
  await using box = new Sandbox();
  const path = box.write("d/x", "mine\n");
  const { editor, claude } = await start(box);
  await claude.shell("mv d e && ln -s e d");
  expect(await listed(editor)).toEqual(["d:1", "x:1"]);
  await editor.command("ClaudeCodeRevert! all");
  expect([await listed(editor), realpathSync(path), box.read("d/x")]).toEqual([[], path, "mine\n"]);
  await editor.command("ClaudeCodeRevert undo");
  expect([(await listed(editor)).length, box.read("e/x"), await editor.complaints()]).toEqual([2, "mine\n", []]);
});

test("a deleted file is not brought back through a link that has taken its folder's place", async () => {
  await using box = new Sandbox();
  box.write("d/x", "deleted\n");
  box.write("e/x", "another\n");
  const { editor, claude } = await start(box);
  await claude.shell("rm -r d");
  symlinkSync("e", join(box.project, "d"));
  await editor.command("ClaudeCodeRevert! all");
  expect([await listed(editor), box.read("e/x")]).toEqual([["x:1"], "another\n"]);
  expect(await editor.complaints()).toEqual([expect.stringContaining("a link")]);
});

test("edits that were unsaved before the plugin loaded are merged", async () => {
  await using box = new Sandbox();
  const path = box.write("a.txt", "one\r\ntwo\r\n");
  const editor = await Editor.bare(box);
  await editor.command("edit a.txt | call setline(1, 'mine')");
  await editor.setup(box);
  await (await HookedSession.start(box, editor)).edit(path, "two", "TWO");
  await until("the merge", async () => (await editor.lines(path))?.join() === "mine,TWO");
  expect(await editor.complaints()).toEqual([]);
});

test("after `:noautocmd write`, a line that the user has deleted since stays deleted", async () => {
  await using box = new Sandbox();
  const path = box.write("a.txt", "one\ntwo\n");
  const { editor, claude } = await start(box);
  await editor.edit(path);
  await editor.keys("Osaved<Esc>:noautocmd write<CR>");
  await until("the save", () => box.read("a.txt").startsWith("saved"));
  await editor.lua("return true"); // answered once Neovim is waiting for keys again
  await editor.command("1delete");
  await claude.edit(path, "two", "TWO");
  await until("the merge", async () => (await editor.lines(path))?.includes("TWO"));
  expect(await editor.lines(path)).toEqual(["one", "TWO"]);
});

test("a hunk is previewed straight after the move that loads its file", async () => {
  await using box = new Sandbox();
  const { editor, claude } = await start(box);
  await claude.edit(box.write("a.txt", numbered()), "line 5\n", "first\n");
  await listed(editor);
  await editor.command("ClaudeCodeHunkNext | ClaudeCodeHunkPreview");
  expect(await editor.complaints()).toEqual([]);
  const marks = "return vim.api.nvim_buf_get_extmarks(0, -1, 0, -1, { details = true })";
  await until("the old line", async () => JSON.stringify(await editor.lua(marks)).includes("line 5"));
});

test("a fold keeps its first and last line when those are changed", async () => {
  await using box = new Sandbox();
  const path = box.write("a.txt", numbered());
  const { editor, claude } = await start(box);
  await editor.command("edit a.txt | 3,6fold | 10,13fold | 20,21fold");
  await claude.write(path, numbered({ 3: "first\nand more", 13: "last", 20: "all", 21: "of it" }));
  await until("the buffer", async () => (await editor.lines(path))?.includes("last"));
  const folds =
    "return vim.tbl_map(function(row) return { vim.fn.foldclosed(row), vim.fn.foldclosedend(row) } end, ...)";
  expect((await editor.lua<number[][]>(folds, [5, 12, 21])).join(" ")).toBe("3,7 11,14 21,22");
});

test("a buffer that follows its file to emptiness saves no line", async () => {
  await using box = new Sandbox();
  const path = box.write("a.txt", "one\n");
  const { editor, claude } = await start(box);
  await editor.edit(path);
  await claude.write(path, "");
  await until("the buffer", async () => (await editor.lines(path))?.join() === "");
  await editor.command("write");
  expect(box.read("a.txt")).toBe("");
});

test.each([
  ["V", "3GVj"],
  ["S", "3GVj<C-g>"],
])("a selection (mode %s) stays on its lines while Claude adds lines above", async (mode, keys) => {
  await using box = new Sandbox();
  const path = box.write("a.txt", "a\nb\nc\nd\n");
  const { editor, claude } = await start(box);
  await editor.edit(path);
  await editor.keys(keys);
  await until("the selection", () => editor.lua(`return vim.fn.line(".") == 4`));
  await claude.write(path, "new\na\nb\nc\nd\n");
  await until("the buffer", async () => (await editor.lines(path))?.includes("new"));
  expect(await editor.lua<unknown[]>(`return { vim.fn.mode(), vim.fn.line("v"), vim.fn.line(".") }`)).toEqual([
    mode,
    4,
    5,
  ]);
});

test.skipIf(Tmux.missing)("the screen is right after a revert of the previewed hunk at the top of a file", async () => {
  await using box = new Sandbox();
  const path = box.write("a.txt", numbered({}, 12));
  const { claude } = await start(box);
  await claude.write(path, numbered({ 1: "a\nb", 2: "c\nd", 3: "e\nf" }, 12));
  const screen = Tmux.neovim(box, {}, "a.txt");
  await screen.shows("✻ a");
  screen.command("ClaudeCodeHunkPreview");
  await screen.shows("line 3");
  screen.command("ClaudeCodeHunkReject");
  await screen.shows(new RegExp(`^\\s*${numbered({}, 12).replaceAll("\n", "\\s+")}~`));
});

test("a command's write that Neovim sees first gives no W12 or W13", async () => {
  await using box = new Sandbox();
  const path = box.write("a.txt", "one\ntwo\n");
  const { editor, claude } = await start(box);
  await editor.command("edit a.txt | call setline(1, 'mine') | split new.txt");
  const { end } = await claude.begin("Bash", { command: "make" });
  await listed(editor); // Neovim has then heard of the command
  await editor.command("call writefile(['one', 'TWO'], 'a.txt') | call writefile(['new'], 'new.txt') | checktime");
  await end();
  await until("the merge", async () => (await editor.lines(path))?.join() === "mine,TWO");
  expect(await editor.lua(`return vim.fn.execute("messages") .. vim.v.warningmsg`)).not.toMatch(/W1[0-3]/);
});

test("a file that a background command made, and Claude then edited, is removed by a revert", async () => {
  await using box = new Sandbox();
  const { editor, claude } = await start(box);
  await claude.tool("Bash", { command: "generate", run_in_background: true }, () => {});
  const path = box.write("made.txt", numbered());
  await claude.edit(path, "line 5\n", "first\n");
  await claude.post("Stop");
  await editor.command("ClaudeCodeRevert! all");
  expect([await listed(editor), existsSync(path)]).toEqual([[], false]);
});

test("a running command's write is followed, though it came before Neovim had named its buffers", async () => {
  await using box = new Sandbox();
  const path = box.write("a.txt", "one\n");
  const { editor, claude } = await start(box);
  await editor.edit(path);
  editor.process.kill("SIGSTOP");
  await claude.begin("Bash", { command: "make" });
  box.write("a.txt", "ONE\n");
  editor.process.kill("SIGCONT");
  await until("the buffer", async () => (await editor.lines(path))?.join() === "ONE");
});

import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { Editor, Sandbox, Tmux } from "../support";
import { complaint, listed, numbered } from "../support/changes";
import { HookedSession } from "../support/hooks";
import { until, untilShown } from "../support/until";

const CHANGED = numbered({ 3: "three", 15: "fifteen" });

/** Three hunks: lines 3 and 15 of a.txt, and line 8 of b.txt. */
async function changed(box: Sandbox, options: object = {}) {
  const [a, b] = [box.write("a.txt", numbered()), box.write("b.txt", numbered())];
  box.commit();
  const editor = await Editor.start(box, options);
  const claude = await HookedSession.start(box, editor);
  await claude.write(a, CHANGED);
  await claude.write(b, numbered({ 8: "eight" }));
  const list = () =>
    editor.lua<string>(`local buf = vim.fn.bufnr("claudecode-review://Review")
      return buf > 0 and table.concat(vim.fn.getbufline(buf, 1, "$"), "\\n") or ""`);
  const lists = (pattern: RegExp) => until(`${pattern} in the list`, async () => pattern.test(await list()));
  const review = (args = "") => editor.command(`ClaudeCodeReview ${args}`).then(() => lists(/\.txt/));
  const is = (code: string, value: unknown) =>
    until(`${code} to be ${value}`, async () => Bun.deepEquals(await editor.lua(`return ${code}`), value));
  return { editor, claude, a, b, lists, review, is };
}

test("keys typed ahead of the panel apply in order, and u takes each back", async () => {
  await using box = new Sandbox();
  const { editor, lists } = await changed(box);
  await editor.keys(":ClaudeCodeReview turn<CR>xax");
  await lists(/3 of 3 reviewed\s*$/);
  expect([box.read("a.txt"), box.read("b.txt")]).toEqual([numbered({ 15: "fifteen" }), numbered()]);
  await editor.keys("uuuja");
  await lists(/1 of 3[\s\S]*three\n.*b\.txt.*\n.*eight/);
  await editor.keys("q");
  expect(await listed(editor)).toEqual(["a.txt:3", "b.txt:8"]);
  expect(box.read("a.txt")).toBe(CHANGED);
  expect(await editor.complaints()).toEqual([]);
});

test.each(["q", "sq", "s:tabclose<CR>", ":q<CR>", "s<CR>:q<CR>"])("%s leaves no trace", async (keys) => {
  await using box = new Sandbox();
  const { editor, review, is } = await changed(box);
  await editor.command("vsplit | vertical resize 33 | tabnew | tabfirst");
  const trace = `{ vim.fn.tabpagenr("$"), vim.fn.winrestcmd(), vim.fn.win_getid(), vim.api.nvim_list_bufs() }`;
  const before = await editor.lua(`return ${trace}`);
  await review();
  await editor.keys(`]f[f${keys}`);
  await is(trace, before);
  expect(await editor.lua("return vim.v.errmsg")).toBe("");
});

test("an open file does not keep the diff's options, and one opened in the list gets none of the list's", async () => {
  await using box = new Sandbox();
  const { editor, a, review, is } = await changed(box);
  await editor.command(`set number | edit ${a} | enew`);
  await review();
  await editor.keys("s");
  await is("vim.fn.winnr('$')", 3);
  await editor.command("edit b.txt");
  const options = "{ vim.wo.number, vim.wo.wrap, vim.wo.winfixwidth, vim.wo.diff, vim.wo.winbar, vim.fn.winnr('$') }";
  await is(options, [true, true, false, false, "", 1]);
  await is("{ vim.fn.tabpagenr('$'), vim.fn.expand('%:t') }", [1, "b.txt"]);
  await editor.command(`buffer ${a}`);
  await is(options, [true, true, false, false, "", 1]);
});

test("what the user types in the file outlives the panel, and other files are unloaded", async () => {
  await using box = new Sandbox();
  const { editor, a, b, review, is } = await changed(box);
  await editor.command("set nohidden");
  await review();
  await editor.keys("<CR>ggOmine<Esc><C-w>p]fq");
  await is("vim.fn.tabpagenr('$')", 1);
  await until("the unloading", async () => (await editor.lines(b)) === null);
  expect((await editor.lines(a))?.[0]).toBe("mine");
  await is("vim.fn.buflisted('a.txt')", 1);
});

test("a key does nothing to a hunk that Claude has changed since it was shown", async () => {
  await using box = new Sandbox();
  const { editor, claude, a, review, lists } = await changed(box);
  await review();
  await editor.lua(`local calls = require("claudecode.features.changes.panel").calls
    local update = calls.update
    calls.update = function(params) _G.deliver = function() calls.update = update update(params) end end`);
  await claude.edit(a, "three", "trois");
  await until("the update", () => editor.lua("return _G.deliver ~= nil"));
  await editor.lua(`vim.cmd("normal x") _G.deliver()`);
  await complaint(editor, "nothing was done");
  await lists(/0 of 3[\s\S]*trois/);
  expect(box.read("a.txt")).toContain("trois");
  await editor.keys("x");
  await until("the revert", () => box.read("a.txt") === numbered({ 15: "fifteen" }));
});

test("each kind of change is listed and reverted, with generated files last", async () => {
  await using box = new Sandbox();
  for (const name of ["gone.txt", "old.txt", "run.sh", "Cargo.lock"]) box.write(name, numbered({ 1: name }));
  box.write("image.bin", "\0one");
  const { editor, claude, review, lists } = await changed(box, { panel: { keys: { revert_file: "D" } } });
  await review();
  await claude.shell("rm gone.txt; mv old.txt renamed.txt; chmod +x run.sh; echo new > new.txt");
  await claude.write(`${box.project}/image.bin`, "\0two");
  await claude.write(`${box.project}/Cargo.lock`, numbered({ 9: "x", 20: "y" }));
  await lists(
    /D gone[\s\S]*B image[\s\S]*A new[\s\S]*R renamed[\s\S]*old\.txt[\s\S]*T run[\s\S]*Cargo\.lock.*\n.*generated, 3 hunks$/,
  );
  await editor.keys("DDDDDDDD");
  await lists(/9 of 9 reviewed\s*$/);
  expect([box.git("status", "--porcelain"), existsSync(`${box.project}/new.txt`)]).toEqual(["", false]);
  expect(await editor.complaints()).toEqual([]);
});

test("a numbered turn lists its reviewed hunks, and with nothing to review no tab opens", async () => {
  await using box = new Sandbox();
  const { editor, review, lists, is } = await changed(box);
  await review("1");
  await editor.keys("xaa");
  await lists(/3 of 3[\s\S]*reverted: three[\s\S]*kept: fifteen[\s\S]*kept: eight/);
  await editor.keys("kkq");
  await is("vim.fn.tabpagenr('$')", 1);
  await editor.command("ClaudeCodeReview");
  await until("the message", async () => (await editor.notes()).some(({ text }) => text.includes("nothing to review")));
  await is("vim.fn.tabpagenr('$')", 1);
});

test("an error in a hunk counts as new, and one elsewhere does not", async () => {
  await using box = new Sandbox();
  const { editor, review, lists } = await changed(box);
  await review();
  await editor.lua(`vim.diagnostic.set(vim.api.nvim_create_namespace("test"), vim.fn.bufnr("a.txt"), {
    { lnum = 2, col = 0, message = "new" }, { lnum = 30, col = 0, message = "old" } })`);
  await lists(/a\.txt.*\n {2}1 new error\n/);
});

test("comments are listed under their hunk", async () => {
  await using box = new Sandbox();
  const { editor, review, lists } = await changed(box);
  await review();
  await editor.keys("jcwhy?<Esc>:wq<CR>");
  await lists(/1 comment[\s\S]*fifteen\n.*15 draft why\?/);
  await editor.keys("d");
  await lists(/fifteen\n.*b\.txt/);
});

test("a key that is typed ahead waits for the last of many files", async () => {
  await using box = new Sandbox();
  const { editor, claude, lists } = await changed(box);
  await claude.script("for n in $(seq 240); do echo $n > new$n.txt; done");
  await editor.keys(":ClaudeCodeReview<CR>gA");
  await lists(/243 of 243 reviewed\s*$/);
});

test("the list shows a verdict that was given while it was being filled", async () => {
  await using box = new Sandbox();
  const { editor, claude, lists } = await changed(box);
  await claude.prompt();
  await claude.script("for n in $(seq 240); do echo $n > new$n.txt; done");
  await editor.lua(`vim.cmd("ClaudeCodeReview") vim.cmd("ClaudeCodeKeep turn")`);
  await lists(/reviewed\s+M a\.txt.*\n.*three\n.*fifteen\nM b\.txt.*\n.*eight$/);
});

test.each([
  ["taller", numbered({}, 300)],
  ["wider", `${"wide ".repeat(100)}\n`],
])("old lines that are %s than the window open side by side", async (_, text) => {
  await using box = new Sandbox();
  const long = box.write("long.txt", text);
  const { editor, claude, review, is } = await changed(box);
  await claude.write(long, "line 1\n");
  await review();
  await editor.keys("G");
  await is("vim.fn.winnr('$')", 3);
  await editor.keys("k");
  await is("vim.fn.winnr('$')", 2);
});

/** The screen, right of the list. */
const screen = (editor: Editor) =>
  editor.lua<string>(`vim.cmd.redraw()
    local rows = {}
    for row = 1, vim.o.lines do
      rows[row] = ""
      for column = vim.fn.winwidth(1) + 2, vim.o.columns do
        rows[row] = rows[row] .. vim.fn.screenstring(row, column)
      end
    end
    return table.concat(rows, "\\n")`);

const shows = (editor: Editor, text: RegExp) => untilShown(() => screen(editor), text);

test("a new mode that has no hunk of its own is shown with the file's lines", async () => {
  await using box = new Sandbox();
  const { editor, claude, lists, review } = await changed(box);
  await claude.shell("chmod 755 b.txt && echo new > new.txt");
  await review();
  await lists(/three\n.*fifteen\n.*b\.txt.*\n.*eight \[mode 644 → 755\]\n.*new\.txt.*\n.*file created$/m);
  await editor.keys("jj");
  await shows(editor, /┆ The file's mode changed too: 644 → 755/);
});

test.each([
  ["line ends changed", (text: string) => text.replaceAll("\n", "\r\n")],
  ["final newline removed", (text: string) => text.trimEnd()],
  ["byte-order mark added", (text: string) => `\ufeff${text}`],
  ["encoding changed", (text: string) => Buffer.from(text, "latin1")],
])("a hunk whose lines read the same says what differs: %s", async (words, convert) => {
  await using box = new Sandbox();
  const path = box.write("c.txt", numbered({ 5: "café" }));
  const { editor, claude, lists, review } = await changed(box);
  await claude.write(path, convert(numbered({ 5: "café" })));
  await review();
  await lists(new RegExp(`c\\.txt.*\\n.*± ${words}$`, "m"));
  await editor.keys("q");
  expect((await listed(editor, "", { text: true })).at(-1)).toEndWith(words);
});

test("a hunk says so if its line ends changed as well as its text", async () => {
  await using box = new Sandbox();
  const path = box.write("c.txt", "one\r\ntwo\r\n");
  const { claude, lists, review } = await changed(box);
  await claude.write(path, "one\n2\n");
  await review();
  await lists(/eight\n.*c\.txt.*\n.*± one \[line ends changed\]$/m);
});

test("side by side, a hunk at a file's start is shown from its first line", async () => {
  await using box = new Sandbox();
  const cut = box.write("cut.txt", `gone 1\ngone 2\n${numbered()}`);
  const { editor, claude, review } = await changed(box);
  await claude.write(cut, numbered());
  await claude.write(`${box.project}/new.txt`, "new 1\nnew 2\nnew 3\n");
  await review();
  await editor.keys("Gs");
  // Each step opens a window with a new id, and the result must not depend on it.
  for (let round = 0; round < 4; round++) {
    await shows(editor, /▌ new 1 /);
    await editor.keys("k");
    await shows(editor, /gone 1 .*│/);
    await editor.keys("j");
  }
});

test.each(["s", "<C-w>l:q<CR><C-w>t"])(
  "no line is hidden after %s ends a diff that was scrolled to its end",
  async (keys) => {
    await using box = new Sandbox();
    const cut = box.write("cut.txt", numbered({}, 8));
    const { editor, claude, review, is } = await changed(box);
    await claude.write(cut, numbered({}, 1));
    await review();
    await editor.keys("Gs");
    await is("vim.fn.winnr('$')", 3);
    await editor.command("call win_execute(win_getid(2), 'normal! Gzt')");
    await editor.keys(keys);
    await is("vim.fn.winnr('$')", 2);
    await editor.keys("k");
    await shows(editor, /line 8 .*\n▌ eight/);
  },
);

test("a group's caption and details stand above the old lines", async () => {
  await using box = new Sandbox();
  const { editor, claude, b, review } = await changed(box);
  await claude.write(b, numbered({ 8: "row 8", 18: "row 18", 28: "row 28" }));
  await review("b.txt");
  await shows(editor, /One place of the group.*\n(.*┆.*\n)+ *line 8 .*\n▌ row 8/);
});

test("a change with no lines has its details too", async () => {
  await using box = new Sandbox();
  const { editor, claude, review } = await changed(box);
  await editor.command("ClaudeCodeKeep all");
  await claude.shell("mv b.txt c.txt");
  await review("c.txt");
  await shows(editor, /┆ Made by Bash: mv b\.txt c\.txt/);
});

test("gg goes to the first hunk, as G goes to the last", async () => {
  await using box = new Sandbox();
  const { editor, review } = await changed(box);
  await review();
  await editor.keys("G");
  await shows(editor, /▌ eight/);
  await editor.keys("gg");
  await shows(editor, /▌ three/);
});

test.each([0, 8])(
  "side by side, scrolling passes over no line of a tall hunk, with scrolloff=%d",
  async (scrolloff) => {
    await using box = new Sandbox();
    const block = (word: string) => numbered().replaceAll("line", word);
    const top = numbered({}, 5);
    const path = box.write("tall.txt", `${top}${block("gone")}a\nb\nc\nend\n`);
    const { editor, claude, review, is } = await changed(box);
    await claude.write(path, `${top}a\nb\nc\n${block("new")}end\n${block("tail")}`);
    await claude.write(`${box.project}/fresh.txt`, block("fresh"));
    await editor.command(`set lines=16 scrolloff=${scrolloff}`);
    for (const [file, words] of [
      ["tall.txt", ["gone", "new", "tail"]],
      ["fresh.txt", ["fresh"]],
    ] as const) {
      await review(file);
      await editor.keys("s");
      await is("vim.fn.winnr('$')", 3);
      for (const key of ["<C-f>", "<C-b>"]) {
        let seen = await screen(editor);
        for (let press = 0; press < 30; press++) {
          await editor.lua(`vim.api.nvim_feedkeys(vim.keycode(...), "x", false)`, key);
          seen += await screen(editor);
        }
        const lines = words.flatMap((word) => block(word).trimEnd().split("\n"));
        expect(lines.filter((line) => !seen.includes(`${line} `))).toEqual([]);
      }
      await editor.keys("q");
      await is("vim.fn.tabpagenr('$')", 1);
    }
  },
);

test.skipIf(Tmux.missing)("a verdict takes the last key's message away, but not a warning", async () => {
  await using box = new Sandbox();
  const path = box.write("a.txt", numbered());
  const tmux = Tmux.neovim(box);
  await until("the lock file", () => box.locks()[0]);
  const claude = await HookedSession.start(box);
  await claude.write(path, CHANGED);
  tmux.command("ClaudeCodeReview");
  await tmux.shows("0 of 2 reviewed");
  tmux.type("x");
  await tmux.shows("1 of 2 reviewed");
  tmux.type("u");
  await tmux.shows(/0 of 2 reviewed[\s\S]*Undid the revert/);
  tmux.type("x");
  await tmux.shows(/^(?![\s\S]*Undid)[\s\S]*1 of 2 reviewed/);
  tmux.command(`lua require("claudecode.util.messages").warn(("beware"):upper())`);
  await tmux.shows("BEWARE");
  tmux.type("a");
  await tmux.shows(/2 of 2 reviewed[\s\S]*BEWARE/);
});

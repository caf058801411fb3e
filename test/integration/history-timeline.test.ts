import { expect, test } from "bun:test";
import { join } from "node:path";
import { Editor, Sandbox, until } from "../support";
import { numbered } from "../support/changes";
import { file, openHistory } from "../support/history";
import { HookedSession } from "../support/hooks";

const HISTORY = `for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    if vim.bo[buf].filetype == ... then return table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, false), "\\n") end
  end
  return ""`;

async function shows(editor: Editor, pattern: RegExp, filetype = "claudecode-history"): Promise<string> {
  let text = "";
  const matches = async () => {
    text = await editor.lua(HISTORY, filetype);
    return pattern.test(text);
  };
  await until(`${pattern}`, matches).catch(() => {});
  expect(text).toMatch(pattern);
  return text;
}

const line = (editor: Editor) => editor.lua<string>("return vim.api.nvim_get_current_line()");

/** Turn 1 changes lines 3 and 30 of a.txt, and turn 2 makes b.txt. The cursor is in the history. */
async function twoTurns(box: Sandbox) {
  const path = box.write("a.txt", numbered());
  box.commit();
  const editor = await Editor.start(box);
  const claude = await HookedSession.start(box, editor);
  await claude.prompt("first\n%{1}\0\x1b");
  await claude.write(path, numbered({ 3: "three", 30: "thirty" }));
  await claude.post("Stop");
  await claude.prompt("second");
  await claude.write(join(box.project, "b.txt"), "b\n");
  await claude.post("Stop");
  await editor.edit(path);
  await editor.command("set number | ClaudeCodeHistory");
  await shows(
    editor,
    /^2 {2}now .* unreviewed {2}second\n +b.txt {2}\+1 -0\n1 .* first %\{1\}\ufffd\ufffd\n +a.txt {2}\+2 -2$/,
  );
  return { editor, claude, path };
}

test("with no turns there is a message, and no window", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box);
  await editor.command("ClaudeCodeHistory");
  await until("the message", async () => (await editor.notes()).some(({ text }) => text.includes("No turn")));
  expect(await editor.lua<number>(`return vim.fn.winnr("$")`)).toBe(1);
});

test.each(["<Esc>", "q", "g?"])("%s closes the list of keys, and leaves the history open", async (key) => {
  await using box = new Sandbox();
  const { editor } = await twoTurns(box);
  const windows = () => editor.lua<number>("return #vim.api.nvim_list_wins()");
  await editor.keys("g?");
  await until("the list", async () => (await windows()) === 3);
  await editor.keys(key);
  await until("the list to close", async () => (await windows()) === 2);
  expect(await editor.lua<string>("return vim.bo.filetype")).toBe("claudecode-history");
});

test("keys revert, undo and rewind the turn under the cursor, which stays there as turns arrive", async () => {
  await using box = new Sandbox();
  const { editor, claude } = await twoTurns(box);
  await editor.command("4");
  await claude.prompt("third");
  await claude.write(join(box.project, "c\n.txt"), "c\n");
  await shows(editor, /^3 .*third\n +c\ufffd.txt/);
  expect(await line(editor)).toContain("a.txt");
  await editor.keys("r");
  await shows(editor, /^2 .* unreviewed .*\n.*\n1 .* reverted/m);
  expect(box.read("a.txt")).toBe(numbered());
  await editor.keys("u");
  await shows(editor, /^1 .* unreviewed/m);
  await editor.lua("vim.ui.select = function(items, _, choose) choose(items[1]) end");
  await editor.keys("3G<Plug>(ClaudeCodeHistoryRewind)");
  await shows(editor, /^3 .* reverted .*\n.*\n2 .* reverted .*\n.*\n1 .* unreviewed/);
  expect(await editor.complaints()).toEqual([]);
});

test("a turn's state follows verdicts, `u`, and changes by other means", async () => {
  await using box = new Sandbox();
  const { editor, claude } = await twoTurns(box);
  const after = async (command: string, state: string) => {
    await editor.command(command);
    await shows(editor, new RegExp(`^1 .* {2}${state} +first`, "m"));
  };
  await after("wincmd p | 3ClaudeCodeHunkReject", "partly reverted");
  await until("the buffer", async () => (await editor.lua(`return vim.fn.getline(3)`)) === "line 3");
  await after("undo | write", "unreviewed");
  await after("3ClaudeCodeHunkAccept", "partly kept");
  await after("ClaudeCodeKeep 1", "kept");
  await after("ClaudeCodeRevert 1", "reverted");
  await after("ClaudeCodeRevert undo", "kept");
  await claude.prompt("third");
  await claude.shell("rm b.txt");
  await shows(editor, /^2 .* gone/m);
});

test("the diff opens at the file, and omits what is excluded now", async () => {
  await using box = new Sandbox();
  const names = ["a.txt", "b.txt", "c.secret"];
  openHistory(box).turn(
    names.map((name) => ({ path: box.write(name, "x\r\n"), before: file(""), after: file("x\r\n") })),
  );
  const editor = await Editor.start(box, { exclude: ["*.secret"] });
  await editor.command("ClaudeCodeHistory");
  await shows(editor, /b.txt/);
  await editor.keys("3Gd");
  expect(await shows(editor, /^# c.secret is left out.*\n\+x$/s, "diff")).not.toContain("b/c.secret");
  expect(await line(editor)).toBe("diff --git a/b.txt b/b.txt");
  await editor.keys("q");
  await until("the history", async () => /b.txt +\+1/.test(await line(editor)));
});

test("a number means the buffer's project, wherever Neovim has gone, and after the binary restarts", async () => {
  await using box = new Sandbox();
  const { editor } = await twoTurns(box);
  await editor.command(`cd ${box.home}/tmp | ClaudeCodeStop | ClaudeCodeStart`);
  expect(await editor.lua<string[]>(`return vim.fn.getcompletion("ClaudeCodeRewind ", "cmdline")`)).toEqual(["2", "1"]);
  await editor.command("ClaudeCodeRevert 1");
  await shows(editor, /^1 .* reverted/m);
  expect(box.read("a.txt")).toBe(numbered());
});

test("neither a file opened from it nor a :mksession file gets anything of the buffer", async () => {
  await using box = new Sandbox();
  const { editor } = await twoTurns(box);
  await editor.command("only | mksession ../session.vim");
  expect(box.read("../session.vim")).not.toContain("claudecode-history");
  await editor.keys("2G<CR>");
  await until("the file", async () => (await line(editor)) === "b");
  const options = "return { vim.wo.number, vim.wo.wrap, vim.wo.cursorline, vim.wo.winbar }";
  expect(await editor.lua<unknown[]>(options)).toEqual([true, true, false, ""]);
  await editor.command("wincmd p | edit a.txt");
  expect(await editor.lua<unknown[]>(options)).toEqual([true, true, false, ""]);
  expect(await editor.lua<string>(HISTORY, "claudecode-history")).toBe("");
});

test("a long history comes in pages, and says what is left out", async () => {
  await using box = new Sandbox();
  const { turn, store } = openHistory(box);
  const made = (name: string) => ({ path: join(box.project, name), before: file(""), after: file(numbered({}, 900)) });
  store.write(() => {
    for (let number = 1; number < 250; number++) turn([{ ...made(`f${number}`), after: file("x") }]);
    turn(Array.from({ length: 30 }, (_, index) => made(`many${index}`)));
  });
  const editor = await Editor.start(box);
  await editor.command("ClaudeCodeHistory");
  await shows(editor, /and 20 more.*Turns 1 to 50 are not shown[^\n]*$/s);
  await editor.keys("G<CR>");
  await shows(editor, /\n1 .*\n +f1 .*$/);
  expect(await line(editor)).toStartWith("50 ");
  await editor.keys("ggd");
  await shows(editor, /# Cut at 20000 lines.*--turn 250$/, "diff");
});

test("a turn that only changes the mode of a file with hunks is unreviewed, and is kept with them", async () => {
  await using box = new Sandbox();
  const { editor, claude } = await twoTurns(box);
  await claude.prompt("third");
  await claude.shell("chmod +x a.txt b.txt");
  await shows(editor, /^3 .* unreviewed +third\n +a.txt +\+0 -0\n +b.txt +\+0 -0\n/);
  await editor.command("ClaudeCodeKeep all");
  await shows(editor, /^3 .* kept +third\n +a.txt +\+0 -0\n +b.txt +\+0 -0\n/);
});

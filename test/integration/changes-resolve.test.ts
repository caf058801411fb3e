import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { Editor, HookedSession, Sandbox } from "../support";
import { complaint, listed, numbered, verdict } from "../support/changes";
import { until } from "../support/until";

const block = (ours: string, theirs: string) =>
  `<<<<<<< your edits\n${ours}\n=======\n${theirs}\n>>>>>>> before Claude`;

/** Claude has changed lines 5 and 20 of a.txt, which is open. */
async function start(box: Sandbox, dress = (text: string) => text) {
  const path = box.write("a.txt", dress(numbered()));
  box.commit();
  const editor = await Editor.start(box);
  const claude = await HookedSession.start(box, editor);
  await claude.write(path, dress(numbered({ 5: "five", 20: "twenty" })));
  await editor.edit(path);
  const text = () => editor.lua<string>(`return table.concat(vim.fn.getline(1, "$"), "\\n") .. "\\n"`);
  const isIn = (pattern: string) =>
    until(pattern, () => editor.lua(`return vim.fn.bufname():find(...) ~= nil`, pattern));
  return {
    editor,
    claude,
    path,
    text,
    isIn,
    /** Types the keys, and gives the text of the conflict that they open. */
    async open(keys = ":ClaudeCodeResolve<CR>") {
      await editor.keys(keys);
      await isIn("revert conflict");
      return text();
    },
    async accept(result: string) {
      const before = (await editor.notes()).length;
      await editor.lua(`vim.api.nvim_buf_set_lines(0, 0, -1, false, ...)`, result.split("\n").slice(0, -1));
      await editor.keys(":w<CR>");
      return (await until("the outcome", async () => (await editor.notes())[before])).text;
    },
  };
}

test("a hunk that a revert left is resolved by hand, Claude hears of it, and undo takes it back", async () => {
  await using box = new Sandbox();
  const crlf = (text: string) => text.replaceAll("\n", "\r\n");
  const { editor, claude, open, accept } = await start(box, crlf);
  expect(await verdict(editor, "ClaudeCodeResolve")).toContain("No hunk has a conflict");
  await editor.command("call setline(5, 'five, mine') | write");
  expect(await verdict(editor, "5ClaudeCodeHunkReject")).toContain(":ClaudeCodeResolve opens");
  expect(await open("<Plug>(ClaudeCodeResolve)")).toBe(numbered({ 5: block("five, mine", "line 5"), 20: "twenty" }));
  expect(await accept(numbered({ 5: "line 5\n>>>>>>> before Claude", 20: "twenty" }))).toContain("marker on line 6");
  expect(await accept(numbered({ 5: "line 5, mine", 20: "twenty" }))).toContain("Resolved the conflict in a.txt.");
  expect([box.read("a.txt"), await listed(editor)]).toEqual([
    crlf(numbered({ 5: "line 5, mine", 20: "twenty" })),
    ["a.txt:20"],
  ]);
  expect(JSON.stringify(await claude.prompt("go on"))).toMatch(/reverted all or part of your change.*line 5, mine/);
  expect(await verdict(editor, "ClaudeCodeStage")).toContain("nothing to stage");
  await verdict(editor, "ClaudeCodeRevert undo");
  expect(box.read("a.txt")).toBe(crlf(numbered({ 5: "five, mine", 20: "twenty" })));
  expect(await listed(editor, "", { text: true })).toEqual([
    expect.stringMatching(/:5.*edited since/),
    expect.stringContaining(":20"),
  ]);
});

test("unsaved edits are in the conflict, and neither those nor later ones are lost", async () => {
  await using box = new Sandbox();
  const { editor, path, open, accept, text } = await start(box);
  await editor.command("call setline(1, 'top') | call setline(5, 'five, mine')");
  expect(await open()).toBe(numbered({ 1: "top", 5: block("five, mine", "line 5"), 20: "twenty" }));
  await editor.lua(`vim.fn.setbufline(..., 30, "later")`, path);
  await accept(numbered({ 1: "top", 5: "line 5", 20: "twenty" }));
  const others = { 1: "top", 20: "twenty", 30: "later" };
  expect(box.read("a.txt")).toBe(numbered(others));
  await until("the buffer", async () => (await text()) === numbered(others));
  await verdict(editor, "ClaudeCodeRevert undo");
  expect(box.read("a.txt")).toBe(numbered({ ...others, 5: "five, mine" }));
});

test("if the same lines change again while the conflict is open, nothing is written and the accepted text is kept", async () => {
  await using box = new Sandbox();
  const { editor, open, accept } = await start(box);
  await editor.command("call setline(5, 'five, mine') | write");
  await open();
  expect(await verdict(editor, "ClaudeCodeResolve")).toContain("open already");
  box.write("a.txt", numbered({ 5: "five, again", 20: "twenty" }));
  await accept(numbered({ 5: "resolved", 20: "twenty" }));
  await complaint(editor, "the same lines have changed again");
  await complaint(editor, "recovers it");
  expect(box.read("a.txt")).toBe(numbered({ 5: "five, again", 20: "twenty" }));
});

test("m in the panel opens the conflict and comes back, and choosing the text as it is keeps the hunk", async () => {
  await using box = new Sandbox();
  const { editor, open, accept, isIn } = await start(box);
  await editor.command("call setline(5, 'five, mine') | write");
  await open(":ClaudeCodeReview<CR>m");
  expect(await accept(box.read("a.txt"))).toBe("Kept a.txt as it is. :ClaudeCodeKeep undo takes it back.");
  await isIn("Review");
  await editor.keys("q");
  expect(await listed(editor)).toEqual(["a.txt:20"]);
  await verdict(editor, "ClaudeCodeKeep undo");
  expect(await listed(editor)).toEqual(["a.txt:5", "a.txt:20"]);
});

test("what the revert of a kept turn left opens at once, by its number, and from that turn's panel", async () => {
  await using box = new Sandbox();
  const { editor, open, accept, isIn } = await start(box);
  await verdict(editor, "ClaudeCodeKeep all");
  await editor.command("call setline(5, 'five, mine') | write | enew");
  for (const command of ["Revert 1", "Revert undo"]) await verdict(editor, `ClaudeCode${command}`);
  expect(await verdict(editor, "ClaudeCodeResolve")).toContain("No hunk has a conflict");
  expect(await verdict(editor, "ClaudeCodeRevert 1")).toContain(":ClaudeCodeResolve opens");
  const conflict = numbered({ 5: block("five, mine", "line 5") });
  for (const keys of [":ClaudeCodeResolve<CR>", ":ClaudeCodeResolve 1<CR>"]) {
    expect(await open(keys)).toBe(conflict);
    await editor.command("ClaudeCodeDiffDeny");
    await isIn("^$");
  }
  expect(await open(":ClaudeCodeReview 1<CR>m")).toBe(conflict);
  await accept(numbered());
  expect(box.read("a.txt")).toBe(numbered());
  expect(await verdict(editor, "ClaudeCodeResolve 1")).toBe("Nothing of turn 1 is left to resolve.");
  expect(await verdict(editor, "ClaudeCodeStage")).toContain("nothing to stage");
});

test("an empty text removes a file that Claude created, and undo brings it back", async () => {
  await using box = new Sandbox();
  const { editor, claude, open, accept } = await start(box);
  const path = `${box.project}/new.txt`;
  await claude.write(path, "one\ntwo\n");
  box.write("new.txt", "one\ntwo, mine\n");
  expect(await open()).toBe("<<<<<<< your edits\none\ntwo, mine\n=======\n>>>>>>> before Claude\n");
  await accept("\n");
  expect(existsSync(path)).toBe(false);
  await verdict(editor, "ClaudeCodeRevert undo");
  expect(box.read("new.txt")).toBe("one\ntwo, mine\n");
  expect(await listed(editor)).toContain("new.txt:1");
});

test("lines that another turn wrote are not called the user's", async () => {
  await using box = new Sandbox();
  const { editor, claude, path, open, accept } = await start(box);
  await claude.prompt("again");
  await claude.write(path, numbered({ 5: "cinq", 20: "vingt" }));
  await until("the buffer", async () => (await editor.lines(path))?.[4] === "cinq");
  await editor.command("call append(20, 'mine') | write");
  const text = await open(":ClaudeCodeResolve 1<CR>");
  expect(text).toContain("<<<<<<< Claude's turn 2\ncinq\n");
  expect(text).not.toContain("<<<<<<< your edits\n");
  expect(await accept(numbered({ 5: "<<<<<<< Claude's turn 2" }))).toContain("marker on line 5");
});

test("a conflict with a later turn is not said to be with the user's edits", async () => {
  await using box = new Sandbox();
  const { editor, claude, path, open } = await start(box);
  await claude.post("Stop");
  await claude.prompt();
  await claude.edit(path, "five", "FIVE");
  await verdict(editor, "ClaudeCodeRevert 1");
  expect(await open(":ClaudeCodeResolve 1<CR>")).toContain("<<<<<<< Claude's turn 2");
  expect(await complaint(editor, "resolve the markers")).not.toContain("your");
});

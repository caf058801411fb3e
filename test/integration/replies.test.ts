import { expect, test } from "bun:test";
import { Editor, HookedSession, Sandbox, until } from "../support";

const LINES = "one two three\n".repeat(20);
const WHERE = `return ("%s:%d:%d"):format(vim.fn.expand("%:."), vim.fn.line("."), vim.fn.col("."))`;
const LISTED = `return vim.tbl_map(function(entry)
  return ("%s:%d:%d"):format(vim.fn.fnamemodify(vim.fn.bufname(entry.bufnr), ":."), entry.lnum, entry.col)
end, vim.fn.getqflist())`;

async function answer(session: HookedSession, text: string): Promise<void> {
  await session.post("Stop", { last_assistant_message: text });
  const kept = `return (require("claudecode.features.replies").last() or {}).text == ...`;
  await until("the answer", () => session.editor.lua(kept, text));
}

const lastNote = async (editor: Editor) => (await editor.notes()).at(-1)?.text;

test("the places of an answer go to the quickfix list, however they are written", async () => {
  await using box = new Sandbox();
  for (const name of ["a.txt", "my notes/b c.txt", "c.txt", "app/[id]/(x)/é.tsx", "Makefile", "build", "sub/d.txt"])
    box.write(name, LINES);
  const editor = await Editor.start(box);
  const session = await HookedSession.start(box, editor);
  await editor.command("ClaudeCodeReply!");
  expect(await lastNote(editor)).toBe("There is no answer from Claude yet.");

  for (const [text, ...places] of [
    ["See a.txt:3, then a.txt:4:5. Again a.txt:3 and a.txt.", "a.txt:3:0", "a.txt:4:5"],
    ["`a.txt:3-9`, **a.txt:4**, `a.txt`:5 and `a.txt` (line 6)", "a.txt:3:0", "a.txt:4:0", "a.txt:5:0", "a.txt:6:0"],
    ["@a.txt#L3-L5 (./a.txt#L4C2)\r\n—a.txt:5—", "a.txt:3:0", "a.txt:4:2", "a.txt:5:0"],
    [
      "[c.txt](a.txt#L3), [there:4](a.txt), [x](my%20notes/b%20c.txt:5)",
      "a.txt:3:0",
      "a.txt:4:0",
      "my notes/b c.txt:5:0",
    ],
    ["In my notes/b c.txt:2 and `my notes/b c.txt:3`", "my notes/b c.txt:2:0", "my notes/b c.txt:3:0"],
    [`${box.project}/a.txt:2 file://${box.project}/a.txt#L3 ~/project/c.txt:4`, "a.txt:2:0", "a.txt:3:0", "c.txt:4:0"],
    [
      "To build, see `Makefile`, c.txt. And app/[id]/(x)/é.tsx:7",
      "Makefile:1:0",
      "c.txt:1:0",
      "app/[id]/(x)/é.tsx:7:0",
    ],
  ]) {
    await answer(session, text!);
    await editor.command("ClaudeCodeReply!");
    expect(await editor.lua<string[]>(LISTED)).toEqual(places);
    expect(await editor.lua<string>("return vim.bo.buftype")).toBe("");
  }

  session.cwd = `${box.project}/sub`;
  await answer(session, "d.txt:2 and a.txt:3");
  await editor.command("ClaudeCodeReply!");
  expect(await editor.lua<string[]>(LISTED)).toEqual(["sub/d.txt:2:0", "a.txt:3:0"]);

  await answer(session, "At 10:30, gone.txt:3, other/a.txt:3, a.txt.bak:2 and https://example.com/a.txt:80 in `sub`");
  await editor.command("ClaudeCodeReply!");
  expect(await lastNote(editor)).toContain("names no file");
  expect(await editor.lua<string[]>(LISTED)).toHaveLength(2);
});

test("gf follows a place from the answer, which stays in view", async () => {
  await using box = new Sandbox();
  for (const name of ["a.txt", "b %c.txt"]) box.write(name, LINES);
  const editor = await Editor.start(box);
  const session = await HookedSession.start(box, editor);
  await answer(session, "an older one");
  await editor.command("ClaudeCodeReply");
  await answer(session, "# Found\n`a.txt:3:5`, [the other](<b %c.txt#L7>) and a.txt:99 end");
  for (const [word, place] of [
    ["3:5", "a.txt:3:5"],
    ["other", "b %c.txt:7:1"],
    ["and", "a.txt:20:1"],
  ]) {
    await editor.command("ClaudeCodeReply");
    expect(await editor.lua<unknown>("return { vim.bo.filetype, vim.fn.getline(1) }")).toEqual(["markdown", "# Found"]);
    await editor.command(`call search('${word}') | normal gf`);
    expect(await editor.lua<string>(WHERE)).toBe(place!);
    expect(await editor.lua<number>(`return vim.fn.winnr("$")`)).toBe(2);
  }
  await editor.command("ClaudeCodeReply | normal gf");
  expect(await lastNote(editor)).toContain("names no file");
  await editor.command("normal q");
  expect(await editor.lua<number>(`return vim.fn.winnr("$")`)).toBe(1);
});

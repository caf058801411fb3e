// It needs no shell, signal or file mode, so the workflow also runs it on Windows.
import { expect, test } from "bun:test";
import { Editor, HookedSession, Sandbox, until } from "../support";
import { listed, numbered, verdict } from "../support/changes";

test("an edit reaches its buffer, is listed, and is reverted", async () => {
  await using box = new Sandbox();
  const path = box.write("src/a.txt", numbered());
  box.commit();
  const editor = await Editor.start(box);
  await editor.edit(path);
  const buffer = await editor.lua<number>("return vim.api.nvim_get_current_buf()");
  const claude = await HookedSession.start(box, editor);
  await claude.edit(path, "line 5\n", "five\n");
  await until("the buffer", async () => (await editor.lua("return vim.fn.getbufoneline(..., 5)", buffer)) === "five");
  expect(await listed(editor)).toEqual(["a.txt:5"]);
  await verdict(editor, "ClaudeCodeRevert all");
  expect(box.read("src/a.txt")).toBe(numbered());
});

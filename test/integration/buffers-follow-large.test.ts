import { expect, test } from "bun:test";
import { Editor, HookedSession, Sandbox, until } from "../support";

const text = (changes: Record<number, string> = {}) =>
  Array.from({ length: 20_000 }, (_, index) => `${changes[index + 1] ?? `line ${index + 1}`}\n`).join("");

test.each(["\n", "\r\n"])("a large buffer follows writes, a save and unsaved edits, with line ends %j", async (end) => {
  await using box = new Sandbox();
  const file = (changes = {}) => text(changes).replaceAll("\n", end);
  const path = box.write("big.txt", file());
  const editor = await Editor.start(box);
  const claude = await HookedSession.start(box, editor);
  const shows = (changes: Record<number, string>) =>
    until("the buffer", async () => `${(await editor.lines(path))?.join("\n")}\n` === text(changes));
  await editor.edit(path);
  await editor.command("15000mark a");
  await claude.write(path, file({ 100: "é\ntwo" }));
  await shows({ 100: "é\ntwo" });
  await editor.command("call setline(1, 'saved') | write");
  await claude.write(path, file({ 100: "é\ntwo", 200: "b" }));
  await shows({ 100: "é\ntwo", 200: "b" });
  await editor.command("call setline(2, 'unsaved')");
  await claude.write(path, file({ 200: "c" }));
  await shows({ 2: "unsaved", 200: "c" });
  expect([await editor.lua(`return vim.fn.line("'a")`), await editor.complaints()]).toEqual([15000, []]);
});

import { expect, test } from "bun:test";
import { Editor, Sandbox } from "../support";

// The path of a Neovim older than 0.10, such as Debian 12's.
const old = process.env.OLD_NVIM;

test.skipIf(!old)("an old Neovim gets one message that names the version needed, and no server", async () => {
  await using box = new Sandbox(old);
  const editor = await Editor.bare(box);
  await editor.lua(`require("claudecode").setup({})`);
  expect(await editor.lua(`return (require("claudecode").start())`)).toBe(false);
  const messages = await editor.lua<string>(`return vim.fn.execute("messages")`);
  const said = [
    ...messages.split("\n").filter((line) => line && !line.startsWith("Error detected while")),
    ...(await editor.complaints()),
  ];
  expect(said).toEqual([expect.stringContaining("0.10")]);
  expect(editor.binaries()).toEqual([]);
});

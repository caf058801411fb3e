import { expect, test } from "bun:test";
import { Editor, Sandbox } from "../support";
import { findNeovim } from "../support/toolchain/locate";

// Needs a working 0.9.5 on the PATH or in .tools/nvim-0.9.5. conda-forge has one, but it does not start.
const old = findNeovim("0.9.5");

test.skipIf(!old)("Neovim 0.9 gets one message that names the version needed, and no server", async () => {
  await using box = new Sandbox(old);
  const editor = await Editor.bare(box);
  await editor.lua(`require("claudecode").setup({})`);
  const messages = await editor.lua<string>(`return vim.fn.execute("messages")`);
  const said = [...messages.split("\n").filter(Boolean), ...(await editor.complaints())];
  expect(said).toEqual([expect.stringContaining("0.10")]);
  expect(editor.sidecars()).toEqual([]);
});

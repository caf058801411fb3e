import { expect, test } from "bun:test";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { Client, Editor, isRunning, Sandbox, until } from "../support";

async function openLog(editor: Editor): Promise<string> {
  await editor.command("ClaudeCodeLog");
  return until("the log's window", () => editor.lua<string>("return vim.api.nvim_buf_get_name(0)"));
}

test(":ClaudeCodeLog opens the binary's log, which never holds the token", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box, { log_level: "trace" });
  const { port, authToken } = editor.lock;
  await expect(Client.connect(box, editor.lock, { origin: "null" })).rejects.toThrow();
  await (await Client.connect(box, editor.lock)).call("getOpenEditors");
  const path = await openLog(editor);
  expect(path).toStartWith(box.home);
  expect((await editor.lines(path))!.join("\n")).toContain(String(port));
  const binaries = editor.binaries();
  await editor.command("ClaudeCodeStop");
  await until("the binary to end", () => !binaries.some(isRunning));
  expect(readFileSync(path, "utf8")).not.toContain(authToken);
});

test("the log is bounded", async () => {
  await using box = new Sandbox();
  const first = await Editor.start(box);
  const path = await openLog(first);
  const size = 32 << 20;
  writeFileSync(path, Buffer.alloc(size, "an old line\n"));
  const second = await Editor.start(box, { log_level: "trace" });
  await Client.connect(box, second.lock);
  await until("the log to shrink", () => (statSync(path, { throwIfNoEntry: false })?.size ?? size) < size / 2);
  expect(await openLog(second)).toBe(path);
});

test(":ClaudeCodeLog keeps unsaved text, also when the server never ran", async () => {
  await using box = new Sandbox();
  const editor = await Editor.bare(box);
  const path = box.write("a.txt", "");
  await editor.lua(`require("claudecode").setup({ auto_start = false }); vim.o.hidden = false`);
  await editor.edit(path);
  await editor.command("call setline(1, 'typed')");
  await editor.command("ClaudeCodeLog");
  expect(await editor.lines(path)).toEqual(["typed"]);
});

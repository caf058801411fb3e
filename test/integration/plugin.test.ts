import { expect, test } from "bun:test";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Client, Editor, Sandbox, TAB, until } from "../support";

const terminalWindows = (editor: Editor) =>
  editor.lua<number>(`return #vim.tbl_filter(function(win) return win.terminal == 1 end, vim.fn.getwininfo())`);

/** What a command tells the user, by notification or by message. */
async function told(editor: Editor, command: string): Promise<string> {
  const before = (await editor.notes()).length;
  const echoed = await editor.lua<string>("return vim.fn.execute(...)", command);
  const noted = async () => (await editor.notes()).slice(before).map(({ text }) => text);
  return echoed || until(`${command} to report`, async () => (await noted()).join("\n"));
}

test("setup() returns without waiting for the binary", async () => {
  await using box = new Sandbox();
  const editor = await Editor.bare(box);
  // Waiting for a job means running the event loop, which would run the scheduled function.
  const waited = await editor.lua(`local waited = false
    vim.schedule(function() waited = true end)
    require("claudecode").setup()
    return waited`);
  expect(waited).toBe(false);
  expect((await until("the lock file", () => box.locks()[0])).pid).toBe(editor.process.pid!);
});

test("a first read of state.port gives the port", async () => {
  await using box = new Sandbox();
  const editor = await Editor.bare(box);
  const port = await editor.lua(`require("claudecode").setup(); return require("claudecode").state.port`);
  expect(box.locks().map((lock) => lock.port)).toEqual([port]);
});

test("start() returns the port, with the lock file written", async () => {
  await using box = new Sandbox();
  const editor = await Editor.bare(box);
  expect(await editor.startBinary()).toEqual([true, box.locks()[0]!.port, true]);
});

test("the binary is a direct child, and no command line holds the token", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box);
  const argvs = await editor.lua(
    "return vim.tbl_map(function(chan) return chan.argv or {} end, vim.api.nvim_list_chans())",
  );
  expect(editor.binaries()).toHaveLength(1);
  expect(argvs.join()).toContain("claudecode-nvim");
  expect(argvs.join()).not.toContain(editor.lock.authToken);
});

test("the binary runs no code from the project, nor from Bun's variables", async () => {
  await using box = new Sandbox();
  const script = box.write(
    "preload.js",
    `require("fs").writeFileSync(${JSON.stringify(join(box.project, "ran"))}, "")`,
  );
  box.write("bunfig.toml", `preload = ["./preload.js"]`);
  Object.assign(box.env, { BUN_OPTIONS: `--preload ${script}`, BUN_BE_BUN: "1" });
  await Editor.start(box);
  expect(existsSync(join(box.project, "ran"))).toBe(false);
});

test("Start, Stop and Status control the server and report on it, however often they are given", async () => {
  await using box = new Sandbox();
  const editor = await Editor.bare(box);
  await editor.lua(`require("claudecode").setup({ auto_start = false })`);
  expect(await told(editor, "ClaudeCodeStatus")).toMatch(/not running|stopped/i);
  expect(editor.binaries()).toEqual([]);
  for (const commands of [
    ["Start", "Start"],
    ["Stop", "Stop", "Start"],
    ["Stop", "Start", "Stop", "Start"],
  ]) {
    await editor.lua(`for _, name in ipairs(...) do vim.cmd("ClaudeCode" .. name) end`, commands);
    const port = await editor.lua(`return require("claudecode").state.port`);
    await until("one server", () => editor.binaries().length === 1 && box.locks().length === 1);
    const lock = box.locks()[0]!;
    expect(lock.port).toBe(port);
    await Client.connect(box, lock);
    await until("the connection", () => editor.isConnected());
    const status = await told(editor, "ClaudeCodeStatus");
    expect(status).toContain(String(port));
    expect(status).not.toContain(lock.authToken);
  }
  await editor.command("ClaudeCodeStop");
  expect(await editor.isConnected()).toBe(false);
});

test(":ClaudeCode shows and hides one terminal, whose program is told where the server is", async () => {
  await using box = new Sandbox();
  const script = box.write("claude.sh", `#!/bin/sh\necho "$*" >> starts\nenv > env.tmp\nmv env.tmp env\nexec cat\n`);
  chmodSync(script, 0o755);
  const editor = await Editor.start(box, { terminal_cmd: script, terminal: { provider: "native" } });
  await editor.command("ClaudeCode --resume");
  await until("the program", () => existsSync(join(box.project, "env")));
  const wanted = [
    `CLAUDE_CODE_SSE_PORT=${editor.lock.port}`,
    "ENABLE_IDE_INTEGRATION=true",
    "FORCE_CODE_TERMINAL=true",
  ];
  expect(box.read("env").split("\n")).toEqual(expect.arrayContaining(wanted));
  for (const windows of [0, 1]) {
    await editor.command("ClaudeCode");
    expect(await terminalWindows(editor)).toBe(windows);
  }
  expect(box.read("starts")).toBe("--resume\n");
});

test("with the none provider, :ClaudeCode opens nothing", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box);
  await editor.command("ClaudeCode");
  expect(await editor.lua("return { #vim.api.nvim_list_wins(), #vim.api.nvim_list_bufs() }")).toEqual([1, 1]);
});

test.each(["before", "after"])(":ClaudeCodeAdd and :ClaudeCodeSend mention %s Claude connects", async (when) => {
  await using box = new Sandbox();
  const filePath = box.write("a.txt", "1\n2\n3\n4\n");
  const editor = await Editor.start(box);
  await editor.edit(filePath);
  const early = when === "after" ? await Client.connect(box, editor.lock) : undefined;
  for (const command of ["ClaudeCodeAdd a.txt", "ClaudeCodeAdd a.txt 2 3", "3,4ClaudeCodeSend"])
    await editor.command(command);
  const client = early ?? (await Client.connect(box, editor.lock));
  await until("the mentions", () => client.received("at_mentioned").length >= 3);
  expect(client.received("at_mentioned")).toEqual([
    { filePath },
    { filePath, lineStart: 1, lineEnd: 2 },
    { filePath, lineStart: 2, lineEnd: 3 },
  ]);
});

async function review(box: Sandbox) {
  const path = box.write("a.txt", "one\ntwo\n");
  const editor = await Editor.start(box);
  await editor.edit(path);
  const client = await Client.connect(box, editor.lock);
  const reply = client.openDiff(path, "one\nTWO\n");
  await editor.enterProposal();
  const closed = async () => {
    for (const _ of [1, 2]) expect(await client.call("close_tab", { tab_name: TAB })).toEqual(["TAB_CLOSED"]);
    await until("the layout to return", () => editor.lua("return #vim.api.nvim_list_wins() == 1 and not vim.wo.diff"));
  };
  return { path, editor, reply, closed };
}

test("a review is side by side; :w hands back the amended text, and the buffer follows Claude's write", async () => {
  await using box = new Sandbox();
  const { path, editor, reply, closed } = await review(box);
  expect(await editor.lua("return { vim.fn.winlayout()[1], vim.wo.diff }")).toEqual(["row", true]);
  await editor.keys("Gomine<Esc>:w<CR>");
  expect(await reply).toEqual(["FILE_SAVED", "one\nTWO\nmine\n"]);
  await closed();
  expect(box.read("a.txt")).toBe("one\ntwo\n");
  box.write("a.txt", "one\nTWO\nmine\n");
  await until("the reload", async () => (await editor.lines(path))?.join() === "one,TWO,mine");
  expect(await editor.lua("return vim.bo.modified")).toBe(false);
  expect(await editor.complaints()).toEqual([]);
});

test(":ClaudeCodeDiffDeny rejects, and leaves the file and its buffer alone", async () => {
  await using box = new Sandbox();
  const { path, editor, reply, closed } = await review(box);
  await editor.command("ClaudeCodeDiffDeny");
  expect(await reply).toEqual(["DIFF_REJECTED", TAB]);
  await closed();
  expect(await editor.lines(path)).toEqual(["one", "two"]);
  expect(readFileSync(path, "utf8")).toBe("one\ntwo\n");
});

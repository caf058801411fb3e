import { expect, test } from "bun:test";
import { join } from "node:path";
import { Client, Editor, HookedSession, Sandbox, until } from "../support";

const FIVE = "1\n2\n3\n4\n5\n";

async function start(box: Sandbox, options = {}) {
  const editor = await Editor.start(box, options);
  const client = await Client.connect(box, editor.lock);
  await until("the connection", () => editor.lua(`return require("claudecode").is_claude_connected()`));
  let seen = 0;
  const next = async () => {
    const mention = await until("a mention or an error", async () => {
      expect(await editor.complaints()).toEqual([]);
      return client.received("at_mentioned")[seen];
    });
    seen++;
    return mention;
  };
  return { editor, client, next };
}

test(":ClaudeCodeAdd takes a path however it is written", async () => {
  await using box = new Sandbox();
  const { editor, next } = await start(box);
  const alternate = box.write("other $HOME.txt", FIVE);
  await editor.edit(alternate);
  await editor.edit(box.write("my dir/[id].txt", FIVE));
  box.write("i.txt", "");
  for (const [typed, name] of [
    ["my dir/a b.txt", "my dir/a b.txt"],
    ["my\\ dir/a\\ b.txt", "my dir/a b.txt"],
    ['"my dir/a b.txt"', "my dir/a b.txt"],
    ["'my dir/a b.txt'", "my dir/a b.txt"],
    ["$HOME/[id].txt", "$HOME/[id].txt"],
    ["\\$HOME/\\[id].txt", "$HOME/[id].txt"],
    ["[id].txt", "[id].txt"],
    ["it's `a` *|{b}.txt", "it's `a` *|{b}.txt"],
    ["chapter 2", "chapter 2"],
    ["#notes#", "#notes#"],
    ["%", "my dir/[id].txt"],
    ["%:p", "my dir/[id].txt"],
    ["%:r.md", "my dir/[id].md"],
    ["%:s?id?slug?", "my dir/[slug].txt"],
    ["%:h/a b.txt", "my dir/a b.txt"],
    ["#", "other $HOME.txt"],
    ["~/$HOME/b.txt", "../$HOME/b.txt"],
    ["../project-two/b.txt", "../project-two/b.txt"],
    [join(box.home, "c.txt"), "../c.txt"],
  ] as const) {
    const filePath = box.write(name, FIVE);
    await editor.command(`ClaudeCodeAdd ${typed}`);
    expect(await next()).toEqual({ filePath });
    await editor.command(`ClaudeCodeAdd ${typed} 2 4`);
    expect(await next()).toEqual({ filePath, lineStart: 1, lineEnd: 3 });
  }
  await editor.command("ClaudeCodeAdd %:h");
  expect(await next()).toEqual({ filePath: join(box.project, "my dir") });
  await editor.command("cd my\\ dir");
  await editor.command("ClaudeCodeAdd a b.txt 1 ");
  expect(await next()).toEqual({ filePath: join(box.project, "my dir/a b.txt"), lineStart: 0, lineEnd: 0 });
});

test("a missing file or a bad range is one clear error, and nothing is sent", async () => {
  await using box = new Sandbox();
  const { editor, next } = await start(box);
  const filePath = box.write("a.txt", FIVE);
  for (const [command, error] of [
    ["Add no such.txt 1 2", /no such\.txt: the file does not exist/],
    ["Add *.txt", /does not exist/],
    ["Add %", /has no file/],
    ["Add #", /has no file/],
    ["Add a.txt 0", /range "0".*from 1/],
    ["Add a.txt -1 2", /range "-1 2"/],
    ["Add a.txt 1.5", /range "1.5"/],
    ["Add a.txt x", /range "x"/],
    ["Add a.txt 1 2 3", /range "1 2 3"/],
    ["Add a.txt 1 99999999999", /range/],
    ["Add a.txt 4 2", /first line must not come after/],
    ["Add a.txt 6", /ends at line 5/],
    ["Send", /not a file/],
    ["TreeAdd", /not a supported file explorer/],
  ] as const) {
    await editor.command(`ClaudeCode${command}`);
    expect(await editor.complaints()).toEqual([expect.stringMatching(error)]);
    await editor.lua("_G.notes = {}");
  }
  await editor.command("ClaudeCodeAdd a.txt");
  expect(await next()).toEqual({ filePath });
});

test("completion offers paths that :ClaudeCodeAdd then takes", async () => {
  await using box = new Sandbox();
  const { editor, next } = await start(box);
  await editor.edit(box.write("my dir/a b.txt", ""));
  for (const [typed, name] of [
    ["my<Tab>a<Tab>", "my dir/a b.txt"],
    ["my d<Tab>a <Tab>", "my dir/a b.txt"],
    ['"my d<Tab>a<Tab>', "my dir/a b.txt"],
    ["$H<Tab>[<Tab>", "$HOME/[id].txt"],
    ["%:h/z<Tab>", "my dir/zed.txt"],
    ["%<Tab>", "my dir/a b.txt"],
    ["~/out<Tab>", "../outside.txt"],
    [".h<Tab>", ".hidden"],
  ] as const) {
    const filePath = box.write(name, "");
    await editor.keys(`:ClaudeCodeAdd ${typed}<CR>`);
    expect(await next()).toEqual({ filePath });
  }
  expect(await editor.lua("return vim.fn.getcompletion('ClaudeCodeAdd ', 'cmdline')")).toEqual(["$HOME/", "my\\ dir/"]);
});

test(":ClaudeCodeSend mentions the range, the selection or the line, and ends Visual mode", async () => {
  await using box = new Sandbox();
  const { editor, next } = await start(box);
  const filePath = box.write("../else where/$a [b].txt", FIVE);
  await editor.edit(filePath);
  for (const [keys, lineStart, lineEnd] of [
    [":2,4ClaudeCodeSend<CR>", 1, 3],
    [":%ClaudeCodeSend<CR>", 0, 4],
    ["ggVj:ClaudeCodeSend<CR>", 0, 1],
    ["Gvkk<Cmd>ClaudeCodeSend<CR>", 2, 4],
    ["2G<C-v>j<Cmd>ClaudeCodeSend<CR>", 1, 2],
    ["3GVj<C-g><Cmd>ClaudeCodeSend<CR>", 2, 3],
    ["2GVjj:<C-u>ClaudeCodeSend<CR>", 1, 3],
    ["ggVj<Plug>(ClaudeCodeSend)", 0, 1],
    ["G:ClaudeCodeSend<CR>", 4, 4],
  ] as const) {
    await editor.keys(keys);
    expect(await next()).toEqual({ filePath, lineStart, lineEnd });
    expect(await editor.lua("return vim.fn.mode()")).toBe("n");
  }
});

test("ClaudeCodeSendComplete fires at once for each mention, only while connected", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box);
  const outside = box.write("../b.txt", FIVE);
  box.write("a.txt", FIVE);
  await editor.lua(`_G.events = {}
    vim.api.nvim_create_autocmd("User", {
      pattern = "ClaudeCodeSendComplete", callback = function(event) table.insert(_G.events, event.data) end })`);
  const send = (...args: unknown[]) => editor.lua(`return { require("claudecode").send_at_mention(...) }`, ...args);
  expect(await send("a.txt")).toEqual([true]);
  await Client.connect(box, editor.lock);
  await until("the connection", () => editor.lua(`return require("claudecode").is_claude_connected()`));
  expect(await send("a.txt", 0, 2, "mine")).toEqual([true]);
  expect(await send("missing.txt")).toEqual([false, expect.stringContaining("does not exist")]);
  expect(await send("a.txt", 3, 1)).toEqual([false, expect.stringContaining("range")]);
  await editor.command("ClaudeCodeAdd ../b.txt");
  expect(await editor.lua("return _G.events")).toEqual([
    { file_path: "a.txt", start_line: 0, end_line: 2, context: "mine" },
    { file_path: outside, context: "ClaudeCodeAdd" },
  ]);
});

test.each([false, true])("with focus_after_send = %p", async (focus) => {
  await using box = new Sandbox();
  const options = { focus_after_send: focus, terminal_cmd: "sh -c cat", terminal: { provider: "native" } };
  const editor = await Editor.start(box, options);
  await editor.edit(box.write("a.txt", FIVE));
  const place = () => editor.lua("return { #vim.api.nvim_list_wins(), vim.bo.buftype }");
  await editor.command("ClaudeCodeSend");
  expect(await place()).toEqual([2, ""]);
  const client = await Client.connect(box, editor.lock);
  await until("the queued mention", () => client.received("at_mentioned")[0]);
  await editor.keys("Vj<Cmd>ClaudeCodeSend<CR>");
  await until("the second mention", () => client.received("at_mentioned")[1]);
  expect(await place()).toEqual([2, focus ? "terminal" : ""]);
});

test('mention_target = "all" passes over a `claude -p`, which never connects', async () => {
  await using box = new Sandbox();
  const { editor } = await start(box, { mention_target: "all" });
  await HookedSession.start(box, editor);
  expect(await box.cli("send", box.write("a.txt", FIVE))).toMatchObject({ code: 0, stderr: "" });
});

test("a mention for a Claude outside Neovim does not bring up another's terminal", async () => {
  await using box = new Sandbox();
  const options = { focus_after_send: true, terminal_cmd: "sh -c cat", terminal: { provider: "native" } };
  const editor = await Editor.start(box, options);
  await editor.edit(box.write("a.txt", FIVE));
  await editor.command("ClaudeCodeOpen");
  const pid = await editor.lua("return vim.b.terminal_job_pid");
  await Client.connect(box, editor.lock, {}, pid);
  await editor.command("ClaudeCodeClose");
  const outside = await Client.connect(box, editor.lock);
  await until("both", () => editor.lua(`return require("claudecode.core.sessions").count_connected() == 2`));
  await editor.command("ClaudeCodeAdd a.txt");
  expect(await editor.lua("return #vim.api.nvim_list_wins()")).toBe(1);
  await editor.command("ClaudeCodeAdd a.txt");
  await until("both mentions", () => outside.received("at_mentioned").length === 2);
});

test("a name that starts with ~, and is no user's, is mentioned by its absolute path", async () => {
  await using box = new Sandbox();
  const { editor, next } = await start(box);
  const filePath = box.write("~$report.docx", "");
  await editor.command("ClaudeCodeAdd ~$report.docx");
  expect(await next()).toEqual({ filePath });
});

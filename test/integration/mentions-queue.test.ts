import { expect, test } from "bun:test";
import { Client, Editor, Sandbox, until } from "../support";

const send = (editor: Editor, ...paths: string[]) =>
  editor.lua(`for _, path in ipairs(...) do assert(require("claudecode").send_at_mention(path)) end`, paths);
const names = (client: Client) => client.received("at_mentioned").map(({ filePath }) => filePath.split("/").at(-1));

test("mentions queued before Claude connects arrive once each, in order", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box, { connection_timeout: 60_000 });
  const files = Array.from({ length: 100 }, (_, index) => `f${index}.txt`);
  await send(editor, ...files.map((name) => box.write(name, "")));
  const client = await Client.connect(box, editor.lock);
  await send(editor, box.write("last.txt", ""));
  await until("the last mention", () => names(client).includes("last.txt"));
  expect(names(client)).toEqual([...files, "last.txt"]);
});

test("mentions that expire together give one error that names them", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box, { connection_timeout: 50, connection_wait_delay: 0 });
  await send(editor, box.write("a.txt", ""), box.write("b.txt", ""));
  await until("the error", async () => (await editor.complaints()).length);
  expect(await editor.complaints()).toEqual([expect.stringMatching(/a\.txt, b\.txt: no Claude connected/)]);
});

test("a Claude that is connected but not ready is told apart, and gets nothing", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box, { connection_wait_delay: 600_000 });
  const headers = { "x-claude-code-ide-authorization": editor.lock.authToken };
  const socket = new WebSocket(`ws://127.0.0.1:${editor.lock.port}`, { headers } as never);
  const heard: string[] = [];
  socket.onmessage = ({ data }) => heard.push(String(data));
  box.defer(() => socket.close());
  await until("the socket", () => socket.readyState === WebSocket.OPEN);
  socket.send(JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" })); // its ping goes unanswered
  await until("the connection", () => editor.lua(`return require("claudecode").is_claude_connected()`));
  await editor.setup(box, { connection_timeout: 200, connection_wait_delay: 0 });
  await send(editor, box.write("a.txt", ""));
  expect(await until("the error", async () => (await editor.complaints())[0])).toContain("connected but not ready");
  expect(heard.join()).not.toContain("at_mentioned");
});

test("nothing queued before a stop goes out after it, and the stop raises no error", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box);
  await send(editor, box.write("before.txt", ""));
  const port = await editor.lua(`require("claudecode").stop(); return select(2, require("claudecode").start(false))`);
  const client = await Client.connect(box, box.locks().find((lock) => lock.port === port)!);
  await send(editor, box.write("after.txt", ""));
  await until("the later mention", () => names(client).length);
  expect([names(client), await editor.complaints()]).toEqual([["after.txt"], []]);
});

test("a mention that a crashed binary had is reported, and not sent again", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box, { connection_timeout: 60_000 });
  await send(editor, box.write("lost.txt", ""));
  process.kill(editor.binaries()[0]!, "SIGKILL");
  expect(await until("the error", async () => (await editor.complaints())[0])).toContain("lost.txt");
  await send(editor, box.write("later.txt", ""));
  const client = await until("the new binary", () => Client.connect(box, editor.lock).catch(() => undefined));
  await until("the later mention", () => names(client).length);
  expect(names(client)).toEqual(["later.txt"]);
});

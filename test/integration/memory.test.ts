/** The cap is on the binary's highest resident size. Bun reserves gigabytes of addresses, so `ulimit` cannot set one. */
import { expect, test } from "bun:test";
import { Client, Editor, HookedSession, Sandbox, until, Wire } from "../support";
import { listed } from "../support/changes";
import { canMeasure, memoryOf } from "../support/usage";

const MIB = 1024 * 1024;
const BUSY = "the limit is 128 MiB over all connections";
const peakOf = (editor: Editor) => memoryOf(editor.binaries()[0]!, "VmHWM");

/** The head of a text frame, masked with zeros. */
function frameOf(bytes: number): Buffer {
  const head = Buffer.from([0x81, 0xff, ...new Array(12).fill(0)]);
  head.writeUInt32BE(bytes, 6);
  return head;
}

test.skipIf(!canMeasure)("eight messages of 63 MiB at once are answered or refused, in bounded memory", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box);
  const body = Buffer.alloc(63 * MIB, " ");
  body.write(`{"jsonrpc":"2.0","id":"big","method":"ping"}`);
  const wires = await Promise.all(Array.from({ length: 8 }, () => Wire.connect(box, editor.lock)));
  for (const { socket } of wires) for (const piece of [frameOf(body.length), body]) socket.write(piece);
  const isAnswered = ({ messages }: Wire) => messages.some(({ id, result }) => id === "big" && result);
  await until("each outcome", () => wires.every((wire) => isAnswered(wire) || wire.socket.destroyed), 90_000);
  expect(wires.some(isAnswered)).toBe(true);
  expect(peakOf(editor)).toBeLessThan(750); // over 1,000 without the limit
  expect((await (await Client.connect(box, editor.lock)).request("ping")).result).toEqual({});
});

test("while large requests fill the limit, more are refused with it, and a change is still recorded", async () => {
  await using box = new Sandbox();
  const path = box.write("a.txt", "one\n");
  const editor = await Editor.start(box);
  const [claude, client] = [await HookedSession.start(box, editor), await Client.connect(box, editor.lock)];
  const { port, authToken } = editor.lock;
  const head = (route: string, bytes: number) =>
    `POST ${route} HTTP/1.1\r\nHost: x\r\nx-claude-code-ide-authorization: ${authToken}\r\nContent-Length: ${bytes}\r\n\r\n{`;
  /** A request whose body never comes. */
  const announce = async (route: string, bytes: number) => {
    const sender = { heard: "" };
    const data = (_: unknown, chunk: Buffer) => {
      sender.heard += chunk;
    };
    const socket = await Bun.connect({ hostname: "127.0.0.1", port, socket: { data } });
    box.defer(() => socket.terminate());
    socket.write(head(route, bytes));
    return Object.assign(sender, { socket });
  };
  const senders = await Promise.all(["/hook", "/mcp", "/mention"].map((route) => announce(route, 64 * MIB)));
  const refused = await until("a refusal", () => senders.find(({ heard }) => heard.includes(BUSY)));
  expect(refused.heard).toStartWith("HTTP/1.1 503");

  const large = () => client.request("ping", { _meta: { padding: "x".repeat(17 * MIB) } });
  expect((await large()).error?.message).toContain(BUSY);
  expect((await client.request("ping")).result).toEqual({});
  await claude.tool("Write", { file_path: path, content: "x".repeat(2 * MIB) }, () => box.write("a.txt", "two\n"));
  expect(await listed(editor)).toEqual(["a.txt:1"]);
  expect(senders.filter(({ heard }) => heard)).toEqual([refused]);

  for (const { socket } of senders) socket.terminate();
  await until("room again", async () => (await large()).result);
});

test.skipIf(!canMeasure)(
  "senders that stop in the middle of large messages are cut off, and others go on",
  async () => {
    await using box = new Sandbox();
    const editor = await Editor.start(box);
    const client = await Client.connect(box, editor.lock);
    const wires = await Promise.all(Array.from({ length: 3 }, () => Wire.connect(box, editor.lock)));
    const most = Buffer.alloc(60 * MIB, " ");
    for (const { socket } of wires) for (const piece of [frameOf(63 * MIB), most]) socket.write(piece);
    const log = Bun.file(await editor.lua<string>(`return require("claudecode.util.paths").log_file()`));
    await until("a refusal", async () => (await log.text()).includes(BUSY), 60_000);
    for (const { socket } of wires) socket.destroy();
    expect((await client.request("ping")).result).toEqual({});
  },
);

test.skipIf(!canMeasure)("a command on eight files of 6 MB, and its revert, need memory by one file", async () => {
  await using box = new Sandbox();
  const names = Array.from({ length: 8 }, (_, index) => `f${index}.txt`);
  const textOf = (name: string) => `old ${name}\n${`${name.padEnd(599, ".")}\n`.repeat(10_000)}`;
  for (const name of names) box.write(name, textOf(name));
  const editor = await Editor.start(box);
  const claude = await HookedSession.start(box, editor);
  await claude.shell("for f in *.txt; do sed 1s/old/new/ $f > next && cat next > $f; done; rm next");
  const judge = async (command: string) => {
    const before = (await editor.notes()).length;
    await editor.command(command);
    return (await until("the verdict", async () => (await editor.notes())[before], 90_000)).text;
  };
  expect(await judge("ClaudeCodeRevert! all")).toContain("8 hunks in 8 files");
  expect(names.filter((name) => box.read(name) !== textOf(name))).toEqual([]);
  expect(await judge("ClaudeCodeRevert undo")).toContain("8 hunks in 8 files");
  expect(names.filter((name) => box.read(name) !== textOf(name).replace("old", "new"))).toEqual([]);
  expect(peakOf(editor)).toBeLessThan(260);
});

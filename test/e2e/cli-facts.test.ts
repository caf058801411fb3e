// What the product assumes of the real CLI, checked with no product in between: a version bump shows what changed.
import { expect, test } from "bun:test";
import { CLAUDE_BIN, Claude, Editor, Sandbox, ScriptedModel, until } from "../support";

const authToken = "0123456789abcdef".repeat(2);

/** The real CLI in a Neovim terminal, connected to an IDE that records everything and leaves `openDiff` open. */
async function observe(box: Sandbox, ...flags: string[]) {
  const model = new ScriptedModel(box);
  const editor = await Editor.bare(box);
  const heard: any[] = [];
  const headers: Record<string, string>[] = [];
  const sockets: Bun.ServerWebSocket[] = [];
  const send = (message: object) => sockets.at(-1)!.send(JSON.stringify({ jsonrpc: "2.0", ...message }));
  const answer = (id: number, ...texts: string[]) =>
    send({ id, result: { content: texts.map((text) => ({ type: "text", text })) } });
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch(request, server) {
      headers.push(request.headers.toJSON());
      server.upgrade(request);
    },
    websocket: {
      open: (socket) => void sockets.push(socket),
      message(_, text) {
        const message = JSON.parse(String(text));
        const { id, method, params } = message;
        heard.push(message);
        const serverInfo = { name: "recorder", version: "1" };
        if (method === "initialize") send({ id, result: { ...params, capabilities: { tools: {} }, serverInfo } });
        else if (method === "tools/list") {
          send({ id, result: { tools: [] } });
          setTimeout(() => send({ id: "ready", method: "ping" }), 100); // as the binary does, to learn when it listens
        } else if (method === "tools/call" && params.name !== "openDiff") answer(id, "[]");
      },
    },
  });
  box.defer(() => server.stop(true));
  const lock = {
    pid: editor.process.pid,
    workspaceFolders: [box.project],
    ideName: "Neovim",
    transport: "ws",
    authToken,
  };
  box.write(`../claude/ide/${server.port}.lock`, JSON.stringify(lock));
  const env = { CLAUDE_CODE_SSE_PORT: `${server.port}`, ENABLE_IDE_INTEGRATION: "true", FORCE_CODE_TERMINAL: "true" };
  const buffer = await editor.lua("vim.fn.termopen(...); return vim.fn.bufnr()", [CLAUDE_BIN, ...flags], { env });
  const claude = new Claude(editor, buffer);
  const named = (name: string) => heard.filter(({ method, params }) => method === name || params?.name === name);
  await claude.shows("❯");
  await until("the handshake", () => named("tools/list")[0] && named("ide_connected")[0]);
  await until("the CLI to be ready", () => heard.some(({ id }) => id === "ready"));
  return { model, editor, claude, headers, named, answer };
}

async function propose(box: Sandbox, text = "one\ntwo\n") {
  const seen = await observe(box, "--permission-mode", "manual");
  const path = box.write("a b é.txt", text);
  seen.model.willEdit(path, "two", "TWO");
  await seen.claude.say("go");
  const { id, params } = await until("openDiff", () => seen.named("openDiff")[0]);
  return { ...seen, path, id, diff: params.arguments };
}

test("it connects with the token, the mcp subprotocol and no Origin, and gives its pid", async () => {
  await using box = new Sandbox();
  const { editor, headers, named } = await observe(box);
  expect(headers[0]).toMatchObject({ "x-claude-code-ide-authorization": authToken, "sec-websocket-protocol": "mcp" });
  expect(headers[0]).not.toHaveProperty("origin");
  expect(named("initialize")[0].params.protocolVersion).toBe("2025-11-25");
  expect(named("ide_connected")[0].params.pid).toBe(await editor.lua("return vim.b.terminal_job_pid"));
});

test("every turn starts with closeAllDiffTabs", async () => {
  await using box = new Sandbox();
  const { model, claude, named } = await observe(box);
  for (const turns of [1, 2]) {
    await claude.turn(model, 1);
    await until("closeAllDiffTabs", () => named("closeAllDiffTabs").length >= turns);
    expect(named("closeAllDiffTabs")).toHaveLength(turns);
  }
});

test("it proposes with LF, and after FILE_SAVED closes the tab and writes our text with the file's line ends", async () => {
  await using box = new Sandbox();
  const { model, named, answer, path, id, diff } = await propose(box, "one\r\ntwo\r\n");
  expect(diff).toMatchObject({ old_file_path: path, new_file_path: path, new_file_contents: "one\nTWO\n" });
  answer(id, "FILE_SAVED", "one\nTWO\nmine\n");
  await until("the turn to go on", () => model.requests.length === 3);
  expect(box.read("a b é.txt")).toBe("one\r\nTWO\r\nmine\r\n");
  expect(named("close_tab").map(({ params }) => params.arguments.tab_name)).toEqual([diff.tab_name, diff.tab_name]);
  expect(named("getDiagnostics").map(({ params }) => params.arguments.uri)).toContain(`file://${path}`);
});

test("TAB_CLOSED as the answer to openDiff accepts the proposal", async () => {
  await using box = new Sandbox();
  const { model, answer, id } = await propose(box);
  answer(id, "TAB_CLOSED");
  await until("the turn to go on", () => model.requests.length === 3);
  expect(box.read("a b é.txt")).toBe("one\nTWO\n");
});

test.each([
  ["DIFF_REJECTED", "a name"],
  ["FILE_SAVED", "one\ntwo\n"],
])("%s with %p is a rejection", async (verdict, text) => {
  await using box = new Sandbox();
  const { claude, answer, id } = await propose(box);
  answer(id, verdict, text);
  await claude.shows("ejected");
  expect(box.read("a b é.txt")).toBe("one\ntwo\n");
});

test("in acceptEdits mode an edit opens no diff", async () => {
  await using box = new Sandbox();
  const { model, claude, named } = await observe(box, "--permission-mode", "acceptEdits");
  model.willEdit(box.write("a.txt", "two\n"), "two", "TWO");
  await claude.turn(model, 3);
  expect(box.read("a.txt")).toBe("TWO\n");
  expect(named("openDiff")).toEqual([]);
});

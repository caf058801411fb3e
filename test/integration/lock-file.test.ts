import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { basename, join } from "node:path";
import { Client, Editor, freeRange, isFree, isRunning, occupy, Sandbox, until } from "../support";

const mode = (path: string) => fs.statSync(path).mode & 0o777;

async function stop(editor: Editor) {
  const binaries = editor.binaries();
  await editor.command("ClaudeCodeStop");
  await until("the binary to end", () => !binaries.some(isRunning));
}

/** Swaps the lock file for something else with the binary paused, so that it cannot write it back in between. */
function replaceLock(editor: Editor, create: (path: string) => void) {
  const [binary] = editor.binaries();
  process.kill(binary!, "SIGSTOP");
  fs.rmSync(editor.lock.path);
  create(editor.lock.path);
  process.kill(binary!, "SIGCONT");
}

test("it holds exactly the keys that the CLI reads, and is private", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box);
  expect(JSON.parse(fs.readFileSync(editor.lock.path, "utf8"))).toEqual({
    pid: editor.process.pid,
    workspaceFolders: [box.project],
    ideName: "Neovim",
    transport: "ws",
    authToken: await editor.lua(`return require("claudecode").state.auth_token`),
    runningInWindows: false,
  });
  expect([mode(box.lockDir), mode(editor.lock.path)]).toEqual([0o700, 0o600]);
  expect(fs.readdirSync(box.lockDir)).toEqual([`${editor.lock.port}.lock`]);
});

test.each(["unset", "empty"])("with CLAUDE_CONFIG_DIR %s, it is in ~/.claude/ide", async (state) => {
  await using box = new Sandbox();
  if (state === "unset") delete box.env.CLAUDE_CONFIG_DIR;
  else box.env.CLAUDE_CONFIG_DIR = "";
  const editor = await Editor.bare(box);
  const [, port] = await editor.startBinary();
  const folder = join(box.home, ".claude/ide");
  expect(fs.readdirSync(folder)).toEqual([`${port}.lock`]);
  expect(await editor.lua(`return require("claudecode.lockfile").lock_dir`)).toBe(folder);
});

test("an existing folder is tightened", async () => {
  await using box = new Sandbox();
  fs.mkdirSync(box.lockDir);
  fs.chmodSync(box.lockDir, 0o777);
  await Editor.start(box);
  expect(mode(box.lockDir)).toBe(0o700);
});

test("the port is bound by the time it appears", async () => {
  await using box = new Sandbox();
  const editor = await Editor.bare(box);
  await editor.lua(`require("claudecode").setup()`);
  const deadline = performance.now() + 30_000;
  while (box.locks().length === 0 && performance.now() < deadline) await Bun.sleep(0);
  expect(isFree(box.locks()[0]!.port)).toBe(false);
});

test("it is replaced by a rename: never written in place, nor through a link", async () => {
  await using box = new Sandbox();
  const port_range = freeRange();
  const target = box.write("precious.txt", "mine");
  fs.mkdirSync(box.lockDir);
  fs.symlinkSync(target, join(box.lockDir, `${port_range.min}.lock`));
  const editor = await Editor.bare(box);
  expect(await editor.startBinary({ port_range })).toEqual([true, port_range.min, true]);
  expect(box.read("precious.txt")).toBe("mine");

  fs.linkSync(box.locks()[0]!.path, join(box.project, "first.json"));
  await editor.command("cd ..");
  await until("the new folder", () => box.locks()[0]!.workspaceFolders.includes(box.home));
  expect(JSON.parse(box.read("first.json")).workspaceFolders).toEqual([box.project]);
  expect(mode(box.locks()[0]!.path)).toBe(0o600);
});

test("a failed write leaves no temporary file and no server", async () => {
  await using box = new Sandbox();
  const port_range = freeRange();
  const name = `${port_range.min}.lock`;
  box.write(`../claude/ide/${name}/inside`, "");
  const editor = await Editor.bare(box);
  expect(await editor.startBinary({ port_range })).toEqual([false, expect.stringContaining(box.lockDir), false]);
  await until("the binary to end", () => editor.binaries().length === 0);
  expect(fs.readdirSync(box.lockDir, { recursive: true }).sort()).toEqual([name, `${name}/inside`]);
  expect(isFree(port_range.min)).toBe(true);
});

test("a folder that cannot be made is named in the error", async () => {
  await using box = new Sandbox();
  fs.writeFileSync(box.lockDir, "a file");
  expect(await (await Editor.bare(box)).startBinary()).toEqual([false, expect.stringContaining(box.lockDir), false]);
  expect(fs.readFileSync(box.lockDir, "utf8")).toBe("a file");
});

test("it follows :cd", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box);
  const other = join(box.write('../a "b" é/file', ""), "..");
  await editor.lua("vim.cmd.cd(vim.fn.fnameescape(...))", other);
  await until("the new folder", () => box.locks()[0]!.workspaceFolders.includes(other));
  expect(box.locks()).toEqual([{ ...editor.lock, workspaceFolders: [other] }]);
});

test("it follows a language server's workspace folders as they come and go", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box);
  const [root, added] = ["root", "added"].map((name) => join(box.write(`../${name}/a.txt`, ""), ".."));
  const lists = (...folders: unknown[]) =>
    until(`the folders ${folders}`, () => Bun.deepEquals(new Set(box.locks()[0]!.workspaceFolders), new Set(folders)));
  await editor.edit(join(root!, "a.txt"));
  await editor.lua(
    `local function server(dispatchers)
      local closing = false
      local function exit() closing = true; dispatchers.on_exit(0, 0) end
      return {
        request = function(_, _, reply) vim.schedule(function() reply(nil, { capabilities = {} }) end); return true, 1 end,
        notify = function(method) if method == "exit" then exit() end; return true end,
        is_closing = function() return closing end,
        terminate = exit,
      }
    end
    _G.client_id = vim.lsp.start({ name = "tiny", cmd = server, root_dir = ... })`,
    root,
  );
  await lists(box.project, root);
  await editor.lua("vim.lsp.buf.add_workspace_folder(...)", added);
  await lists(box.project, root, added);
  await editor.lua("local client = vim.lsp.get_client_by_id(client_id); client.stop(client)");
  await lists(box.project);
  expect(await editor.complaints()).toEqual([]);
});

test.concurrent.each(["the file", "its folder"])("it comes back when %s is deleted", async (what) => {
  await using box = new Sandbox();
  const { lock } = await Editor.start(box);
  fs.rmSync(what === "the file" ? lock.path : box.lockDir, { recursive: true });
  expect(await until("the lock file", () => box.locks()[0])).toEqual(lock);
  expect([mode(box.lockDir), mode(lock.path)]).toEqual([0o700, 0o600]);
});

test("it is gone before the port is free, so a successor's is kept", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box, { port_range: freeRange() });
  await Client.connect(box, editor.lock);
  const stopped = stop(editor);
  let successor: ReturnType<typeof occupy>;
  for (const deadline = performance.now() + 30_000; !successor && performance.now() < deadline; await Bun.sleep(0)) {
    successor = occupy(editor.lock.port);
    if (successor) fs.writeFileSync(editor.lock.path, "successor", { flag: "wx" }); // fails if ours is still there
  }
  box.defer(successor!.stop);
  await stopped;
  await editor.keys(":qa!<CR>");
  await until("Neovim to quit", () => editor.hasExited);
  expect(fs.readFileSync(editor.lock.path, "utf8")).toBe("successor");
});

test("removal takes a link, and leaves its target", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box);
  const text = fs.readFileSync(editor.lock.path, "utf8");
  replaceLock(editor, (path) => fs.symlinkSync(box.write("target", text), path));
  await stop(editor);
  expect(fs.readdirSync(box.lockDir)).toEqual([]);
  expect(box.read("target")).toBe(text);
});

test("removal takes an unreadable file", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box);
  replaceLock(editor, (path) => fs.writeFileSync(path, "not json", { mode: 0 }));
  await stop(editor);
  expect(fs.readdirSync(box.lockDir)).toEqual([]);
});

test("removal leaves a folder of that name, with a warning, and the server still stops", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box, { port_range: freeRange() });
  replaceLock(editor, (path) => fs.mkdirSync(path));
  await stop(editor);
  await until("a warning", async () => (await editor.complaints()).join().includes(basename(editor.lock.path)));
  expect((await editor.notes()).filter(({ level }) => level > 3)).toEqual([]);
  expect(fs.statSync(editor.lock.path).isDirectory()).toBe(true);
  expect(isFree(editor.lock.port)).toBe(true);
});

test("stopping with the file already gone is no failure", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box);
  fs.rmSync(editor.lock.path);
  await stop(editor);
  expect(await editor.complaints()).toEqual([]);
  expect(box.locks()).toEqual([]);
});

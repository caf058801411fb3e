import { expect, test } from "bun:test";
import { appendFileSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sourceHash, VERSION } from "../../src/lib/version";
import { Client, Editor, PLUGIN, Sandbox, until } from "../support";
import { BINARY, Checkout, limitPath, Release, reviewAnEdit } from "../support/install";

const setup = (editor: Editor, options = {}) =>
  editor.lua(`require("claudecode").setup(...)`, { terminal: { provider: "none" }, ...options });
const status = (editor: Editor) => editor.lua(`return require("claudecode.binary.install").status()`);
const told = (editor: Editor, text: string) =>
  until(text, async () => (await editor.notes()).find((note) => note.text.includes(text)));
const complaint = (editor: Editor) => until("an error", async () => (await editor.complaints())[0]);

/** A user with no Bun or Node, a checkout with no binary, and a release on loopback. */
function newUser(box: Sandbox, tools?: string[]) {
  limitPath(box, tools);
  const release = new Release(box);
  box.env.CLAUDECODE_NVIM_RELEASE_URL = release.url;
  return { release, checkout: new Checkout(box) };
}

test("Lua and TypeScript hash alike, whatever the line ends and stray files", async () => {
  await using box = new Sandbox();
  const { root } = new Checkout(box);
  const editor = await Editor.bare(box, root);
  const both = async () => [sourceHash(root), (await status(editor)).source_hash];
  const original = sourceHash(PLUGIN);
  for (const name of ["package.json", "src/main.ts"]) {
    writeFileSync(join(root, name), readFileSync(join(root, name), "utf8").replaceAll("\n", "\r\n"));
  }
  for (const name of [".main.ts.swp", "main.ts~", "main.ts.orig"]) writeFileSync(join(root, "src", name), "x");
  expect(await both()).toEqual([original, original]);
  for (const name of ["é.ts", "Z.ts", "cli.ts"]) writeFileSync(join(root, "src", name), Buffer.from([255, 0, 10, 65]));
  const [changed, fromLua] = await both();
  expect(changed).not.toBe(original);
  expect(fromLua).toBe(changed);
});

test("a checkout that was just built starts with no install", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box);
  expect(await status(editor)).toMatchObject({ ok: true, path: join(PLUGIN, BINARY) });
  expect(await editor.notes()).toEqual([]);
});

test("the first start downloads; meanwhile start() answers, and mentions and a second Neovim wait", async () => {
  await using box = new Sandbox();
  const { release, checkout } = newUser(box);
  const gate = Promise.withResolvers<void>();
  release.send = (bytes) => gate.promise.then(() => new Response(bytes));
  const editor = await Editor.bare(box, checkout.root);
  await setup(editor, { connection_timeout: 60_000 });
  await told(editor, "downloading");
  expect(await status(editor)).toMatchObject({ ok: false, problem: expect.stringContaining(":ClaudeCodeInstall") });
  const answer = await editor.lua(`return { require("claudecode").start() }`);
  expect(answer).toEqual([false, expect.stringContaining("being installed")]);
  expect(await editor.lua(`return require("claudecode").send_at_mention(...)`, box.write("early.txt", ""))).toBe(true);
  await editor.lua(`require("claudecode.binary").postpone(function() _G.port = require("claudecode").state.port end)`);
  const second = await Editor.bare(box, checkout.root);
  await setup(second);
  await told(second, "waiting for another Neovim");

  gate.resolve();
  await until("both servers", () => box.locks().length === 2);
  const client = await reviewAnEdit(box, editor);
  await until("the mention", () => client.received("at_mentioned").length);
  expect(client.received("at_mentioned")[0].filePath).toEndWith("early.txt");
  expect(await editor.lua("return _G.port")).toBe(editor.lock.port);
  expect([await editor.complaints(), await second.complaints(), release.downloads()]).toEqual([[], [], 1]);
  expect(checkout.bin()).toEqual(["claudecode-nvim", "claudecode-nvim.bin", "claudecode-nvim.stamp"]);
});

test(":ClaudeCode during an install launches one Claude afterwards, with the port and its arguments", async () => {
  await using box = new Sandbox();
  const { release, checkout } = newUser(box, ["curl", "tar", "gzip", "sha256sum", "sh"]);
  const gate = Promise.withResolvers<void>();
  release.send = (bytes) => gate.promise.then(() => new Response(bytes));
  box.write("launches", "");
  const claude = box.write("claude.sh", `echo "$CLAUDE_CODE_SSE_PORT $*" >> launches; read -r line\n`);
  const editor = await Editor.bare(box, checkout.root);
  await setup(editor, { terminal: { provider: "native" }, terminal_cmd: `sh ${claude}` });
  await editor.command("ClaudeCode --resume");
  await editor.command("ClaudeCode");
  gate.resolve();
  const launches = await until("the launch", () => box.read("launches"));
  expect(launches).toBe(`${box.locks()[0]!.port} --resume\n`);
});

test("the git remote names the release, wget will do, and a binary that does not fit is replaced", async () => {
  await using box = new Sandbox();
  const { release, checkout } = newUser(box, ["git", "wget", "tar", "gzip", "sha256sum"]);
  delete box.env.CLAUDECODE_NVIM_RELEASE_URL;
  checkout.commit();
  checkout.git("remote", "add", "origin", `${release.url}/owner/name.git`);
  checkout.plantOldBinary();
  const editor = await Editor.bare(box, checkout.root);
  await editor.setup(box);
  expect(release.requests[0]).toBe(`/owner/name/releases/download/v${VERSION}/SHA256SUMS`);
  expect([(await status(editor)).ok, checkout.git("status", "--porcelain")]).toEqual([true, ""]);
  await editor.command("ClaudeCodeInstall");
  await told(editor, "up to date");
  expect(release.downloads()).toBe(1);
});

test("remotes and platforms are told apart", async () => {
  await using box = new Sandbox();
  const editor = await Editor.bare(box);
  const url = (remote: string) =>
    editor.lua(`return require("claudecode.binary.install.release").url_for(..., "1.2.3")`, remote);
  for (const remote of [
    "https://user:secret@git.example/o/n.git",
    "https://git.example/o/n/",
    "git@git.example:o/n.git",
    "ssh://git@git.example:2222/o/n.git",
  ]) {
    expect(await url(remote)).toBe("https://git.example/o/n/releases/download/v1.2.3");
  }
  for (const remote of ["/srv/n", "../a:b", "file:///srv/n", "file://host/n", "C:\\n", "C:/n"]) {
    expect(await url(remote)).toBeNull();
  }
  const target = (sysname: string, machine: string) =>
    editor.lua(`return require("claudecode.binary.install.system").target(...)`, { sysname, machine });
  expect(await target("Darwin", "arm64")).toBe("darwin-arm64");
  expect(await target("Windows_NT", "x86_64")).toBe("windows-x64");
  expect(await target("Linux", "aarch64")).toMatch(/^linux-arm64/);
});

/** Runs every Neovim with the plugin's bin/ mounted anew, where root is held to it too. */
function mountOverBin(box: Sandbox, { root }: Checkout, mount: string): void {
  const [unshare, sh] = [Bun.which("unshare"), Bun.which("sh")];
  const inner = `(PATH='${process.env.PATH}'; BIN='${root}/bin'; ${mount}) && exec '${box.nvim}' "$@"\n`;
  const script = box.write("../nvim", `#!${sh}\nexec ${unshare} -rm ${sh} '${box.write("../inner", inner)}' "$@"\n`);
  Bun.spawnSync(["chmod", "+x", script]);
  Object.assign(box, { nvim: script });
}
const canMount = Bun.which("unshare") && Bun.spawnSync(["unshare", "-rm", "mount", "-t", "tmpfs", "x", "/mnt"]).success;

type Fault = (user: { box: Sandbox; release: Release; checkout: Checkout }) => unknown;
const faults: [name: string, message: RegExp, fault: Fault, isPossible?: boolean][] = [
  ["a wrong checksum", /wrong checksum.*Try again/, ({ release }) => release.serve((bytes) => bytes.subarray(1))],
  ["a cut-off download", /could not download.*Check the network/, ({ release }) => release.cutOff()],
  [
    "a stalled download",
    /nothing arrived for 1 s/,
    ({ box, release }) => {
      box.env.CLAUDECODE_NVIM_DOWNLOAD_TIMEOUT = "1";
      release.send = () => new Promise(() => {});
    },
  ],
  ["being offline", /could not download.*SHA256SUMS.*Check the network/, ({ release }) => release.stop()],
  [
    "a newer commit",
    /not built from these sources.*version = "\*".*\n.*neither bun nor npm.*Install one/,
    ({ checkout }) => appendFileSync(join(checkout.root, "src/main.ts"), "// newer\n"),
  ],
  ["no remote", /Set CLAUDECODE_NVIM_RELEASE_URL/, ({ box }) => delete box.env.CLAUDECODE_NVIM_RELEASE_URL],
  [
    "a read-only folder",
    /read-only.*binary_path/,
    ({ box, checkout }) => mountOverBin(box, checkout, `mount --bind "$BIN" "$BIN" && mount -o remount,bind,ro "$BIN"`),
    Boolean(canMount),
  ],
  [
    "a full disk",
    /is full.*Free 500 MB/,
    ({ box, checkout }) =>
      mountOverBin(box, checkout, `cp -a "$BIN" ~/bin && mount -t tmpfs -o size=1m x "$BIN" && cp -a ~/bin/. "$BIN"`),
    Boolean(canMount),
  ],
];
for (const [name, message, fault, isPossible = true] of faults) {
  test.if(isPossible)(`${name} names its remedy, and leaves the old binary alone`, async () => {
    await using box = new Sandbox();
    const { release, checkout } = newUser(box);
    const old = checkout.plantOldBinary();
    await fault({ box, release, checkout });
    const editor = await Editor.bare(box, checkout.root);
    await setup(editor);
    expect(await complaint(editor)).toMatch(message);
    const seen = `return { vim.fn.readdir(... .. "/bin"), vim.fn.readfile(... .. "/${BINARY}") }`;
    expect(await editor.lua(seen, checkout.root)).toEqual([["claudecode-nvim", "claudecode-nvim.bin"], old]);
    expect(await editor.complaints()).toHaveLength(1);
  });
}

test("quitting during a download leaves nothing, and :ClaudeCodeInstall mends a failed start", async () => {
  await using box = new Sandbox();
  const { release, checkout } = newUser(box);
  release.send = () => new Promise(() => {});
  const first = await Editor.bare(box, checkout.root);
  await setup(first);
  await until("the download", () => release.downloads());
  await first.keys(":qa<CR>");
  await until("an empty bin/", () => first.hasExited && checkout.bin().length === 1);

  release.serve(() => Buffer.from("not it"));
  const editor = await Editor.bare(box, checkout.root);
  await setup(editor);
  await complaint(editor);
  release.serve((bytes) => bytes);
  await editor.command("ClaudeCodeInstall");
  await Client.connect(box, await until("the lock file", () => box.locks()[0]));
  expect((await status(editor)).ok).toBe(true);
});

test("a binary that fits but has no stamp is kept", async () => {
  await using box = new Sandbox();
  const { release, checkout } = newUser(box);
  symlinkSync(join(PLUGIN, BINARY), join(checkout.root, BINARY));
  const editor = await Editor.bare(box, checkout.root);
  await editor.setup(box);
  expect([release.requests, (await status(editor)).ok]).toEqual([[], true]);
});

test.each([
  ["edited", (root: string) => appendFileSync(join(root, "src/main.ts"), "// newer\n")],
  ["removed", (root: string) => rmSync(join(root, "src/cli/list.ts"))],
])("a source that is %s after the stamp was made is noticed", async (_, change) => {
  await using box = new Sandbox();
  const { root } = newUser(box).checkout;
  symlinkSync(join(PLUGIN, BINARY), join(root, BINARY));
  const stamp = join(root, "bin/claudecode-nvim.stamp");
  const editor = await Editor.bare(box, root);
  await until("a stamp that is newer than the sources", () => {
    writeFileSync(stamp, `${sourceHash(root)} ${statSync(join(root, BINARY)).size}\n`);
    return editor.lua(`return require("claudecode.binary.install.sources").stamped_hash()`);
  });
  expect((await status(editor)).ok).toBe(true);
  change(root);
  expect((await status(editor)).ok).toBe(false);
});

test("the binary refuses other sources even when a stamp vouches for it", async () => {
  await using box = new Sandbox();
  const { root } = newUser(box).checkout;
  symlinkSync(join(PLUGIN, BINARY), join(root, BINARY));
  appendFileSync(join(root, "src/main.ts"), "// newer\n");
  writeFileSync(join(root, "bin/claudecode-nvim.stamp"), `${sourceHash(root)} ${statSync(join(root, BINARY)).size}\n`);
  const editor = await Editor.bare(box, root);
  await setup(editor);
  expect(await complaint(editor)).toMatch(/other sources.*:ClaudeCodeInstall/);
});

test("binary_path installs nothing, and is checked against the plugin", async () => {
  await using box = new Sandbox();
  const { release, checkout } = newUser(box);
  const start = async (binary_path = join(PLUGIN, BINARY)) => {
    const editor = await Editor.bare(box, checkout.root);
    await setup(editor, { binary_path, auto_start: false });
    const [ok] = await editor.lua(`return { require("claudecode").start(false) }`);
    return [ok, ...(await editor.complaints())];
  };
  expect(await start()).toEqual([true]);
  expect(await start("~/nowhere")).toEqual([false, expect.stringMatching(/binary_path is .*nowhere.*Correct/)]);
  appendFileSync(join(checkout.root, "src/main.ts"), "// newer\n");
  expect(await start()).toEqual([true, expect.stringMatching(/other sources.*binary_path/)]);
  rmSync(join(checkout.root, "src"), { recursive: true });
  expect(await start()).toEqual([true]);
  writeFileSync(join(checkout.root, "package.json"), `{ "version": "9.9.9" }`);
  expect(await start()).toEqual([false, expect.stringContaining(`version ${VERSION}, but the plugin is 9.9.9`)]);
  expect([release.requests, checkout.bin()]).toEqual([[], ["claudecode-nvim"]]);
});

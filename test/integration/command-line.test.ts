import { describe, expect, test } from "bun:test";
import { chmodSync, existsSync, mkdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { CLAUDE_BIN, Client, Editor, PLUGIN, Sandbox, until } from "../support";

const LAUNCHER = join(PLUGIN, "bin/claudecode-nvim");

async function listening(box: Sandbox, socket: string) {
  const nvim = Bun.spawn([box.nvim, "--clean", "--headless", "--listen", socket], { env: box.env, stdin: "ignore" });
  box.defer(() => nvim.kill("SIGKILL"));
  await until(
    "an answer",
    () =>
      Bun.spawnSync([box.nvim, "--clean", "--headless", "--server", socket, "--remote-expr", "1"], { env: box.env })
        .success,
  );
  return nvim;
}

async function staleSocket(box: Sandbox, socket = join(box.home, "nvim.sock")) {
  const nvim = await listening(box, socket);
  nvim.kill("SIGKILL");
  await nvim.exited;
  return socket;
}

describe("usage", () => {
  test.each([
    [[]],
    [["nonsense"]],
    [["--nonsense"]],
    [["list", "--jsno"]],
    [["list", "extra"]],
    [["send"]],
    [["send", "--port"]],
    [["send", "--port", "x", "."]],
    [["headless", "--review", "maybe"]],
    [["headless", "--force"]],
    [["headless", "true"]],
  ])("%j exits 2, with a message on stderr alone", async (args) => {
    await using box = new Sandbox();
    expect(await box.cli(...args)).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining("--help") });
  });

  test.each([[[]], [["doctor"]], [["list"]], [["send"]], [["headless"]]])(
    "%j --help has examples, and no colours in a pipe",
    async (args) => {
      await using box = new Sandbox();
      const { code, stdout } = await box.cli(...args, "--help");
      expect([code, stdout.includes("EXAMPLES"), stdout.includes("\x1b")]).toEqual([0, true, false]);
    },
  );

  test("--version is the package's", async () => {
    await using box = new Sandbox();
    expect((await box.cli("--version")).stdout).toStartWith(
      (await Bun.file(join(PLUGIN, "package.json")).json()).version,
    );
  });
});

describe("doctor", () => {
  const doctor = async (box: Sandbox, ...args: string[]) => {
    const { code, stdout } = await box.cli("doctor", "--json", "--claude", CLAUDE_BIN, ...args);
    return {
      code,
      stdout,
      findings: JSON.parse(stdout).findings as { status: string; message: string; remedy: string }[],
    };
  };

  test("tells each kind of lock file, changes nothing, and with --fix removes only what is dead and ours", async () => {
    await using box = new Sandbox();
    const editor = await Editor.start(box);
    await editor.lua(`require("claudecode").start(false)`);
    const lock = (ideName: string) =>
      JSON.stringify({ pid: Bun.spawnSync(["true"]).pid, ideName, authToken: "f".repeat(32) });
    const [stale, foreign, malformed] = [lock("Neovim"), lock("Zed"), `{"authToken":"${"f".repeat(32)}"`].map(
      (text, index) => box.write(`../claude/ide/${2001 + index}.lock`, text),
    );
    mkdirSync(join(box.lockDir, "2004.lock"));
    chmodSync(box.lockDir, 0o755);
    const socket = await staleSocket(box, join(box.env.XDG_RUNTIME_DIR!, "nvim.1.0"));
    const kept = () => [stale!, socket, foreign!, malformed!, editor.lock.path].map((path) => existsSync(path));

    const { code, stdout, findings } = await doctor(box);
    for (const pattern of [
      /2001.*stale/,
      /2002.*another IDE/,
      /2003.*malformed/,
      /2004.*folder/,
      /is live.*handshake/,
      /0755/,
      /nvim\.1\.0 is stale/,
      /Claude Code 2/,
      /binary.*fits/,
    ]) {
      expect(stdout).toMatch(pattern);
    }
    expect(stdout).not.toMatch(/[0-9a-f]{32}/);
    expect([code, findings.every(({ remedy }) => remedy), kept()]).toEqual([0, true, [true, true, true, true, true]]);
    await doctor(box, "--fix");
    expect([kept(), statSync(box.lockDir).mode & 0o777]).toEqual([[false, false, true, true, true], 0o700]);
  });

  test("fails for a missing CLI, and for a server that does not shake hands", async () => {
    await using box = new Sandbox();
    expect((await doctor(box, "--claude", "no-such-claude")).code).toBe(1);
    const editor = await Editor.start(box);
    process.kill(editor.binaries()[0]!, "SIGSTOP");
    expect(await doctor(box)).toMatchObject({ code: 1, stdout: expect.stringContaining("handshake on port") });
  });

  test("passes over a $NVIM that it cannot look at", async () => {
    await using box = new Sandbox();
    box.env.NVIM = join(box.write("a.txt", ""), "nvim.sock");
    expect((await doctor(box)).stdout).toContain("No stale Neovim socket");
  });

  test("its probe takes no mention, and nothing goes through a proxy", async () => {
    await using box = new Sandbox();
    const editor = await Editor.start(box, { connection_wait_delay: 0, connection_timeout: 60_000 });
    let proxied = 0;
    const proxy = Bun.listen({
      hostname: "127.0.0.1",
      port: 0,
      socket: { open: (socket) => void socket.end(String(++proxied)), data() {} },
    });
    box.defer(() => proxy.stop(true));
    box.env.http_proxy = box.env.HTTP_PROXY = `http://user:secret@127.0.0.1:${proxy.port}`;
    expect((await box.cli("send", box.write("a.txt", ""))).stderr).toContain("waits in the queue");
    const { code, stdout } = await doctor(box);
    expect([code, stdout.includes("no_proxy lacks"), stdout.includes("secret"), proxied]).toEqual([0, true, false, 0]);
    const client = await Client.connect(box, editor.lock);
    await until("the mention", () => client.received("at_mentioned").length);
  });

  test(":checkhealth shows the findings, and helps without a binary", async () => {
    await using box = new Sandbox();
    const editor = await Editor.start(box, { terminal_cmd: `${CLAUDE_BIN} --model x` });
    const report = async () => {
      await editor.command("checkhealth claudecode");
      return until(
        "the report",
        async () =>
          /.*Claude Code .*/s.exec(await editor.lua(`return table.concat(vim.fn.getline(1, "$"), "\\n")`))?.[0],
      );
    };
    chmodSync(box.lockDir, 0o755);
    const findings = await report();
    expect(findings).toMatch(/Claude Code 2.*is live/s);
    expect(findings).toMatch(/bin\/claudecode-nvim['"] doctor --fix`/);
    await editor.command("bwipeout");
    await editor.setup(box, { terminal_cmd: CLAUDE_BIN, binary_path: join(box.home, "absent") });
    expect(await report()).toMatch(/absent is missing.*ClaudeCodeInstall/s);
  });
});

describe("list and send", () => {
  test("list gives folder, port and Claudes, and no token", async () => {
    await using box = new Sandbox();
    expect(await box.cli("list", "--json")).toMatchObject({ code: 0, stdout: "[]\n" });
    const editor = await Editor.start(box);
    await Client.connect(box, editor.lock);
    const [json, plain] = [await box.cli("list", "--json"), await box.cli("list")];
    expect(JSON.parse(json.stdout)).toMatchObject([
      { folder: box.project, port: editor.lock.port, claudes: [{ name: "claude-1" }] },
    ]);
    expect(plain.stdout).toMatch(new RegExp(`${editor.lock.port} .*${box.project} +claude-1`));
    expect(json.stdout + plain.stdout).not.toContain(editor.lock.authToken);
  });

  test("send takes ranges and odd names, through a linked folder too, and nothing if one is bad", async () => {
    await using box = new Sandbox();
    const [a, odd] = [box.write("a.txt", "1\n2\n3\n"), box.write("b $x:1", "")];
    const client = await Client.connect(box, (await Editor.start(box)).lock);
    expect(await box.cli("send", "a.txt", "absent.txt:1")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("absent.txt does not exist"),
    });
    for (const range of ["0", "3-2", "x", ""]) expect((await box.cli("send", `a.txt:${range}`)).code).toBe(2);
    symlinkSync(box.project, join(box.home, "link"));
    expect((await box.cli("send", "a.txt:2-3", "b $x:1", "../link/a.txt:2")).code).toBe(0);
    await until("the mentions", () => client.received("at_mentioned").length === 3);
    expect(client.received("at_mentioned")).toEqual([
      { filePath: a, lineStart: 1, lineEnd: 2 },
      { filePath: odd },
      { filePath: join(box.home, "link/a.txt"), lineStart: 1, lineEnd: 1 },
    ]);
  });

  test("with two Neovims, send lists them, takes --port, and knows the one that it runs in", async () => {
    await using box = new Sandbox();
    box.write("a.txt", "");
    const editors = [await Editor.start(box), await Editor.start(box)];
    const clients = await Promise.all(editors.map(({ lock }) => Client.connect(box, lock)));
    const { code, stderr } = await box.cli("send", "a.txt");
    expect([code, ...editors.map(({ lock }) => stderr.includes(`--port ${lock.port}`))]).toEqual([1, true, true]);
    await box.cli("send", "--port", String(editors[0]!.lock.port), "a.txt");
    await editors[1]!.lua(`vim.fn.system({ ..., "send", "a.txt" })`, LAUNCHER);
    box.env.NVIM = await editors[1]!.lua("return vim.v.servername");
    await box.cli("send", "a.txt");
    await until("the mentions", () => clients.map((client) => client.received("at_mentioned").length).join() === "1,2");
  });
});

describe("headless", () => {
  test("passes on output and exit code, and leaves nothing behind", async () => {
    await using box = new Sandbox();
    const script =
      'test -f "$CLAUDE_CONFIG_DIR/ide/$CLAUDE_CODE_SSE_PORT.lock" && echo "$NVIM" && echo err >&2; exit 7';
    const { code, stdout, stderr } = await box.cli("headless", "--", "sh", "-c", script, "--help");
    expect([code, stderr, box.locks(), stdout.includes("nvim"), existsSync(stdout.trim())]).toEqual([
      7,
      "err\n",
      [],
      true,
      false,
    ]);
    expect((await box.cli("headless", "--", "no-such-program")).code).toBe(127);
  });

  test("passes a signal on", async () => {
    await using box = new Sandbox();
    const child = Bun.spawn([LAUNCHER, "headless", "--", "sh", "-c", "touch up; exec sleep 600"], {
      cwd: box.project,
      env: box.env,
    });
    box.defer(() => child.kill());
    await until("the command", () => existsSync(join(box.project, "up")));
    child.kill("SIGTERM");
    expect([await child.exited, box.locks()]).toEqual([143, []]);
  });

  test.each([
    [[], "DIFF_REJECTED", "rejected"],
    [["--review", "accept"], "FILE_SAVED", "accepted"],
  ])("serves until interrupted, and with %j answers %s", async (args, verdict, reason) => {
    await using box = new Sandbox();
    const init = box.write("init.lua", `require("claudecode").setup({ diff_opts = { layout = "unified" } })`);
    const events = box.write("events.jsonl", "");
    const child = Bun.spawn([LAUNCHER, "headless", "--init", init, "--events", events, ...args], {
      cwd: box.project,
      env: box.env,
      stderr: "ignore",
    });
    box.defer(() => child.kill());
    await until("the server", () => box.read("events.jsonl").includes("ready"));
    const client = await Client.connect(box, box.locks()[0]!);
    expect((await client.openDiff(box.write("a.txt", "one\n"), "two\n"))[0]).toBe(verdict);
    await until("the review to close", () => box.read("events.jsonl").includes("DiffClosed"));
    box.write("a.txt", "two\n");
    child.kill("SIGINT");
    expect([await child.exited, box.locks()]).toEqual([0, []]);
    const lines = readFileSync(events, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(lines.filter(({ event }) => /ready|Diff|exit/.test(event))).toMatchObject([
      { event: "ready", port: expect.any(Number) },
      { event: "ClaudeCodeDiffOpened" },
      { event: "ClaudeCodeDiffClosed", reason },
      { event: "exit", code: 0 },
    ]);
  });

  test("an init file that fails stops the run", async () => {
    await using box = new Sandbox();
    const run = await box.cli("headless", "--init", box.write("init.lua", `error("broken init")`), "--", "echo", "ran");
    expect(run).toEqual({ code: 1, stdout: "", stderr: expect.stringContaining("broken init") });
  });

  test("an error that the init file silences does not, and its warnings are shown", async () => {
    await using box = new Sandbox();
    const init = `vim.cmd("silent! colorscheme absent") require("claudecode").setup({ hook = false })`;
    const run = await box.cli("headless", "--init", box.write("init.lua", init), "--", "echo", "ran");
    expect(run).toEqual({ code: 0, stdout: "ran\n", stderr: expect.stringContaining("hook is unknown") });
  });

  test("the recipes of docs/command-line.md work", async () => {
    await using box = new Sandbox();
    const manual = readFileSync(join(PLUGIN, "docs/command-line.md"), "utf8");
    const script = box.write("script.lua", /```lua\n(-- nvim -l.*?)```/s.exec(manual)![1]!);
    const { stdout, exitCode } = Bun.spawnSync(
      [box.nvim, "--clean", "-l", script, PLUGIN, "sh", "-c", "echo $CLAUDE_CODE_SSE_PORT"],
      { cwd: box.project, env: box.env },
    );
    expect([exitCode, stdout.toString()]).toEqual([0, expect.stringMatching(/^\d+\n$/)]);
    await until("the lock file to go", () => box.locks().length === 0);
    expect((await box.cli("doctor")).stdout).toContain("No stale Neovim socket");
  });
});

describe("sockets", () => {
  const listen = (box: Sandbox, socket: string, ...args: string[]) =>
    box.cli("headless", "--listen", socket, ...args, "--", "true");

  test("a stale one is removed, by headless and by serverstart()", async () => {
    await using box = new Sandbox();
    expect(await listen(box, await staleSocket(box))).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("Removed the stale"),
    });
    const socket = await staleSocket(box);
    const editor = await Editor.bare(box);
    expect(await editor.lua(`return require("claudecode").serverstart(...)`, socket)).toBe(socket);
    expect(box.read("../.local/state/claudecode-nvim/claudecode.log")).toContain("Removed the stale");
  });

  test("a live one stays, even with --force; a silent one goes only with it", async () => {
    await using box = new Sandbox();
    const socket = join(box.home, "nvim.sock");
    const nvim = await listening(box, socket);
    expect(await listen(box, socket, "--force")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("Another Neovim uses"),
    });
    await expect((await Editor.bare(box)).lua(`require("claudecode").serverstart(...)`, socket)).rejects.toThrow(
      "Another Neovim uses",
    );
    nvim.kill("SIGSTOP");
    expect(await listen(box, socket)).toMatchObject({ code: 1, stderr: expect.stringContaining("suspended") });
    expect(existsSync(socket)).toBe(true);
    expect((await listen(box, socket, "--force")).code).toBe(0);
  });

  test("a file is never removed", async () => {
    await using box = new Sandbox();
    expect(await listen(box, box.write("notes", "mine"), "--force")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("not a socket"),
    });
    expect(box.read("notes")).toBe("mine");
  });
});

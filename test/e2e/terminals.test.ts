import { expect, test } from "bun:test";
import { Claude, Editor, Sandbox, ScriptedModel, Tmux, until } from "../support";

const SNACKS = process.env.SNACKS_DIR;
const T = `require("claudecode.terminal")`;
const CONNECTED = `return require("claudecode").is_claude_connected()`;
const DELEGATE = `vim.tbl_extend("force", require("claudecode.terminal.native"), {})`;

const hears = (model: ScriptedModel, text: string) =>
  until(`the model to hear ${text.slice(0, 40)}`, () => model.heard().includes(JSON.stringify(text).slice(1, -1)));

for (const [name, provider] of Object.entries({ native: `"native"`, snacks: `"snacks"`, custom: DELEGATE })) {
  test.skipIf(name === "snacks" && !SNACKS)(`${name}: the CLI takes keys, sent text and a long paste`, async () => {
    await using box = new Sandbox();
    const model = new ScriptedModel(box);
    const editor = await Editor.bare(box);
    if (name === "snacks") await editor.lua("vim.opt.rtp:append(...)", SNACKS);
    const setup = `local options = ...; options.terminal.provider = ${provider}; require("claudecode").setup(options)`;
    await editor.lua(setup, Claude.options());
    const claude = await Claude.open(box, editor);

    await editor.keys("one");
    await claude.shows(/❯\sone/);
    await editor.keys("<C-z><S-CR>");
    await editor.keys("two");
    await claude.shows(/one\s*\n\s*two/);
    await editor.keys("<CR>");
    await hears(model, "one\ntwo");

    for (const text of ["short", "a".repeat(30), `a long line ${"of words ".repeat(30)}ends`, "two\nlines"]) {
      await claude.idle();
      await editor.lua(`${T}.send_to_terminal(...)`, text);
      await hears(model, text);
    }

    await claude.idle();
    const long = Array.from({ length: 600 }, (_, index) => `pasted line ${index}`).join("\n");
    for (const phase of [1, 2, 3]) {
      await editor.api.request("nvim_paste", [long.slice((phase - 1) * 4000, phase * 4000), false, phase]);
    }
    await claude.shows("[Pasted");
    await editor.keys("<CR>");
    await hears(model, long);
    expect(await editor.complaints()).toEqual([]);
  });
}

test("the CLI reaches Neovim and the model past a proxy that refuses everything", async () => {
  await using box = new Sandbox();
  const model = new ScriptedModel(box);
  const proxy = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("", { status: 502 }) });
  box.defer(() => proxy.stop(true));
  for (const name of ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"]) box.env[name] = proxy.url.origin;
  const claude = await Claude.open(box, await Claude.editor(box));
  await claude.turn(model, 1, "hello");
  expect(model.heard()).toContain("hello");
});

test.skipIf(Tmux.missing)("tmux: a mention starts the CLI, which survives hiding and Ctrl-Z", async () => {
  await using box = new Sandbox();
  const model = new ScriptedModel(box);
  const screen = Tmux.neovim(
    box,
    { ...Claude.options(), terminal: { provider: "tmux" } },
    box.write("a.txt", "words\n"),
  );
  await screen.shows("words");
  screen.command("ClaudeCodeAdd a.txt");
  screen.command("ClaudeCodeClose");
  screen.command("ClaudeCodeOpen");
  await screen.shows("@a.txt");
  screen.keys("C-z");
  // Keys that come while it is suspended may be dropped.
  await until("the prompt to take keys", () => {
    screen.type("q");
    return /❯.*qqq/.test(screen.capture());
  });
  screen.type(" after");
  await screen.shows("after");
  screen.keys("Enter");
  await hears(model, "q after");
  expect(model.heard()).toContain("a.txt");
});

test.skipIf(Tmux.missing)("external: a mention starts the CLI in another terminal", async () => {
  await using box = new Sandbox();
  new ScriptedModel(box);
  const socket = `${box.home}/external`;
  const tmux = (...args: string[]) =>
    Bun.spawnSync(["tmux", "-S", socket, ...args], { env: box.env }).stdout.toString();
  box.defer(() => tmux("kill-server"));
  const provider_opts = { external_terminal_cmd: `tmux -u -S ${socket} new-session -d -c %s %s` };
  const editor = await Claude.editor(box, "manual", { terminal: { provider: "external", provider_opts } });
  for (const name of ["a.txt", "b.txt"]) await editor.command(`ClaudeCodeAdd ${box.write(name, "")}`);
  await until("a connection", () => editor.lua(CONNECTED));
  await until("both mentions", () => /@a\.txt\s+@b\.txt/.test(tmux("capture-pane", "-p")));
  expect(tmux("list-sessions").trim().split("\n")).toHaveLength(1);
});

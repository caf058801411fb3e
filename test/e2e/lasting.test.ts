import { expect, test } from "bun:test";
import { copyFileSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { proposalForEdit } from "../../src/editor/features/proposals/carried";
import { Claude, type Editor, isFree, isRunning, type Sandbox, ScriptedModel, until } from "../support";
import { useScriptedServer } from "../support/language";
import { LASTING, lastingClaudes, lastingSandbox, pick, quit, says, sessionsOf } from "../support/lasting";
import { Picker } from "../support/picker";
import { PLUGIN } from "../support/sandbox";
import { typedTexts } from "../support/typed";
import { Viewer } from "../support/viewer";

/** The CLI has given up on a closed port by then. */
const GIVES_UP_MS = 19_000;
const QUICKFIX = { tool: "mcp__plugin_nvim_editor__quickfix", input: {} };
const bash = (command: string) => ({ tool: "Bash", input: { command } });

async function enter(box: Sandbox, mode = "manual", options: object = {}): Promise<[Editor, Claude]> {
  const editor = await Claude.editor(box, mode, { ...LASTING, ...options });
  return [editor, await Claude.open(box, editor)];
}

const hears = (model: ScriptedModel, text: string) =>
  until(`the model to hear ${text}`, () => JSON.stringify(model.requests.at(-1)?.messages ?? []).includes(text));

/** A command that runs until `go` is called. The session must allow `sh`. */
function waiting(box: Sandbox, name = "go") {
  // A script that spells out a path outside the project gets a warning that the write has no undo.
  const script = box.write(`../${name}.sh`, `touch "$0.began"; until [ -e ~/${name} ]; do sleep 0.05; done`);
  const begun = () => until("the command", () => existsSync(`${script}.began`));
  return { call: bash(`sh ${script}`), begun, go: () => box.write(`../${name}`, "") };
}
const ALLOW_SH = "--allowedTools 'Bash(sh:*)'";

const stateIs = (box: Sandbox, state: string) =>
  until(`the state ${state}`, async () => (await box.cli("list")).stdout.includes(state));

test.concurrent("after a long absence, the next Neovim has it all again in mid-turn", async () => {
  await using box = lastingSandbox();
  const [model, file] = [new ScriptedModel(box), box.write("a.txt", "one\ntwo\n")];
  const [first, second] = [waiting(box, "first"), waiting(box, "second")];
  let [editor, claude] = await enter(box, `manual ${ALLOW_SH} mcp__plugin_nvim_editor`);
  model.will(first.call, QUICKFIX, second.call, QUICKFIX);
  model.willEdit(file, "two", "bad");
  await claude.say("feed the zebra");
  await first.begun();
  expect(await quit(editor)).toContain("Claude goes on (claude-1)");
  const [{ port, claude: pid }] = lastingClaudes(box) as [{ port: number; claude: number }];
  await until("the port to be kept", () => !isFree(port));
  first.go();
  await hears(model, "closed Neovim");
  await second.begun();
  await box.killRecorder();
  await Bun.sleep(GIVES_UP_MS);

  editor = await Claude.editor(box, "manual", { ...LASTING, diagnostics_wait: 20_000 });
  await says(editor, "claude-1 is still working.");
  await useScriptedServer(
    editor,
    `on_text = function(uri, text)
      local range = { start = { line = 1, character = 0 }, ["end"] = { line = 1, character = 3 } }
      publish(uri, text:find("bad") and { { range = range, severity = 1, message = "flagged okapi" } } or {})
    end`,
  );
  await editor.edit(file);
  claude = await Claude.open(box, editor);
  await claude.shows("feed the zebra");
  second.go();
  await hears(model, "The quickfix list is empty");
  await editor.enterProposal();
  await editor.command("write");
  await hears(model, "flagged okapi");
  await claude.idle();
  await editor.command("ClaudeCodeAdd a.txt");
  await claude.shows("@a.txt");
  expect([lastingClaudes(box).map((one) => one.claude), await editor.complaints()]).toEqual([[pid], []]);
  expect(await claude.screen()).not.toContain("reconnect");
}, 120_000);

test.concurrent("a program that takes the port gets no token that works, and Claude comes back once it has gone", async () => {
  await using box = lastingSandbox();
  const model = new ScriptedModel(box);
  let [editor, claude] = await enter(box);
  await claude.type("half a thought ");
  await claude.hasInput("half a thought");
  const [{ port }] = lastingClaudes(box) as [{ port: number }];
  // Nobody keeps the port of a Claude whose Neovim has been stopped.
  await editor.command("ClaudeCodeStop");
  await until("the port", () => isFree(port));
  const shown = new Set<string>();
  const fetch = ({ headers }: Request) => {
    shown.add(headers.get("x-claude-code-ide-authorization") ?? "");
    return new Response(null, { status: 404 });
  };
  await using other = Bun.serve({ hostname: "127.0.0.1", port, fetch });
  await quit(editor);

  editor = await Claude.editor(box, "manual", LASTING);
  await says(editor, `until port ${port} is free`);
  await Bun.sleep(GIVES_UP_MS);
  await other.stop(true);
  claude = await Claude.open(box, editor);
  expect(shown).not.toContain(box.locks().find((lock) => lock.port === port)!.authToken);
  await claude.hasInput("half a thought");
  model.will(QUICKFIX);
  await claude.turn(model, 2);
  expect(model.heard()).toContain("The quickfix list is empty");
}, 120_000);

test.concurrent("Claude comes back though its last connection broke just as it was made", async () => {
  await using box = lastingSandbox();
  new ScriptedModel(box);
  let [editor, claude] = await enter(box);
  const [{ port }] = lastingClaudes(box) as [{ port: number }];
  await editor.command("ClaudeCodeStop");
  await until("the port", () => isFree(port));
  let isCutOff = false;
  await using other = Bun.serve({
    hostname: "127.0.0.1",
    port,
    fetch: (request, server) => (server.upgrade(request) ? undefined : new Response(null, { status: 503 })),
    websocket: {
      message(socket, text) {
        const { id, method, params } = JSON.parse(String(text));
        const [serverInfo, capabilities] = [{ name: "brief", version: "1" }, { tools: {} }];
        const result = { protocolVersion: params?.protocolVersion, capabilities, serverInfo };
        if (method === "initialize") socket.send(JSON.stringify({ jsonrpc: "2.0", id, result }));
        if (method !== "tools/list") return;
        socket.close();
        isCutOff = true;
      },
    },
  });
  await until("the connection to break", () => isCutOff);
  await other.stop(true);
  await quit(editor);

  editor = await Claude.editor(box, "manual", LASTING);
  await until("Claude to come back", () => editor.isConnected());
  claude = await Claude.open(box, editor);
  await claude.shows("Reconnected");
  // The CLI takes our `/mcp reconnect` for work, and then for a dialog.
  expect((await editor.notes()).filter(({ text }) => /waiting|finished/.test(text))).toEqual([]);
  await editor.command(`ClaudeCodeAdd ${box.write("a.txt", "one\n")}`);
  await claude.shows("@a.txt");
  expect(await editor.complaints()).toEqual([]);
}, 120_000);

test("after a killed Neovim and a crash of the job: keys, the selection, prompts and the model's tools", async () => {
  await using box = lastingSandbox();
  const [model, file] = [new ScriptedModel(box), box.write("a.txt", "an okapi\n")];
  let [editor, claude] = await enter(box);
  await claude.type("half");
  await claude.hasInput("half");
  await editor.kill();
  [editor, claude] = await enter(box);
  await claude.hasInput("half");

  await editor.keys("<S-CR>more");
  await claude.shows(/half\s*\n\s*more/);
  await editor.lua(`vim.api.nvim_paste(" pasted\\nlines", false, -1)`);
  await claude.hasInput("half more pasted lines");
  await editor.keys("<C-g>");
  await until("the prompt's buffer", () => editor.lua(`return vim.b.claudecode_prompt and vim.fn.mode() == "n"`));
  await editor.keys("ggcGedited <Esc>:wq<CR>");
  await claude.hasInput("edited");
  expect(model.requests).toEqual([]);

  const [job] = editor.binaries();
  const token = lastingClaudes(box)[0]!.token;
  process.kill(job!, "SIGKILL");
  await until("the next job", () => lastingClaudes(box)[0]!.token !== token && editor.isConnected());
  await editor.keys(`<C-\\><C-n><C-w>p:edit ${file}<CR>V`);
  await claude.shows("1 line selected");
  model.will(QUICKFIX);
  await claude.turn(model, 2);
  expect(model.heard()).toContain("The quickfix list is empty");
  expect(JSON.stringify(model.requests[0]!.messages)).toContain("an okapi");
  await editor.keys("<Esc>:ClaudeCodeAsk count the zebras<CR>");
  await hears(model, "count the zebras");
  expect(await claude.screen()).not.toContain("reconnect");
});

test("an update of the recorder, while no Neovim is there, ends no Claude and keeps its port", async () => {
  await using box = lastingSandbox();
  const [model, oldBinary] = [new ScriptedModel(box), join(box.home, "old-binary")];
  copyFileSync(join(PLUGIN, "bin/claudecode-nvim.bin"), oldBinary);
  Bun.spawnSync([oldBinary, "recorder", "--find", join(box.home, ".local/state")], { env: box.env });
  const old = box.recorder()!;
  let [editor, claude] = await enter(box);
  await claude.type("half");
  await claude.hasInput("half");
  await quit(editor);
  const [{ port, claude: pid }] = lastingClaudes(box) as [{ port: number; claude: number }];
  await until("the port to be kept", () => !isFree(port));
  expect(box.recorder()).toBe(old);

  rmSync(oldBinary);
  await until("the next recorder to keep the port", () => !isRunning(old) && box.recorder() && !isFree(port));
  [editor, claude] = await enter(box);
  await claude.hasInput("half");
  model.will(QUICKFIX);
  await claude.turn(model, 2);
  expect(model.heard()).toContain("The quickfix list is empty");
  expect(lastingClaudes(box).map((one) => one.claude)).toEqual([pid]);
});

test("a Ctrl-G buffer that is open at a quit is saved, and with no Neovim Ctrl-G edits in Claude's terminal", async () => {
  await using box = lastingSandbox();
  const model = new ScriptedModel(box);
  const [editor, claude] = await enter(box);
  await claude.type("half");
  await claude.hasInput("half");
  await editor.keys("<C-g>");
  await until("the prompt's buffer", () => editor.lua(`return vim.b.claudecode_prompt and vim.fn.mode() == "n"`));
  await editor.keys("A an okapi<Esc>");
  await quit(editor, "qa!");
  expect(typedTexts(box)).toEqual(["half an okapi"]);

  const viewer = new Viewer(box, ["attach", "claude-1"]);
  await viewer.shows(/❯\s+half\s*\n/);
  viewer.type("\x07");
  await viewer.shows("claude-prompt-");
  viewer.type("A a zebra\x1b:wq\r");
  await viewer.shows(/❯\s+half a zebra/);
  expect(model.requests).toEqual([]);
});

test("a proposal, a permission and a question wait for the user, through quits and crashes", async () => {
  await using box = lastingSandbox();
  const [model, file] = [new ScriptedModel(box), box.write("a.txt", "\ufeffzero\r\none\r\n")];
  let [editor, claude] = await enter(box);
  const options = ["Horse", "Zebra"].map((label) => ({ label, description: label }));
  model.willEdit(file, "one", "two");
  model.will(bash("touch made"), {
    tool: "AskUserQuestion",
    input: { questions: [{ question: "Which?", header: "Animal", multiSelect: false, options }] },
  });
  await claude.say("go");
  await editor.enterProposal();
  await editor.keys("GA and an okapi<Esc>");
  await quit(editor, "qa!");
  expect(typedTexts(box).join()).toContain("two and an okapi");

  for (const command of ["wqa", "ClaudeCodeStop<CR>:ClaudeCodeStart<CR>:qa"]) {
    editor = await Claude.editor(box, "manual", LASTING);
    await editor.enterProposal();
    await quit(editor, command);
  }
  editor = await Claude.editor(box, "manual", LASTING);
  await editor.enterProposal();
  expect([box.read("a.txt"), model.requests.length]).toEqual(["\ufeffzero\r\none\r\n", 2]);
  await editor.keys("GA $& more<Esc>:w<CR>");
  await hears(model, "two $& more");
  await stateIs(box, "waiting");
  await editor.kill();

  for (const [asked, answer, requests] of [
    ["touch made", "Allow", 3],
    ["Which?", "Zebra", 4],
  ] as const) {
    editor = await Claude.editor(box, "manual", LASTING);
    await says(editor, "claude-1 is waiting for you.");
    await until("the statusline", () => editor.lua(`return require("claudecode").statusline():find("waiting")`));
    const picker = await Picker.install(editor);
    await until("the request", async () => {
      await editor.command("ClaudeCodeAnswer");
      return until("a picker", () => picker.count(), 500).catch(() => false);
    });
    expect([(await picker.offer()).beside, model.requests.length]).toEqual([expect.stringContaining(asked), requests]);
    await picker.pick(answer);
    await until("the next step", () => model.requests.length > requests);
    if (requests === 4) break;
    await stateIs(box, "waiting");
    await quit(editor);
    await box.killRecorder();
  }
  expect([box.read("a.txt"), box.read("made")]).toEqual(["\ufeffzero\r\ntwo $& more\r\n", ""]);
  expect(model.heard()).toContain("Zebra");
});

test("an edit that is asked for with no Neovim is a proposal in the next, to reject with a reason, or to accept", async () => {
  await using box = lastingSandbox();
  const [model, command] = [new ScriptedModel(box), waiting(box)];
  let [editor, claude] = await enter(box, `manual ${ALLOW_SH}`);
  const write = (content: string) => ({ tool: "Write", input: { file_path: join(box.project, "new.txt"), content } });
  model.will(command.call, write("horse\n"), write("zebra\n"));
  await claude.say("go");
  await command.begun();
  await quit(editor);
  command.go();
  await stateIs(box, "waiting");

  editor = await Claude.editor(box, "manual", LASTING);
  await editor.enterProposal();
  await editor.command("ClaudeCodeDiffDeny it needs stripes");
  await hears(model, "it needs stripes");
  await until("the next", () => editor.lua(`return vim.fn.getline(1) == "zebra"`));

  const other = await Claude.editor(box, "manual", LASTING);
  await pick(other, "claude-1", "Show");
  await other.enterProposal();
  await other.command("write");
  await until("the turn's end", () => model.requests.length === 4);
  expect([box.read("new.txt"), await other.complaints()]).toEqual(["zebra\n", []]);
});

test("the proposal that is made from an edit's input is what the CLI writes", async () => {
  await using box = lastingSandbox();
  const model = new ScriptedModel(box);
  const claude = await Claude.open(box, await Claude.editor(box, "acceptEdits"));
  const edits = [
    { old_string: "one", new_string: "" },
    { old_string: "two", new_string: "$& 2" },
    { old_string: "o", new_string: "0", replace_all: true },
  ];
  const expected = edits.map((edit, index) => {
    const input = { file_path: box.write(`${index}.txt`, "one\ntwo\n"), ...edit };
    model.will({ tool: "Read", input: { file_path: input.file_path } }, { tool: "Edit", input });
    return proposalForEdit({ tool: "Edit", input, cwd: box.project })[0].contents;
  });
  await claude.turn(model, 7);
  expect(edits.map((_, index) => box.read(`${index}.txt`))).toEqual(expected);
});

test("a plan that is open at a quit is not answered, its edits are saved, and the next Neovim opens it", async () => {
  await using box = lastingSandbox();
  const model = new ScriptedModel(box);
  let [editor, claude] = await enter(box, "plan");
  await claude.turn(model, 1, "think");
  const file_path = JSON.stringify(model.requests.at(-1)).match(/\/[^\s"`]+\/plans\/[\w-]+\.md/)![0];
  model.will({ tool: "Write", input: { file_path, content: "Feed the horse\n" } }, { tool: "ExitPlanMode", input: {} });
  await claude.say("present it");
  await until("the plan", () => editor.lua("return vim.b.claudecode_plan"));
  await editor.command("%s/horse/okapi/");
  await quit(editor, "qa!");
  expect(typedTexts(box).join()).toContain("Feed the okapi");

  editor = await Claude.editor(box, "manual", LASTING);
  await until("the plan", () => editor.lua("return vim.b.claudecode_plan"));
  expect(model.requests.length).toBe(3);
  await editor.command("%s/horse/zebra/ | write");
  await hears(model, "Feed the zebra");
});

test.each(["acceptEdits", "auto", "bypassPermissions", "dontAsk"])(
  'with review = "before" and no Neovim, nothing is written unasked in the mode %s',
  async (mode) => {
    await using box = lastingSandbox();
    box.write("../claude/settings.json", JSON.stringify({ skipDangerousModePermissionPrompt: true }));
    box.env.IS_SANDBOX = "1"; // or the CLI refuses root that mode
    const model = new ScriptedModel(box);
    const [editor, claude] = await enter(box, `${mode} --allowedTools Write Bash`, { review: "before" });
    const write = { tool: "Write", input: { file_path: join(box.project, "new.txt"), content: "new\n" } };
    model.will(mode === "acceptEdits" ? bash("echo new > new.txt") : write);
    await claude.type("go");
    await claude.hasInput("go");
    await (mode === "auto" ? editor.kill() : quit(editor));
    const viewer = new Viewer(box, ["attach", "claude-1"]);
    await viewer.shows(/❯\s+go/);
    viewer.type("\r");
    await until("a question or a refusal", async () =>
      model.requests.length > 1 ? true : (await box.cli("list")).stdout.includes("waiting"),
    );
    expect(existsSync(join(box.project, "new.txt"))).toBe(false);
  },
);

test("one in a worktree finishes alone, is recorded, and the next Neovim says so", async () => {
  await using box = lastingSandbox();
  const [model, command] = [new ScriptedModel(box), waiting(box)];
  box.write("a.txt", "one\n");
  box.commit();
  let editor = await Claude.editor(box, `acceptEdits ${ALLOW_SH}`, LASTING);
  const claude = await Claude.open(box, editor, "ClaudeCodeWorktree zebra");
  const tree = join(box.project, ".claude/worktrees/zebra");
  model.will(command.call, { tool: "Write", input: { file_path: join(tree, "new.txt"), content: "new\n" } });
  await claude.say("go");
  await command.begun();
  await quit(editor);
  command.go();
  await until("the turn's end", () => model.requests.length === 3);
  await stateIs(box, "idle");

  editor = await Claude.editor(box, "manual", LASTING);
  await says(editor, "claude-1 has finished. :ClaudeCodeNext shows it.");
  await until("its folder", async () => (await sessionsOf(editor))[0]?.cwd === tree);
  await until("its hunk", async () => /1 to review/.test(await pickerLine(editor)));
  const again = await Claude.open(box, editor, "ClaudeCodeNext");
  const [{ pid }] = lastingClaudes(box) as [{ pid: number }];
  await again.shows("new.txt");
  await editor.command("ClaudeCodeApply zebra");
  await until("the work", () => existsSync(join(box.project, "new.txt")));
  expect([isRunning(pid), await editor.complaints()]).toEqual([true, []]);
});

const pickerLine = (editor: Editor) =>
  editor.lua<string>(`local line = ""
    vim.ui.select = function(items, options) line = options.format_item(items[1]) end
    vim.cmd("ClaudeCodeSessions")
    return line`);

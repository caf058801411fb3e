import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { Claude, type Editor, Sandbox, ScriptedModel, Tmux, until } from "../support";
import { dropMod } from "../support/bridge";

const SEND = `return require("claudecode").send_prompt(...)`;
const TOUCH = { tool: "Bash", input: { command: "touch made" } };

/** What the user has said in the conversation, without the CLI's own additions. */
const said = (model: ScriptedModel): string[] =>
  (model.requests.at(-1)?.messages ?? [])
    .filter(({ role }) => role === "user")
    .flatMap(({ content }) => (typeof content === "string" ? [content] : content.map((block: any) => block.text)))
    .filter((text) => text && !text.startsWith("<"))
    .map((text) => text.trim());

const hears = (model: ScriptedModel, text: string) =>
  until(`the model to hear ${text.slice(0, 40)}`, () => said(model).some((prompt) => prompt.includes(text)));

const told = (editor: Editor, pattern: RegExp) =>
  until(`${pattern}`, async () => (await editor.notes()).map(({ text }) => pattern.exec(text)).find(Boolean));

async function start(box: Sandbox, route = "the mod") {
  const model = new ScriptedModel(box);
  const editor = await Claude.editor(box, "manual");
  if (route === "pasting") await dropMod(editor);
  const claude = await Claude.open(box, editor);
  await editor.command("stopinsert | wincmd p");
  await editor.edit(box.write("[id].txt", "words\n"));
  await claude.shows("[⧉ In [id");
  const openDialog = async () => {
    model.will(TOUCH);
    await claude.say("go");
    await claude.shows("Do you want to proceed?");
  };
  return { model, editor, claude, openDialog };
}

describe("typed text", () => {
  test("waits for a dialog, also without the binary, and keeps its order", async () => {
    await using box = new Sandbox();
    const { model, editor, claude, openDialog } = await start(box);
    await openDialog();
    await editor.command("ClaudeCodeStop");
    await editor.command("ClaudeCodeSendText! 1");
    expect(await editor.lua<boolean>(`return require("claudecode.terminal").send_to_terminal("okapi")`)).toBe(true);
    await told(editor, /waits until you have answered the dialog/);
    await claude.type("\x1b");
    await hears(model, "1okapi");
    expect(existsSync(`${box.project}/made`)).toBe(false);
  });

  test("arrives during a turn, and `!` still runs a command", async () => {
    await using box = new Sandbox();
    const { model, editor, claude } = await start(box);
    box.write("wait.sh", "touch began; while [ ! -e end ]; do sleep 0.1; done");
    model.will({ tool: "Bash", input: { command: "sh wait.sh" } });
    await claude.say("go");
    await claude.shows("Do you want to proceed?");
    await editor.command("ClaudeCodeSendText okapi");
    await editor.command("ClaudeCodeSendText !touch shell");
    // The CLI ignores a key that comes as the dialog opens.
    await until("the approval", async () => {
      if ((await claude.screen()).includes("Do you want to proceed?")) await claude.type("\r");
      return existsSync(`${box.project}/began`);
    });
    await claude.shows("touch shell");
    box.write("end", "");
    await until("the text", () => JSON.stringify(model.requests.at(-1)).includes("okapi"));
    await until("the command", () => existsSync(`${box.project}/shell`));
    expect(await editor.complaints()).toEqual([]);
  });

  test("does not answer the question about trust, and is saved when the session ends", async () => {
    await using box = new Sandbox();
    new ScriptedModel(box);
    const { projects: _, ...untrusting } = JSON.parse(box.read("../claude/.claude.json"));
    box.write("../claude/.claude.json", JSON.stringify(untrusting));
    const editor = await Claude.editor(box);
    await editor.lua(`vim.cmd.ClaudeCode(); vim.cmd.ClaudeCodeSendText("okapi")`);
    await told(editor, /waits until you have answered the dialog/);
    await editor.lua("vim.fn.jobstop(vim.bo.channel)");
    const [, path = ""] = await told(editor, /saved in (\S+)/);
    expect(readFileSync(path, "utf8")).toBe("okapi");
  });
});

describe.each(["the mod", "pasting"])("a prompt by %s", (route) => {
  test("arrives whole, once and in order, and leaves half-typed text alone", async () => {
    await using box = new Sandbox();
    const { model, editor, claude } = await start(box, route);
    await claude.type("half a thought");
    await claude.shows("half a thought");
    const long = Array.from({ length: 120 }, (_, index) => `  line ${index} é`).join("\n");
    const texts = ["!touch made", "# note", `a\n\n${long}`, "日本語".repeat(400), "/usr/bin/x fails", "ends in \\"];
    await editor.lua(`for _, text in ipairs(...) do require("claudecode").send_prompt(text) end`, texts);
    await hears(model, "ends in");
    expect(said(model).join("\n")).toBe(texts.join("\n").replace("/usr", "\\/usr"));
    await until("the half-typed text", async () => (await claude.input()).endsWith("half a thought"));
    expect(await editor.complaints()).toEqual([]);
  });

  test("runs only a known slash command", async () => {
    await using box = new Sandbox();
    box.write(".claude/commands/greet.md", "Say hello to $ARGUMENTS");
    const { model, editor } = await start(box, route);
    for (const text of ["/greet okapi", "/gree is no command", " /clear is text"]) await editor.lua(SEND, text);
    await hears(model, "/clear is text");
    expect(said(model).join("\n")).toMatch(/^Say hello to okapi\n\\\/gree is no command\n\\\/clear is text$/);
    for (const text of ["/clear", "afresh"]) await editor.lua(SEND, text);
    await hears(model, "afresh");
    expect([said(model), await editor.complaints()]).toEqual([["afresh"], []]);
  });

  test("waits for a question, and does not land in its text field", async () => {
    await using box = new Sandbox();
    const { model, editor, claude } = await start(box, route);
    const choices = ["Red", "Blue"].map((label) => ({ label, description: label }));
    const question = { question: "Which colour?", header: "Colour", multiSelect: false, options: choices };
    model.will({ tool: "AskUserQuestion", input: { questions: [question] } });
    await claude.say("go");
    await claude.shows("Type something");
    await claude.type("3");
    await editor.lua(SEND, "okapi\x1b[201~\r1");
    await told(editor, /waits until you have answered the dialog in claude-1/);
    await claude.type("Green");
    await claude.shows("Green");
    expect(await claude.screen()).not.toContain("okapi");
    await claude.type("\x1b");
    await hears(model, "okapi");
    expect(said(model).at(-1)).toBe(route === "pasting" ? "okapi[201~\n1" : "okapi\x1b[201~\r1");
  });
});

test("a pasted prompt neither sends nor replaces text that the user has set aside", async () => {
  await using box = new Sandbox();
  const { model, editor, claude } = await start(box, "pasting");
  await claude.type("set aside");
  await claude.shows("set aside");
  await claude.type("\x1b[115;5u");
  await claude.shows("stashed");
  await claude.type("second");
  await claude.shows("second");
  await editor.lua(SEND, "oka\u200bpi");
  await told(editor, /shows an empty prompt/);
  await claude.type("\x15");
  await hears(model, "okapi");
  expect(said(model)).toEqual(["okapi"]);
  await until("the text that was set aside", async () => (await claude.input()).endsWith("set aside"));
});

test("a prompt starts Claude, and on_done tells that it has arrived", async () => {
  await using box = new Sandbox();
  const model = new ScriptedModel(box);
  const editor = await Claude.editor(box);
  await editor.lua(
    `require("claudecode").send_prompt("okapi", { on_done = function(problem) _G.done = problem or "sent" end })`,
  );
  await hears(model, "okapi");
  expect(await until("on_done", () => editor.lua("return _G.done"))).toBe("sent");
  expect(await editor.lua<string>("return vim.bo.buftype")).toBe("");
});

test("the mod's prompts go once over a crash of the binary, and each is a turn in the history", async () => {
  await using box = new Sandbox();
  const { model, editor, claude } = await start(box);
  box.write("wait.sh", "touch began; while [ ! -e end ]; do sleep 0.1; done");
  model.will({ tool: "Bash", input: { command: "sh wait.sh" } });
  await editor.lua(SEND, "first\twith a tab");
  await claude.shows("Do you want to proceed?");
  await until("the approval", async () => existsSync(`${box.project}/began`) || void (await claude.type("\r")));
  await until("work", () => editor.lua(`return require("claudecode").sessions()[1].state == "working"`));
  for (const text of ["second", "third"]) await editor.lua(SEND, text);
  const [binary] = editor.binaries();
  process.kill(binary!, "SIGKILL");
  await until("a new binary", () => editor.binaries().some((pid) => pid !== binary));
  await until("the connection", () => editor.isConnected());
  box.write("end", "");
  await hears(model, "third");
  expect(said(model)).toEqual(["first\twith a tab", "second", "third"]);
  await claude.idle();
  model.will({ tool: "Write", input: { file_path: `${box.project}/a.txt`, content: "a" } });
  await editor.lua(SEND, "fourth");
  await editor.enterProposal();
  await editor.command("ClaudeCodeDiffAccept");
  await until("the turn", async () => (await box.cli("history", "--json")).stdout.includes("fourth"));
});

test("a prompt that the user's own hook blocks is saved", async () => {
  await using box = new Sandbox();
  const hooks = { UserPromptSubmit: [{ hooks: [{ type: "command", command: "echo not now >&2; exit 2" }] }] };
  box.write("../claude/settings.json", JSON.stringify({ hooks }));
  const { editor } = await start(box);
  await editor.lua(SEND, "okapi");
  const [, path = ""] = await told(editor, /Claude refused it.*saved in (\S+)/s);
  expect(readFileSync(path, "utf8")).toBe("okapi");
});

for (const provider of ["native", "tmux"]) {
  test.skipIf(Tmux.missing)(`${provider}: pasting works in a small terminal, and waits for a dialog`, async () => {
    await using box = new Sandbox();
    const model = new ScriptedModel(box);
    const options = { ...Claude.options("manual"), hooks: false, terminal: { provider } };
    const screen = Tmux.neovim(box, options, box.write("a.txt", "words\n"));
    await screen.shows("words");
    model.will(TOUCH);
    screen.command("set lines=24");
    screen.command(`lua require("claudecode").send_prompt("go")`);
    await until("the first prompt", () => model.requests.length > 0);
    const long = "a line of words that is wider than the terminal is\n".repeat(60);
    box.write("long.txt", long);
    screen.command(`lua vim.wait(20000, function() return require("claudecode").sessions()[1].state == "waiting" end)`);
    screen.command(`lua require("claudecode").send_prompt(io.open("long.txt"):read("*a"))`);
    await screen.shows("Your text waits");
    screen.command("ClaudeCodeOpen");
    await screen.shows("proceed?");
    screen.keys("Escape");
    await hears(model, long.trim());
    expect(existsSync(`${box.project}/made`)).toBe(false);
  });
}

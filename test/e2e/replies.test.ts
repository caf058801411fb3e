import { expect, test } from "bun:test";
import { Claude, type Editor, Sandbox, ScriptedModel, until } from "../support";
import { dropMod } from "../support/bridge";

const SHOWN = `vim.cmd("ClaudeCodeReply")
  return vim.b.claudecode_reply and table.concat(vim.fn.getline(1, "$"), "\\n") == ...`;

const shows = (editor: Editor, text: string) => until(`the answer "${text}"`, () => editor.lua(SHOWN, text));

test.each(["the mod", "command hooks"])("by %s: the last answer outlasts /clear and the binary", async (route) => {
  await using box = new Sandbox();
  box.write("a.txt", "one\ntwo\n");
  const model = new ScriptedModel(box);
  const editor = await Claude.editor(box, undefined, { terminal: { provider: "native", split_side: "float" } });
  if (route !== "the mod") await dropMod(editor);
  const claude = await Claude.open(box, editor);
  model.will({ text: "# First\n\nSee `a.txt:2`." }, { text: "Second" });
  await claude.turn(model, 1);
  await shows(editor, "# First\n\nSee `a.txt:2`.");
  await editor.command("3 | normal gf");
  expect(await editor.lua<string>(`return vim.fn.getline(".")`)).toBe("two");

  await claude.say("/clear");
  await until("a new conversation", async () => !(await claude.screen()).includes("First"));
  await shows(editor, "# First\n\nSee `a.txt:2`.");
  await claude.turn(model, 1);
  await shows(editor, "Second");
  const [crashed] = editor.binaries();
  await editor.command("close");
  process.kill(crashed!, "SIGKILL");
  await until("a new binary", () => editor.binaries().some((pid) => pid !== crashed));
  await shows(editor, "Second");
});

test("each session has its own answer, and a resumed conversation has its last one", async () => {
  await using box = new Sandbox();
  const model = new ScriptedModel(box);
  const editor = await Claude.editor(box);
  const first = await Claude.open(box, editor);
  model.will({ text: "An okapi" });
  await first.turn(model, 1);
  await shows(editor, "An okapi");
  await editor.command("close");
  await first.say("/exit");
  await until("the session to end", () => editor.lua(`return #require("claudecode").sessions() == 0`));
  await shows(editor, "An okapi");
  await editor.command("close");

  await Claude.open(box, editor, "ClaudeCodeNew");
  await editor.command("ClaudeCodeReply");
  expect((await editor.notes()).at(-1)?.text).toBe("There is no answer from claude-2 yet.");
  await Claude.open(box, editor, "ClaudeCodeNew --continue");
  await shows(editor, "An okapi");
  expect(await editor.lua<string>("return vim.fn.bufname()")).toEndWith("claude-3");
});

import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Claude, Editor, Sandbox, ScriptedModel, until } from "../support";
import { listed, numbered } from "../support/changes";
import { CLAUDE_BIN } from "../support/sandbox";

async function launch(box: Sandbox, mode?: string, options = {}) {
  const model = new ScriptedModel(box);
  const path = box.write("a.txt", numbered());
  const editor = await Claude.editor(box, mode, options);
  await editor.edit(path);
  return { model, path, editor, claude: await Claude.open(box, editor) };
}

test("in the CLI's default mode an edit is followed, listed and reverted, and the model hears why", async () => {
  await using box = new Sandbox();
  const { model, path, editor, claude } = await launch(box);
  model.willEdit(path, "line 5\n", "first\n");
  await claude.turn(model, 3);
  expect([await listed(editor), (await editor.lines(path))?.[4]]).toEqual([["a.txt:5"], "first"]);
  await editor.command("ClaudeCodeRevert turn keep it plain");
  await until("the revert", () => box.read("a.txt") === numbered());
  await claude.turn(model, 1, "next");
  expect(model.heard()).toContain("keep it plain");
});

test("an interrupted command, a failed one, a notebook and a subagent's edit are all recorded", async () => {
  await using box = new Sandbox();
  const cell = { id: "c", cell_type: "code", source: "1", metadata: {}, outputs: [], execution_count: null };
  const notebook = box.write(
    "n.ipynb",
    JSON.stringify({ cells: [cell], metadata: {}, nbformat: 4, nbformat_minor: 5 }),
  );
  const { model, editor, claude } = await launch(box, "acceptEdits --allowedTools Bash");
  model.will(
    { tool: "Read", input: { file_path: notebook } },
    { tool: "NotebookEdit", input: { notebook_path: notebook, cell_id: "c", new_source: "2" } },
    { tool: "Bash", input: { command: "echo x > failed; false" } },
    { tool: "Bash", input: { command: "echo x > interrupted; sleep 600" } },
  );
  await claude.say("go");
  await until("the command", () => existsSync(join(box.project, "interrupted")));
  await claude.type("\x1b");
  await until("the record", async () => (await listed(editor)).join() === "failed:1,interrupted:1,n.ipynb:1");

  let wrote = false;
  model.improvise = (messages) => {
    const isSubagent = !JSON.stringify(messages).includes("delegate") && !wrote;
    wrote ||= isSubagent;
    return isSubagent
      ? { tool: "Write", input: { file_path: join(box.project, "sub"), content: "x\n" } }
      : { text: "done" };
  };
  model.will({ tool: "Agent", input: { description: "write", prompt: "write it", subagent_type: "general-purpose" } });
  await claude.say("delegate");
  await until("the subagent's file", async () => (await listed(editor)).includes("sub:1"));
});

test('review = "before" opens a proposal in any mode, and what is accepted there is already kept', async () => {
  await using box = new Sandbox();
  const { model, path, editor, claude } = await launch(box, "acceptEdits", { review: "before" });
  model.willEdit(path, "line 5\n", "first\n");
  await claude.say("go");
  await editor.enterProposal();
  await editor.command("call setline(9, 'mine') | write");
  await until("the turn to go on", () => model.requests.length === 3);
  expect([box.read("a.txt"), await listed(editor)]).toEqual([numbered({ 5: "first", 9: "mine" }), []]);
});

test("an edit allowed in the terminal is listed and held, without what another program wrote meanwhile", async () => {
  await using box = new Sandbox();
  box.write("a.txt", "committed\n");
  box.commit();
  const { model, path, editor, claude } = await launch(box, "manual");
  model.willEdit(path, "line 5\n", "first\n");
  await claude.say("go");
  await editor.enterProposal();
  await claude.shows("Do you want");
  box.write("a.txt", numbered({ 30: "another program" }));
  await until("the answer to be taken", async () => {
    if (model.requests.length < 3) await claude.type("\r");
    return model.requests.length >= 3;
  });
  expect([await listed(editor), (await box.cli("holds")).stdout]).toEqual([
    ["a.txt:5"],
    expect.stringContaining("a.txt"),
  ]);
});

test("what a background command writes after its turn is listed, as part of that turn", async () => {
  await using box = new Sandbox();
  const { model, path, editor, claude } = await launch(box, "acceptEdits --allowedTools Bash");
  model.willEdit(path, "line 5\n", "first\n");
  const command = "until [ -e ../go ]; do sleep 0.1; done; echo x > late";
  model.will({ tool: "Bash", input: { command, run_in_background: true } });
  await claude.turn(model, 4);
  expect(await listed(editor)).toEqual(["a.txt:5"]);
  box.write("../go", "");
  await until("the record", async () => (await listed(editor, "turn")).join() === "a.txt:5,late:1");
});

test("what `claude -p` changes under `headless` is listed by the next Neovim", async () => {
  await using box = new Sandbox();
  new ScriptedModel(box).willEdit(box.write("a.txt", numbered()), "line 5\n", "first\n");
  await box.cli("headless", "--", CLAUDE_BIN, "-p", "go", "--permission-mode", "acceptEdits");
  expect(await listed(await Editor.start(box), "turn")).toEqual(["a.txt:5"]);
});

test("a `claude -p` that Claude runs is a session of its own, which ends without a word", async () => {
  await using box = new Sandbox();
  const { model, editor, claude } = await launch(box, "acceptEdits --allowedTools Bash");
  model.will(
    { tool: "Bash", input: { command: `${Bun.$.escape(CLAUDE_BIN)} -p hi --permission-mode acceptEdits` } },
    { tool: "Write", input: { file_path: join(box.project, "nested"), content: "x\n" } },
  );
  await claude.turn(model, 4);
  await until("one session", () => editor.lua(`return #require("claudecode").sessions() == 1`));
  expect(await listed(editor)).toEqual(["nested:1"]);
  expect(JSON.stringify(await editor.notes())).not.toContain("has finished");
});

test.each([
  ["acceptEdits", 0.4, ["a.txt:5", "a.txt:15"]],
  ["manual", 0.4, []],
  ["manual", 0, []],
])("in %s mode, what a PostToolUse hook rewrites after %d s goes with the edit", async (mode, seconds, hunks) => {
  await using box = new Sandbox();
  const formatted = box.write("../formatted", numbered({ 5: "FIVE", 15: "FIFTEEN" }));
  const hooks = [{ type: "command", command: `sleep ${seconds}; cp ${formatted} ${box.project}/a.txt` }];
  box.write("../claude/settings.json", JSON.stringify({ hooks: { PostToolUse: [{ matcher: "Edit", hooks }] } }));
  const { model, path, editor, claude } = await launch(box, mode);
  model.willEdit(path, "line 5\n", "five\n");
  const turn = claude.turn(model, 3);
  if (mode === "manual") {
    await editor.enterProposal();
    await editor.command("ClaudeCodeDiffAccept");
  }
  await turn;
  expect(await listed(editor)).toEqual(hunks);
  await editor.command("ClaudeCodeRevert! 1");
  await until("the revert", () => box.read("a.txt") === numbered());
});

import { expect, test } from "bun:test";
import { join } from "node:path";
import { Claude, type Editor, Sandbox, ScriptedModel, until } from "../support";
import { footprint, usePyright, useScriptedServer } from "../support/language";

const count = (model: ScriptedModel, text: string) =>
  JSON.stringify(model.requests.at(-1)?.messages).split(text).length - 1;

/** Flags each line with "bad" in it, after an empty report. */
const useLinter = (editor: Editor) =>
  useScriptedServer(
    editor,
    `on_text = function(uri, text)
      local found = {}
      for row, line in ipairs(vim.split(text, "\\n")) do
        local range = { start = { line = row - 1, character = 0 }, ["end"] = { line = row - 1, character = 3 } }
        if line:find("bad") then table.insert(found, { range = range, severity = 1, message = "flagged " .. line }) end
      end
      publish(uri, {})
      vim.defer_fn(function() publish(uri, found) end, 50)
    end`,
  );

test("a signature change that breaks a caller is told, with neither file ever opened", async () => {
  await using box = new Sandbox();
  const model = new ScriptedModel(box);
  const lib = box.write("lib.py", "def add(a):\n    return a\n\nprint(old_mistake)\n");
  box.write("app/main.py", "from lib import add\nadd(1)\nprint(other_mistake)\n");
  box.write("keys.py", "from lib import add\nadd(2)\n");
  const editor = await Claude.editor(box, "acceptEdits", { diagnostics_wait: 20_000, exclude: ["keys.py"] });
  await usePyright(editor);
  const claude = await Claude.open(box, editor);
  const before = await footprint(editor);
  model.willEdit(lib, "def add(a):", "import os\n\ndef add(a, b):");
  await claude.turn(model, 3);
  expect(model.heard()).toContain("app/main.py:2: error: Argument missing for parameter");
  expect(model.heard()).not.toMatch(/_mistake|keys\.py/);

  model.willEdit(lib, "return a", "return a + typo");
  await claude.turn(model, 3);
  expect(model.heard()).toContain("lib.py:4: error");
  expect(count(model, "Argument missing")).toBe(1);

  model.will({ tool: "Write", input: { file_path: join(box.project, "new.py"), content: "print(fresh_slip)\n" } });
  await claude.turn(model, 2);
  expect(model.heard()).toContain("new.py:1: error");

  model.will({ tool: "mcp__plugin_nvim_editor__definition", input: { file: "app/main.py", symbol: "add" } });
  await claude.turn(model, 2);
  expect(model.heard()).toContain("lib.py:3:5: def add(a, b):");
  expect(await footprint(editor)).toEqual(before);
  expect(await editor.complaints()).toEqual([]);
});

test("in an open file, a new error is told once, a shifted one never, and a flood is bounded", async () => {
  await using box = new Sandbox();
  const model = new ScriptedModel(box);
  const path = box.write("a.txt", "one\nbad old\n");
  const editor = await Claude.editor(box, "acceptEdits --allowedTools mcp__ide__getDiagnostics", {
    diagnostics_wait: 20_000,
  });
  await useLinter(editor);
  await editor.edit(path);
  await until("the first report", () => editor.lua("return #vim.diagnostic.get() == 1"));
  const claude = await Claude.open(box, editor);
  model.willEdit(path, "one", "zero\nbad new\none");
  await claude.turn(model, 3);
  expect(model.heard()).toContain("a.txt:2: error: flagged bad new");
  await claude.turn(model, 1);
  expect([count(model, "flagged bad new"), count(model, "flagged bad old")]).toEqual([1, 0]);

  model.will({ tool: "mcp__ide__getDiagnostics", input: {} });
  await claude.turn(model, 2);
  expect(model.heard()).toContain("flagged bad new");

  model.willEdit(path, "zero", Array.from({ length: 50 }, (_, index) => `bad flood ${index}`).join("\n"));
  await claude.turn(model, 3);
  expect(count(model, "flagged bad flood")).toBe(20);
  expect(model.heard()).toContain("And 30 more.");
});

test("a command's errors are told once: in several files, in a new one, and when it fails", async () => {
  await using box = new Sandbox();
  const model = new ScriptedModel(box);
  box.write("a.txt", "one\nbad old\n");
  box.write("b.txt", "bad older\n");
  const editor = await Claude.editor(box, "acceptEdits --allowedTools Bash", { diagnostics_wait: 20_000 });
  await useLinter(editor);
  const claude = await Claude.open(box, editor);
  const before = await footprint(editor);
  const run = (command: string) => {
    model.will({ tool: "Bash", input: { command } });
    return claude.turn(model, 2);
  };
  await run("perl -pi -e 's/one/zero\\nbad a/' a.txt; echo 'bad b' >> b.txt; cat > c.txt <<EOF\nbad c\nEOF");
  for (const line of [
    "a.txt:2: error: flagged bad a",
    "b.txt:2: error: flagged bad b",
    "c.txt:1: error: flagged bad c",
  ])
    expect(count(model, line)).toBe(1);
  await run("sed s/zero/'bad d'/ a.txt > t && mv t a.txt; false");
  expect(model.heard()).toContain("a.txt:1: error: flagged bad d");
  await run("mv b.txt renamed.txt");
  expect([count(model, "flagged bad a"), count(model, "flagged bad old")]).toEqual([1, 0]);
  expect(await footprint(editor)).toEqual(before);
});

test("a rejected edit releases its file, and one with no server is not waited for", async () => {
  await using box = new Sandbox();
  const model = new ScriptedModel(box);
  // Longer than the test's patience, so a wait would fail it.
  const editor = await Claude.editor(box, "manual", { diagnostics_wait: 50_000 });
  await useLinter(editor);
  const claude = await Claude.open(box, editor);
  const path = box.write("a.txt", "one\n");
  model.willEdit(path, "one", "bad");
  await claude.say("go");
  await editor.enterProposal();
  await editor.command("ClaudeCodeDiffDeny");
  await claude.shows("ejected");
  await until("the release", async () => !(await editor.lines(path))?.length);

  const asked = model.requests.length;
  model.willEdit(box.write("b.conf", "one\n"), "one", "bad");
  await claude.say("again");
  await editor.enterProposal();
  await editor.command("ClaudeCodeDiffAccept");
  await until("the turn to go on", () => model.requests.length === asked + 3);
  expect(model.heard()).not.toContain("New problems");
});

// On Windows our command hooks use no shell. The CLI takes that form on every system, so it is tried here.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { Claude, Sandbox, ScriptedModel, until } from "../support";
import { dropMod } from "../support/bridge";
import { listed } from "../support/changes";
import { useWindowsRules } from "../support/platform";

useWindowsRules();

test.each(["the mod", "command hooks"])("by %s, with hooks that use no shell, each event comes once", async (route) => {
  await using box = new Sandbox();
  const path = box.write("a.txt", "one\n");
  box.commit();
  const model = new ScriptedModel(box);
  const editor = await Claude.editor(box, "acceptEdits --allowedTools Bash", { log_level: "debug" });
  if (route !== "the mod") await dropMod(editor);
  const folder = await editor.lua(`return require("claudecode.core.terminals.launch").env().CLAUDE_CODE_PLUGIN_DIRS`);
  const [hook] = JSON.parse(readFileSync(`${folder}/hooks/hooks.json`, "utf8")).hooks.SessionStart[0].hooks;
  expect(hook.args).toEqual(["hook", folder, "--untaken"]);

  const claude = await Claude.open(box, editor);
  model.will({ tool: "Read", input: { file_path: path } });
  model.will({ tool: "Bash", input: { command: "echo two >> a.txt" } });
  await claude.turn(model, 3);
  const log = await editor.lua<string>(`return require("claudecode.util.paths").log_file()`);
  const events = () => readFileSync(log, "utf8").match(/\b(UserPromptSubmit|P\w+ToolUse|Stop)\b/g);
  await until("the turn's end", () => events()?.includes("Stop"));
  expect(events()).toEqual(["UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"]);
  expect(await listed(editor)).toEqual(["a.txt:2"]);
});

import { expect, test } from "bun:test";
import { Claude, Sandbox, ScriptedModel } from "../support";

test('with review = "before", the model is told, sed is refused, and an allowed rm still prompts', async () => {
  await using box = new Sandbox();
  const model = new ScriptedModel(box);
  box.write("a.txt", "one\n");
  const editor = await Claude.editor(box, "acceptEdits --allowedTools Bash", { review: "before" });
  const claude = await Claude.open(box, editor);
  model.will({ tool: "Bash", input: { command: "sed -i.bak s/one/two/ a.txt" } });
  await claude.turn(model, 2);
  expect(JSON.stringify(model.requests[0]?.messages)).toContain("only with the Edit and Write tools");
  expect(model.heard()).toContain("would write a.txt, a.txt.bak");

  model.will({ tool: "Bash", input: { command: "rm a.txt" } });
  await claude.say("go");
  await claude.shows("Do you want");
  expect(box.read("a.txt")).toBe("one\n");
});

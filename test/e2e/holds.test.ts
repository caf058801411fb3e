import { expect, test } from "bun:test";
import { Claude, Sandbox, ScriptedModel, until } from "../support";

test("an open review holds a clean file; its landed edit holds it until /clear", async () => {
  await using box = new Sandbox();
  const model = new ScriptedModel(box);
  const path = box.write("a.txt", "one\ntwo\n");
  box.commit();
  const holder = await Claude.open(box, await Claude.editor(box, "manual"));
  const rival = await Claude.open(box, await Claude.editor(box, "acceptEdits"));
  const rivalEdits = async (prompt: string) => {
    model.willEdit(path, "two", "TWO");
    await rival.turn(model, 3, prompt);
    return model.heard();
  };
  model.willEdit(path, "one", "ONE");
  await holder.say("go");
  await holder.editor.enterProposal();
  expect(await rivalEdits("first")).toContain("is held by session claude-1");

  const asked = model.requests.length;
  await holder.editor.command("write");
  await until("the holder's turn to end", () => model.requests.length > asked);
  await holder.idle();
  expect(await rivalEdits("second")).toContain("is held by");
  await holder.say("/clear");
  await until("the release", async () => (await box.cli("holds", "--json")).stdout === "[]\n");
  await rivalEdits("third");
  expect(box.read("a.txt")).toBe("ONE\nTWO\n");
});

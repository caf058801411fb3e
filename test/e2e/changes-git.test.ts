import { expect, test } from "bun:test";
import { Claude, Sandbox, ScriptedModel, until } from "../support";
import { listed, numbered } from "../support/changes";

const COMMIT = "git -c user.name=c -c user.email=c@example.invalid commit -qam checkpoint; true";

test.each([
  ["Stop", COMMIT],
  ["Stop", `sleep 2; ${COMMIT}`],
  ["PostToolUse", COMMIT],
  ["PostToolUse", `sleep 0.5; ${COMMIT}`],
])("a commit by a %s hook keeps nothing, and the user's next one does: %s", async (event, command) => {
  await using box = new Sandbox();
  const path = box.write("a.txt", numbered());
  box.commit();
  const hooks = { [event]: [{ hooks: [{ type: "command", command }] }] };
  box.write("../claude/settings.json", JSON.stringify({ hooks }));
  const model = new ScriptedModel(box);
  const editor = await Claude.editor(box);
  const claude = await Claude.open(box, editor);
  model.willEdit(path, "line 5\n", "five\n");
  await claude.turn(model, 3);
  await until("the checkpoint", () => box.git("log", "--oneline").includes("checkpoint"));
  await claude.idle();
  expect(await listed(editor)).toEqual(["a.txt:5"]);
  box.git("commit", "-q", "--amend", "-m", "mine");
  expect(await listed(editor)).toEqual([]);
});

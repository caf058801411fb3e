import { expect, test } from "bun:test";
import { join } from "node:path";
import { Editor, HookedSession, Sandbox, until } from "../support";
import { numbered } from "../support/changes";

const NAMES = ["one", "two", "three", "four", "five"];

test("five sessions in five repositories, all in commands at once, are each recorded and reverted exactly", async () => {
  await using box = new Sandbox();
  for (const name of NAMES) {
    for (const file of ["a.txt", "gone.txt", "mine.txt"]) box.write(`${name}/${file}`, numbered({ 1: name + file }));
    for (const args of [
      ["init", "-q"],
      ["add", "-A"],
      ["commit", "-qm", name],
    ])
      box.git("-C", name, ...args);
    box.write(`${name}/mine.txt`, `${name} has not committed this\r\n`);
  }
  const states = () => NAMES.map((name) => box.git("-C", name, "diff") + box.git("-C", name, "status", "--short"));
  const before = states();
  const editor = await Editor.start(box);
  const sessions = await Promise.all(NAMES.map((name) => HookedSession.start(box, editor, join(box.project, name))));
  const turnsOf = async (name: string): Promise<any[]> => {
    const cli = [join(import.meta.dir, "../../bin/claudecode-nvim"), "history", "--json"];
    return Bun.spawn(cli, { cwd: join(box.project, name), env: box.env }).stdout.json();
  };

  // No command begins its work before all have started, and none ends before all have written.
  const calls = await Promise.all(sessions.map((session) => session.begin("Bash", { command: "make" })));
  for (const name of NAMES) {
    const script = `echo ${name} >>a.txt; rm gone.txt; echo lost >mine.txt; chmod +x a.txt; echo new >${name}.txt`;
    Bun.spawnSync(["sh", "-c", script], { cwd: join(box.project, name) });
  }
  await Promise.all(calls.map(({ end }) => end()));

  for (const [index, name] of NAMES.entries()) {
    const [turn, ...others] = await until(`the turn of ${name}`, async () => {
      const turns = await turnsOf(name);
      return turns[0]?.files.length === 4 ? turns : undefined;
    });
    expect([turn.conversation, others]).toEqual([sessions[index]!.id, []]);
    expect(JSON.stringify(turn.files)).toContain(`${name}.txt`);
  }
  const changed = states();
  await editor.edit(join(box.project, "three/a.txt"));
  await editor.command("ClaudeCodeRevert! 1");
  await until("one repository alone to be back", () => Bun.deepEquals(states(), changed.with(2, before[2]!)));
  await editor.command("ClaudeCodeRevert! all");
  await until("all to be back", () => Bun.deepEquals(states(), before));
});

import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Editor, Sandbox } from "../support";
import { listed, numbered, verdict } from "../support/changes";
import { openHistory, staleWeaves, stateFolderOf, treeOf } from "../support/history";

/**
 * The fixture was written by commit fe5aba7, in a project at /project: three turns, two kept hunks, an edit of one of
 * Claude's lines, and three reverts. This puts it in the sandbox, as if that had just happened, with the files as they were left.
 */
function upgrade(box: Sandbox): string {
  const path = box.write(
    "../.local/state/claudecode-nvim/state.db",
    readFileSync(join(import.meta.dir, "../fixtures/state-0.5.0.db")),
  );
  using db = new Database(path);
  const age = Date.now() - 60_000 - Number(db.query("SELECT max(turn) FROM turns").values()[0]![0]);
  for (const table of ["changes", "reverts"]) {
    for (const [rowid, layout] of db.query(`SELECT rowid, layout FROM ${table}`).values()) {
      const shifted = String(layout).replace(/(?<="(turn|startedAt)":)\d+/g, (time) => String(Number(time) + age));
      const moved = "layout = ?, root = ?2, path = replace(path, '/project', ?2), updated_at = updated_at + ?";
      db.run(`UPDATE ${table} SET ${moved} WHERE rowid = ?`, [shifted, box.project, age, rowid as number]);
    }
  }
  db.run("UPDATE reverts SET batch = batch + ?", [age]);
  db.run("UPDATE turns SET root = ?, turn = turn + ?2, updated_at = updated_at + ?2", [box.project, age]);
  box.write("a.txt", numbered({ 3: "first", 8: "second", 12: "mine", 20: "kept", 30: "edited by me" }));
  box.write("crlf.txt", "one\r\nTWO");
  box.write("undone.txt", numbered({ 5: "kept since" }));
  box.write("new.txt", "new\n");
  box.write("image.bin", Buffer.from([0, 4]));
  return path;
}

/** What 0.5.0 itself listed. */
const LISTED = [
  "a.txt:3 +1 −1 first",
  "a.txt:8 +1 −1 second",
  "a.txt:30 [edited since] +1 −1 edited by me",
  "crlf.txt:2 +1 −1 TWO",
  "gone.sh:1 [changed during a command] file deleted",
  "image.bin:1 [changed during a command] binary or very large file changed",
  "new.txt:1 [changed during a command] file created",
];

test("what 0.5.0 left unreviewed is listed as it was, once, and reverts exactly", async () => {
  await using box = new Sandbox();
  const path = upgrade(box);
  const first = await Editor.start(box);
  expect([await listed(first, "", { text: true }), await listed(first, "turn")]).toEqual([
    LISTED,
    ["gone.sh:1", "image.bin:1", "new.txt:1"],
  ]);
  await verdict(first, "ClaudeCodeKeep 2");
  await first.kill();
  const second = await Editor.start(box);
  expect(await listed(second)).toEqual(["a.txt:3", "a.txt:30", "gone.sh:1", "image.bin:1", "new.txt:1"]);
  await verdict(second, "ClaudeCodeRewind! 1");
  expect(treeOf(box)).toEqual({
    "a.txt": `644 ${numbered({ 12: "mine", 20: "kept", 30: "edited by me" })}`,
    "crlf.txt": "644 one\r\ntwo",
    "gone.sh": "750 echo\n",
    "image.bin": "644 \0\x01\x02\x03",
    "undone.txt": `644 ${numbered()}`,
  });
  using old = new Database(path);
  expect([old.query("PRAGMA user_version").values(), old.query("SELECT * FROM changes").values().length]).toEqual([
    [[1]],
    5,
  ]);
  expect(staleWeaves(openHistory(box).history)).toEqual([]);
});

test("its reverts are undone, the last one first", async () => {
  await using box = new Sandbox();
  upgrade(box);
  const editor = await Editor.start(box);
  await verdict(editor, "ClaudeCodeRevert undo");
  expect(box.read("undone.txt")).toBe(numbered({ 5: "kept since", 15: "reverted last" }));
  for (const _ of [2, 3]) await verdict(editor, "ClaudeCodeRevert undo");
  expect([box.read("undone.txt"), box.read("removed.txt"), (await listed(editor)).slice(7)]).toEqual([
    numbered({ 5: "kept since", 9: "reverted first", 15: "reverted last" }),
    "created, then reverted\n",
    ["removed.txt:1", "undone.txt:9", "undone.txt:15"],
  ]);
});

test("the command line imports it too, and --forget leaves nothing to import again", async () => {
  await using box = new Sandbox();
  upgrade(box);
  const turns = async () =>
    JSON.parse((await box.cli("history", "--json")).stdout).map(({ turn }: { turn: number }) => turn);
  expect([await turns(), (await box.cli("history", "--forget")).code]).toEqual([[3, 2, 1], 1]);
  await box.cli("history", "--forget", "--force");
  expect([
    await turns(),
    readFileSync(join(stateFolderOf(box), "state.db"), "latin1").includes("edited by me"),
  ]).toEqual([[], false]);
});

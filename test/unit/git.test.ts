import { expect, test } from "bun:test";
import { join } from "node:path";
import { checkedOut } from "../../src/lib/git/git";
import { Sandbox } from "../support";

test("what is checked out is what git says, however it is stored", async () => {
  await using box = new Sandbox();
  box.git("init", "-q");
  expect(await checkedOut(box.project)).toBe("");
  const commit = ["commit", "-qm", "more", "--allow-empty"];
  const linked = join(box.home, "linked");
  for (const step of [
    commit,
    ["pack-refs", "--all"],
    commit,
    ["checkout", "-q", "--detach", "HEAD~"],
    ["checkout", "-qb", "a/b"],
    ["worktree", "add", "-q", linked],
  ]) {
    box.git(...step);
    expect(`${await checkedOut(box.project)}\n`).toBe(box.git("rev-parse", "HEAD"));
  }
  box.git("-C", linked, "commit", "-qm", "elsewhere", "--allow-empty");
  expect(`${await checkedOut(linked)}\n`).toBe(box.git("-C", linked, "rev-parse", "HEAD"));
});

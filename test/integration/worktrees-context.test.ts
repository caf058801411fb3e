import { expect, test } from "bun:test";
import { join } from "node:path";
import { Client, HookedSession, until } from "../support";
import { complaint, numbered } from "../support/changes";
import { PromptedSession } from "../support/prompted";
import { addTree, repository, said, TREE } from "../support/trees";

test("mentions and the selection mean each session's own copy, and its rows", async () => {
  await using box = repository();
  const tree = addTree(box);
  const { editor, client: side } = await PromptedSession.start(box, { mention_target: "all" }, tree);
  const { process } = await HookedSession.start(box, editor);
  const main = await Client.connect(box, editor.lock, {}, process.pid);
  const ready = `return #vim.tbl_filter(function(s) return s.ready end, require("claudecode.core.sessions").list()) == 2`;
  await until("both sessions", () => editor.lua(ready));
  box.write(`${TREE}/a.txt`, `new\nnew\n${numbered({ 4: "four" })}`);
  const [own, copy, mine] = [join(box.project, "a.txt"), join(tree, "a.txt"), box.write("mine.txt", "mine\n")];
  await editor.edit(own);
  for (const { client, path } of [
    { client: side, path: copy },
    { client: main, path: own },
  ])
    await until("the selection", () => client.received("selection_changed").at(-1)?.filePath === path);
  expect((await side.json("getCurrentSelection")).fileUrl).toBe(`file://${copy}`);

  for (const command of ["3,4ClaudeCodeSend", `ClaudeCodeAdd ${copy}`, "ClaudeCodeAdd mine.txt"])
    await editor.command(command);
  await until("the mentions", () => [main, side].every((client) => client.received("at_mentioned").length === 3));
  expect(side.received("at_mentioned")).toEqual([
    { filePath: copy, lineStart: 4, lineEnd: 5 },
    { filePath: copy },
    { filePath: join(tree, "mine.txt") },
  ]);
  expect(main.received("at_mentioned")).toEqual([
    { filePath: own, lineStart: 2, lineEnd: 3 },
    { filePath: copy },
    { filePath: mine },
  ]);
  await complaint(editor, "mine.txt is not in the worktree zebra");
});

test("ranges, placeholders, fixes and comments name the session's copy, and a write there answers a comment", async () => {
  await using box = repository();
  const tree = addTree(box);
  const { editor, session, ask } = await PromptedSession.start(box, {}, tree);
  await editor.edit(join(box.project, "a.txt"));
  expect(await ask("2ClaudeCodeAsk see {file} and {buffers}")).toMatch(
    /^see a\.txt and \n- a\.txt\n+a\.txt:2\n```\w*\nline 2\n/,
  );
  await editor.lua(
    `vim.diagnostic.set(vim.api.nvim_create_namespace("t"), 0, { { lnum = 0, col = 0, message = "bad" } })`,
  );
  const fix = await ask("1ClaudeCodeFix");
  expect([fix.includes("- a.txt:1:1 (error): bad"), fix.includes(box.project)]).toEqual([true, false]);

  await editor.command("5ClaudeCodeComment shout");
  expect(await ask("ClaudeCodeSendComments")).toContain("1. a.txt:5\n");
  await said(editor, "Sent 1 comment");
  await session.edit(join(tree, "a.txt"), "line 5\n", "FIVE\n");
  const state = `return require("claudecode.features.comments").list()[1].state`;
  await until("the comment to be answered", async () => (await editor.lua(state)) === "changed");
  expect(await ask("5ClaudeCodeAsk again")).toContain("a.txt:5 (from my checkout; your worktree's copy differs)");

  await editor.edit(box.write("mine.txt", "mine\n"));
  expect(await ask("1ClaudeCodeAsk and this")).toContain(
    "\nmine.txt:1 (from my checkout; your worktree does not have this file)",
  );
  await complaint(editor, "Not in the worktree zebra, where Claude works: mine.txt.");
});

import { expect, test } from "bun:test";
import { DEFAULT_CHECKS } from "../../src/lib/shell/checks/defaults";
import { MAX_COMMANDS } from "../../src/recorder/turns/report";
import { Editor, Sandbox, until } from "../support";
import { numbered, verdict } from "../support/changes";
import { openHistory } from "../support/history";
import { HookedSession } from "../support/hooks";
import { Tmux } from "../support/tmux";
import { untilShown } from "../support/until";

const checks = (editor: Editor) =>
  editor.lua<string>(`return vim.iter(require("claudecode").hunks()):map(function(h) return h.check end):join(" ")`);
const are = (editor: Editor, wanted: string) => untilShown(() => checks(editor), new RegExp(`^${wanted}$`));
const begin = (claude: HookedSession, command: string, more = {}) => claude.begin("Bash", { command, ...more });
const pass = async (claude: HookedSession, command: string) => (await begin(claude, command)).end();
const fail = async (claude: HookedSession, command: string) => (await begin(claude, command)).end("PostToolUseFailure");

async function start(box: Sandbox, editor?: Editor) {
  const [a, b] = [box.write("a.txt", "one\n"), box.write("b.txt", "one\n")];
  box.commit();
  return { a, b, claude: await HookedSession.start(box, editor) };
}

test("a hunk has the result of the last check that began after it, in any turn of any session", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box);
  const { a, b, claude } = await start(box, editor);
  expect(await editor.lua<string[]>(`return require("claudecode.config").get().changes.checks`)).toEqual(
    DEFAULT_CHECKS,
  );
  await claude.write(a, "two\n");
  await are(editor, "none");
  const running = await begin(claude, "make test");
  await are(editor, "unknown");
  await claude.write(b, "two\n");
  await running.end();
  await are(editor, "passed none");
  await claude.post("Stop");

  const other = await HookedSession.start(box, editor);
  await fail(other, `echo ${"x".repeat(3000)}; make test`);
  await are(editor, "failed failed");
  await begin(other, "make test");
  await are(editor, "unknown unknown");
  await other.post("PostToolBatch"); // it was refused
  await are(editor, "failed failed");
  await pass(other, "make test | tail");
  await are(editor, "unknown unknown");
  await pass(other, "make test");
  box.write("../elsewhere/Makefile", "");
  await fail(other, "cd ../elsewhere && make test");
  await other.post("Stop");
  await are(editor, "passed passed");

  await editor.command(`edit ${a} | call setline(1, "two, and more") | write`);
  await are(editor, "none passed");
  await editor.command("undo | write");
  await verdict(editor, "ClaudeCodeRevert all");
  await verdict(editor, "ClaudeCodeRevert undo");
  await are(editor, "none none");
});

test("a command that edits and tests, one in the background, and one that times out", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box, { changes: { checks: ["true"] } });
  const { claude } = await start(box, editor);
  await claude.shell("echo two > a.txt && true");
  await are(editor, "passed");
  await claude.shell("true && echo two > b.txt");
  await are(editor, "passed none");

  const call = { tool_name: "Bash", tool_use_id: "late", tool_input: { command: "true", run_in_background: true } };
  await claude.post("PreToolUse", call);
  await claude.post("PostToolUse", call);
  await claude.post("Stop");
  await are(editor, "unknown unknown");
  await claude.prompt("<task-notification>\n<tool-use-id>late</tool-use-id>\n<status>failed</status>");
  await are(editor, "failed failed");

  const slow = { tool_name: "Bash", tool_use_id: "slow", tool_input: { command: "true" } };
  await claude.post("PreToolUse", slow);
  await claude.post("PostToolUseFailure", { ...slow, error: "Exit code 143\nCommand timed out" });
  await claude.post("Stop");
  await box.cli("history");
  expect(openHistory(box).history.checks.lastIn(box.project)?.result).toBe("unfinished");
  await are(editor, "unknown unknown");
});

test("a check with no Neovim outlasts a long turn, and is forgotten with its project", async () => {
  await using box = new Sandbox();
  const { a, claude } = await start(box);
  await claude.write(a, "two\n");
  await pass(claude, "pytest");
  for (let count = 0; count < MAX_COMMANDS; count++)
    await claude.post("PostToolUse", { tool_name: "Bash", tool_use_id: `${count}`, tool_input: { command: "ls" } });
  await claude.post("Stop");
  await are(await Editor.start(box), "passed");
  await box.cli("history", "--forget", "--force");
  expect(openHistory(box).store.all("SELECT * FROM checks")).toEqual([]);
});

test("a subagent's check gets its result from the next recorder, and covers no edit made meanwhile", async () => {
  await using box = new Sandbox();
  const { a, b, claude } = await start(box);
  await claude.write(a, "two\n");
  const call = { tool_name: "Bash", tool_use_id: "sub", agent_id: "agent", tool_input: { command: "go test ./..." } };
  await claude.post("PreToolUse", call);
  await box.killRecorder();
  await claude.write(b, "two\n");
  await claude.post("PostToolUseFailure", call);
  await are(await Editor.start(box), "failed none");
});

test("the line at a turn's end warns of a check that failed or came too early, and not of none", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box);
  const { a, claude } = await start(box, editor);
  const line = async (...steps: (() => Promise<unknown>)[]) => {
    const lines = async () => (await editor.notes()).filter(({ text }) => text.startsWith("Claude"));
    const before = (await lines()).length;
    await claude.prompt("go on");
    for (const step of steps) await step();
    await claude.post("Stop");
    await until("the line", async () => (await lines()).length > before);
    return (await lines()).slice(before).map(({ level, text }) => `${level} ${text}`);
  };
  const edit = () => claude.write(a, `${crypto.randomUUID()}\n`);
  const [passes, fails] = [() => pass(claude, "make test"), () => fail(claude, "make test")];
  const left = "Claude left 1 hunk in 1 file. See :ClaudeCodeReview.";
  expect(await line(passes, edit)).toEqual([`3 Claude edited after its last check, \`make test\`. ${left}`]);
  expect(await line(edit)).toEqual([`2 ${left}`]);
  expect(await line(edit, fails)).toEqual([`3 Claude's \`make test\` failed. ${left}`]);
  expect(await line(fails, edit)).toEqual([`3 Claude's \`make test\` failed. It edited after its last check. ${left}`]);
  expect(await line(fails, edit, passes)).toEqual([`2 ${left}`]);
  expect(await line(fails)).toEqual(["3 Claude's `make test` failed."]);
});

test.skipIf(Tmux.missing)("the panel shows a hunk's check, command and words, and follows a check", async () => {
  await using box = new Sandbox();
  box.write("a.txt", numbered());
  box.commit();
  const claude = await HookedSession.start(box);
  const said = `100%s <b> \x1b[31m${"Digits cannot be printed. ".repeat(20)}`;
  const call = { tool_name: "Bash", tool_use_id: "spell", tool_input: { command: "spell\n%{1}" }, said };
  await claude.post("PreToolUse", call);
  box.write("a.txt", numbered({ 1: "one" }));
  await claude.post("PostToolUse", call);
  const tmux = Tmux.neovim(box);
  await tmux.shows("[No Name]");
  tmux.command("ClaudeCodeReview");
  await tmux.shows(
    /No check has run.*\n.*Made by Bash: spell %\{1}\n.*said: 100%s <b> \ufffd.*\n.*\n.*…\n.*line 1\n.*one/,
  );
  await fail(claude, `make test ${"V=1 ".repeat(25)}`);
  await tmux.shows(/Ran since, and failed: make test V=1.*\n.*V=1\n[\s\S]*line 1\n.*one/);
  tmux.keys("s");
  await pass(claude, "make test");
  await tmux.shows(/line 1 .*one\n.*Ran since, and passed: make test\n[\s\S]*line 2 .*line 2\n/);
  tmux.keys("q");
  tmux.command("edit a.txt");
  await tmux.shows("line 20");
  expect(tmux.capture()).not.toContain("Ran since");
});

test("a folded file is as well tested as its worst hunk, in the panel and in a branch", async () => {
  await using box = new Sandbox();
  const path = box.write("a.txt", numbered());
  box.commit();
  const editor = await Editor.start(box);
  const claude = await HookedSession.start(box, editor);
  const marks = `local namespace, rows = vim.api.nvim_create_namespace("claudecode.panel.preview"), {}
    for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(vim.fn.winbufnr(vim.fn.winnr("$")), namespace, 0, -1, { details = true })) do
      for _, row in ipairs(mark[4].virt_lines or {}) do rows[#rows + 1] = row[2][1] end
    end
    return table.concat(rows, "\\n")`;
  const shows = (text: string) => untilShown(() => editor.lua<string>(marks), text);
  await claude.edit(path, "line 3\n", "three\n");
  await pass(claude, "make test");
  await claude.edit(path, "line 30\n", "thirty\n");
  await editor.command("ClaudeCodeReview branch HEAD");
  await shows("Ran since, and passed: make test\nMade by Edit");
  await editor.keys("q:ClaudeCodeReview<CR>zc");
  await shows("No check has run since 1 of these 2 edits");
  await pass(claude, "make test");
  await shows("Ran since, and passed");
});

test("a bad entry in changes.checks is refused, with an example", async () => {
  await using box = new Sandbox();
  const editor = await Editor.bare(box);
  for (const checks of ["make test", [""], ["^make test$"], ["make && make test"], [3]]) {
    await editor.lua(`require("claudecode").setup(...)`, { auto_start: false, changes: { checks } });
    expect((await editor.notes()).at(-1)?.text).toMatch(/^The option changes.checks is .* such as \{ "make test"/);
  }
  expect(await editor.notes()).toHaveLength(5);
});

import { expect, test } from "bun:test";
import { join } from "node:path";
import { Client, Editor, HookedSession, Sandbox, TAB, Tmux, until } from "../support";
import { complaint, numbered, signRows } from "../support/changes";
import { Picker } from "../support/picker";

async function start(box: Sandbox) {
  const path = box.write("a.txt", numbered());
  const editor = await Editor.start(box);
  await editor.edit(path);
  const picker = await Picker.install(editor);
  /** Opens the menu, and gives its labels without their commands. */
  const open = async (range = "") => {
    await editor.command(`${range}ClaudeCodeMenu`);
    return (await picker.offer()).labels.map((label) => label.replace(/ +:\S+$/, ""));
  };
  return { path, editor, picker, open };
}

test("with nothing going on it offers only ways to begin, also before setup(), and cancelling does nothing", async () => {
  await using box = new Sandbox();
  const editor = await Editor.bare(box);
  const picker = await Picker.install(editor);
  await editor.command("ClaudeCodeMenu");
  expect((await picker.offer()).labels).toEqual([
    "Start Claude           :ClaudeCodeOpen",
    "Write a prompt         :ClaudeCodeAsk",
    "Resume a conversation  :ClaudeCodeResume",
    "Help                   :help",
  ]);
  await picker.pick();
  expect([await editor.notes(), await editor.lua("return #vim.api.nvim_list_wins()")]).toEqual([[], 1]);
});

test("the most urgent comes first: a dialog, a proposal, hunks, drafts, the range, a worktree", async () => {
  await using box = new Sandbox();
  const { path, editor, picker, open } = await start(box);
  box.commit();
  box.git("worktree", "add", "-q", ".claude/worktrees/login");
  box.write(".claude/worktrees/login/new.txt", "from the tree\n");
  const session = await HookedSession.start(box, editor);
  await session.edit(path, "line 5\n", "five\n");
  await until("the sign", async () => (await signRows(editor)).includes(5));
  await editor.command("20ClaudeCodeComment why?");
  const client = await Client.connect(box, editor.lock);
  const verdict = client.openDiff(box.write("b.txt", "old\n"), "new\n");
  await editor.enterProposal();
  const decision = session.asks("Bash", { command: "make" });
  const status = () => editor.lua<string>(`return require("claudecode").statusline()`);
  await until("the dialog", async () => (await status()).includes("2 waiting"));
  await editor.lua("vim.cmd.tabedit(...)", path);

  expect(await open("4,6")).toEqual([
    "Answer one of 2 waiting sessions",
    "Go to the proposal for b.txt",
    "Accept the proposal for b.txt",
    "Reject the proposal for b.txt",
    "Review 1 hunk in 1 file",
    "Keep this hunk",
    "Revert this hunk",
    "Send 1 draft comment",
    "List 1 comment",
    "Ask about lines 4-6",
    "Send a template with lines 4-6",
    "Mention lines 4-6",
    "Comment on lines 4-6",
    "Apply the worktree login",
  ]);
  await picker.pick("Revert this hunk");
  await until("the revert", () => box.read("a.txt") === numbered());
  await open();
  await picker.pick("Accept the proposal");
  expect(await verdict).toEqual(["FILE_SAVED", "new\n"]);
  await client.call("close_tab", { tab_name: TAB });
  await until("one to wait", async () => (await status()).includes("1 waiting"));
  expect((await open())[0]).toBe("Answer claude-1, which is waiting");
  await picker.pick("Answer");
  await picker.pick("Allow once");
  expect(await decision).toMatchObject({ behavior: "allow" });
  expect(await open()).toContain("History: undo a turn");
  await picker.pick("Apply");
  await until("the Apply", () => Bun.file(join(box.project, "new.txt")).exists());
});

test("a choice acts on what it named, or not at all, if things change while the menu is open", async () => {
  await using box = new Sandbox();
  const { path, editor, picker, open } = await start(box);
  const client = await Client.connect(box, editor.lock);
  await open("4,6");
  await editor.lua(`vim.fn.append(0, { "x", "y" }); vim.cmd("silent write | new")`);
  await picker.pick("Mention lines 4-6");
  const mention = await until("the mention", () => client.received("at_mentioned")[0]);
  expect(mention).toEqual({ filePath: path, lineStart: 5, lineEnd: 7 });

  await open("4,6");
  await editor.command("enew");
  await picker.pick("Comment on");
  await complaint(editor, "Those lines have left the screen");

  const first = client.openDiff(box.write("b.txt", "old\n"), "first\n");
  await editor.enterProposal();
  await open();
  await editor.command("ClaudeCodeDiffDeny");
  await first;
  await client.call("close_tab", { tab_name: TAB });
  const second = client.openDiff(box.write("c.txt", "old\n"), "unseen\n", "second");
  await editor.enterProposal("second");
  await picker.pick("Accept");
  await complaint(editor, "That proposal has closed");
  await editor.command("ClaudeCodeDiffDeny");
  expect((await second)[0]).toBe("DIFF_REJECTED");
});

test.skipIf(Tmux.missing)(
  "in Neovim's own picker, a <Cmd> mapping takes the selection, and CTRL-C cancels",
  async () => {
    await using box = new Sandbox();
    const screen = Tmux.neovim(box, {}, "-c", "map Q <Cmd>ClaudeCodeMenu<CR>", box.write("a.txt", numbered()));
    await screen.shows("line 40");
    screen.type("Q");
    await screen.shows("Write a prompt");
    screen.keys("C-c");
    await screen.shows(/^line 1\n(?!.*Write a prompt)/s);
    screen.type("2GVjQ");
    await screen.shows("4: Comment on lines 2-3");
    screen.type("4\r");
    await screen.shows("Comment on a.txt:2");
    await screen.shows("INSERT");
  },
);

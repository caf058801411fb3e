import { expect, test } from "bun:test";
import { Editor, Sandbox, until } from "../support";
import { complaint, numbered } from "../support/changes";
import { PromptedSession } from "../support/prompted";
import { typedTexts } from "../support/typed";

const TEXT = `return vim.b.claudecode_prompt and table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, false), "\\n")`;
const shows = (editor: Editor, text: string) => until(`"${text}"`, async () => (await editor.lua(TEXT)) === text);
const closed = (editor: Editor) =>
  until("the composer to go", () =>
    editor.lua(`return not vim.iter(vim.api.nvim_list_bufs()):any(function(buf)
      return vim.api.nvim_buf_get_name(buf):find("claudecode%-prompt") end)`),
  );

const hasDraft = (box: Sandbox, text: string) => until(`the draft "${text}"`, () => typedTexts(box).join() === text);

test("the operator asks about its lines, which may move meanwhile, and the cursor stays", async () => {
  await using box = new Sandbox();
  const { editor, next } = await PromptedSession.start(box);
  await editor.edit(box.write("a.txt", numbered()));
  await editor.command("map gA <Plug>(ClaudeCodeAsk)");
  await editor.keys("5G3l2gAkwhy?");
  await shows(editor, "why?");
  await editor.lua(`vim.api.nvim_buf_set_lines(vim.fn.bufnr("a.txt"), 0, 0, false, { "new" })`);
  await editor.keys("<Cmd>write<CR>");
  expect(await next()).toMatch(/^why\?\n\na\.txt:4-6 .*\n```text\nline 3\nline 4\nline 5\n```/);
  await closed(editor);
  expect(await editor.lua<unknown[]>("return { vim.fn.mode(), vim.api.nvim_win_get_cursor(0) }")).toEqual([
    "n",
    [6, 3],
  ]);
  await editor.keys("0vegA{selection}<Esc>ZZ");
  expect(await next()).toContain("```text\nline\n```");
  await hasDraft(box, "");
});

test("only a write that the user asked for sends, and :wq never exits Neovim", async () => {
  await using box = new Sandbox();
  const { editor, next, prompts } = await PromptedSession.start(box);
  await editor.keys(":ClaudeCodeAsk<CR><Esc>:wq<CR>");
  await complaint(editor, "the prompt is empty");
  await editor.keys("ione<Esc>:wall<CR>");
  await complaint(editor, "use :w in it");
  await editor.lua(`vim.defer_fn(function() vim.cmd("silent! write"); vim.g.autosaved = true end, 50)`);
  await until("the autosave", () => editor.lua("return vim.g.autosaved"));
  await editor.keys(":edit!<CR>A and two<Esc>:only<CR>:wq<CR>");
  await next();
  await closed(editor);
  expect(prompts).toEqual(["one and two"]);
});

test("a draft outlasts :q!, :qa and a kill, and goes with the project's history", async () => {
  await using box = new Sandbox();
  let editor = await Editor.start(box);
  await editor.keys(":ClaudeCodeAsk<CR>one<Esc>:q!<CR>");
  await hasDraft(box, "one");
  await closed(editor);
  await editor.keys(":ClaudeCodeAsk<CR>A two<Esc>:qa<CR>");
  await until("the exit", () => editor.hasExited);
  editor = await Editor.start(box);
  await editor.keys(":ClaudeCodeAsk<CR>A three");
  await hasDraft(box, "one two three");
  await editor.kill();
  editor = await Editor.start(box);
  await editor.command("ClaudeCodeAsk");
  await shows(editor, "one two three");
  expect((await box.cli("history", "--forget")).stderr).toContain("has a draft");
  await box.cli("history", "--forget", "--force");
  expect(typedTexts(box)).toEqual([]);
});

test("a prompt that does not arrive is a draft again", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box, { connection_timeout: 100 });
  await editor.keys(":ClaudeCodeAsk<CR>my words<Esc>:w<CR>");
  await complaint(editor, "Not sent (:ClaudeCodeRecover has it)");
  await hasDraft(box, "my words");
  await closed(editor);
  await editor.command("ClaudeCodeAsk");
  await shows(editor, "my words");
});

test("earlier prompts are recalled, and what was being typed stays", async () => {
  await using box = new Sandbox();
  const { editor, ask, next } = await PromptedSession.start(box);
  for (const words of ["first {file}", "second", "second"]) await ask(`ClaudeCodeAsk ${words}`);
  await editor.keys(":ClaudeCodeAsk<CR>half<Up>");
  await shows(editor, "second");
  await editor.keys("<Esc><C-p>");
  await shows(editor, "first {file}");
  await editor.keys("<C-n><C-n>");
  await shows(editor, "half");
  await editor.keys("<C-p>A again<Esc>:w<CR>");
  expect(await next()).toBe("second again");
  await hasDraft(box, "half");
});

test("Tab completes paths and placeholders", async () => {
  await using box = new Sandbox();
  box.write("src/deep/zebra.ts", "");
  box.write("my notes.md", "");
  box.commit();
  const editor = await Editor.start(box);
  await editor.keys(":ClaudeCodeAsk<CR>{sel<Tab> @sr<Tab>d<Tab> @my<Tab> a<Tab>b");
  await until("the last key", async () => (await editor.lua(TEXT))?.endsWith("b"));
  expect(await editor.lua<string>(TEXT)).toMatch(/^{selection} @src\/deep\/ @"my notes.md" a\s+b$/);
  const offered = `return require("claudecode.features.prompts.completion").complete(0, "@zeb")[1]`;
  expect((await until("git's list", () => editor.lua(offered))).word).toBe("@src/deep/zebra.ts");
  expect(await editor.lua<string[]>(`return vim.fn.getcompletion("ClaudeCodeAsk see {fu", "cmdline")`)).toEqual([
    "{function}",
  ]);
});

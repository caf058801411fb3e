import { expect, test } from "bun:test";
import { readFileSync, symlinkSync } from "node:fs";
import { Editor, Sandbox, until } from "../support";
import { complaint, listed, numbered, verdict } from "../support/changes";
import { PromptedSession } from "../support/prompted";
import { StandIn } from "../support/stand-in";

const DIAGNOSE = `vim.diagnostic.set(vim.api.nvim_create_namespace("x"), 0, ...)`;

const told = (editor: Editor, text: string) =>
  until(text, async () => (await editor.notes()).some((note) => note.text.includes(text)));

test("a range goes as it is in the buffer, and braces in it stay text", async () => {
  await using box = new Sandbox();
  const { editor, ask } = await PromptedSession.start(box);
  await editor.edit(box.write("src/[id] 100%.txt", numbered()));
  await editor.command("call setline(3, '``` {file} %1') | call cursor(9, 3)");
  expect(await ask('2,3ClaudeCodeAsk is {this} right | "{file}"?')).toBe(
    'is {this} right | "src/[id] 100%.txt"?\n\nsrc/[id] 100%.txt:2-3 (in my editor, which has unsaved edits)\n' +
      "````text\nline 2\n``` {file} %1\n````\n",
  );
  expect(await editor.lua<number[]>("return vim.api.nvim_win_get_cursor(0)")).toEqual([9, 2]);
  await editor.command('exe "normal! 5G0vll\\<Esc>"');
  expect(await ask("'<,'>ClaudeCodeAsk see {selection}")).toMatch(/^see .*:5 .*\n```text\nlin\n```\n$/);
  expect(await ask("ClaudeCodeAsk {selection}")).toContain("\nlin\n");
  await editor.lua(`vim.api.nvim_buf_set_lines(0, 0, 1, false, { "a\\0b \\255 and the rest é" })`);
  expect(await ask("1ClaudeCodeAsk bytes")).toMatch(/\na␀b .+ and the rest é\n/u);
  await editor.edit(box.write("../elsewhere.txt", "far\n"));
  expect(await ask("ClaudeCodeAsk in {file}")).toBe(`in ${box.home}/elsewhere.txt`);
});

test("each placeholder brings in what it names", async () => {
  await using box = new Sandbox();
  box.write("b.txt", numbered());
  box.commit();
  const { editor, ask, session } = await PromptedSession.start(box);
  expect(await ask("ClaudeCodeAsk {selection} {diagnostics} {quickfix} {buffers} {changes}")).toBe(
    "(nothing is selected) (there are no diagnostics) (the quickfix list is empty) (no file is open) (there are no unreviewed changes)",
  );
  await session.edit(`${box.project}/b.txt`, "line 7\n", "seven\n");
  expect(await ask("ClaudeCodeAsk {changes}")).toContain("```diff\n--- b.txt\n@@ line 7 @@\n-line 7\n+seven\n```");

  const code = "local a = 1\nlocal f = function()\n  pcall(function()\n    print(a)\n  end)\nend\n";
  const hasParser = await editor.lua(`return #vim.api.nvim_get_runtime_file("parser/lua.*", false) > 0`);
  await editor.command("filetype plugin off"); // without a parser, Lua's ftplugin fails
  await editor.edit(box.write("a.lua", code));
  for (const line of [2, 4])
    expect(await ask(`${line} | ClaudeCodeAsk {function}`)).toBe(
      hasParser ? `a.lua:2-6\n\`\`\`lua\n${code.slice(12)}\`\`\`\n` : `the code at a.lua:${line}`,
    );
  expect(await ask("1 | ClaudeCodeAsk {function}")).toBe("the code at a.lua:1");
  await complaint(editor, hasParser ? "not in a function" : "no tree-sitter parser");
  await editor.lua(DIAGNOSE, [{ lnum: 3, col: 4, message: "loud", severity: 2, source: "lint", code: 12 }]);
  await editor.command("call setqflist([{'filename': 'b.txt', 'lnum': 2, 'text': 'here'}])");
  expect(await ask("ClaudeCodeAsk x{diagnostics}{quickfix}{buffers}")).toStartWith(
    "x\n- a.lua:4:5 (warn, lint, 12): loud\n\n- b.txt:2: here\n\n- a.lua\n",
  );
});

test("a placeholder of the user's is text, and one that fails loses nothing", async () => {
  await using box = new Sandbox();
  const { editor, ask } = await PromptedSession.start(box);
  await editor.edit(box.write("a.txt", numbered()));
  await editor.lua(`require("claudecode.config").set({ placeholders = {
    mine = function(at) return ("/clear {file} %s %d"):format(vim.fs.basename(at.path), at.line) end,
    broken = function() error("no luck") end } })`);
  expect(await ask("4 | ClaudeCodeAsk {mine}")).toBe("\\/clear {file} a.txt 4");
  await editor.command("ClaudeCodeAsk my words {broken}");
  const path = /no luck.*saved in (\S+)$/.exec(await complaint(editor, "{broken} failed"))?.[1];
  expect(readFileSync(path!, "utf8")).toBe("my words {broken}");
});

test("what is past a limit is cut, and both are told", async () => {
  await using box = new Sandbox();
  const { editor, ask } = await PromptedSession.start(box);
  await editor.edit(box.write("a.txt", "€€€€€€€€€€\n".repeat(100_000)));
  const code = await ask("%ClaudeCodeAsk all");
  expect(code).toMatch(/€\n```\n\[… truncated: cut at 50000 bytes/);
  expect(Buffer.byteLength(code)).toBeLessThan(50_200);
  await complaint(editor, "The range is cut at 50000 bytes.");
  await editor.command("call setqflist(map(range(1, 250), {i, n -> {'text': n == 1 ? repeat('x', 5000) : n}}))");
  expect(await ask("ClaudeCodeAsk {quickfix}")).toMatch(/- x{1000} \[… cut]\n[\s\S]*- 200\n.*200 entries, and 50 more/);
});

test("no text of an excluded file gets into a prompt, by any way", async () => {
  await using box = new Sandbox();
  const { editor, ask, session, client, prompts } = await PromptedSession.start(box, { exclude: [".env", "vault/"] });
  await editor.lua(`require("claudecode.config").get().placeholders.line = function() return vim.fn.getline(".") end`);
  const secret = box.write("vault/a.lua", "local function hush()\nend\n");
  await session.write(secret, "local function hush_more()\nend\n");
  symlinkSync(secret, `${box.project}/link.lua`);
  await editor.command("filetype plugin off");
  await editor.edit("link.lua");
  await editor.lua(DIAGNOSE, [{ lnum: 0, col: 0, message: "hush is unused" }]);
  await editor.command("call setqflist([{'bufnr': bufnr(), 'lnum': 1, 'text': 'hush'}, {'text': '1 | hush'}])");
  expect(await ask("1,2ClaudeCodeAsk why?")).toMatch(/^why\?\n\n.*\.lua:1-2 \(this file's lines are private/);
  await ask("1ClaudeCodeAsk {selection} {function} {diagnostics} {quickfix} {buffers} {changes} {line}");
  await ask("1ClaudeCodeFix");
  await ask("%ClaudeCodePrompt explain");
  await ask("copen | %ClaudeCodeAsk these");
  await editor.command("cclose");
  const path = box.write(".env", "A=1\n");
  const diff = { old_file_path: path, new_file_path: path, new_file_contents: "A=hush\n", tab_name: "one" };
  client.call("openDiff", diff).catch(() => {});
  await editor.enterProposal();
  await editor.command("%ClaudeCodeAsk this");
  expect(await ask("ClaudeCodeDiffDeny")).toContain(".env:1 (this file's");
  expect(prompts.join()).not.toContain("hush");
  await complaint(editor, "Left out by the exclude option: ");
});

test("without the binary no file's text goes, and the words are saved", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box, { terminal_cmd: new StandIn(box).path, terminal: { provider: "native" } });
  await editor.command("ClaudeCode");
  await editor.command("stopinsert | wincmd p");
  await editor.edit(box.write("a.txt", "one\n"));
  await editor.command("ClaudeCodeStop");
  await editor.command("1ClaudeCodeAsk my words");
  const path = /saved in (\S+)$/.exec(await complaint(editor, "exclude option cannot be checked"))?.[1];
  expect(readFileSync(path!, "utf8")).toBe("my words");
});

test("a template is sent by name or picked, and the user's join the shipped ones", async () => {
  await using box = new Sandbox();
  const { editor, ask } = await PromptedSession.start(box, { prompts: { tidy: "Tidy {file}", tests: false } });
  await editor.edit(box.write("a.txt", numbered()));
  expect(await editor.lua<string[]>(`return vim.fn.getcompletion("ClaudeCodePrompt ", "cmdline")`)).toEqual([
    "document",
    "explain",
    "review",
    "tidy",
  ]);
  expect(await ask("ClaudeCodePrompt tidy")).toBe("Tidy a.txt");
  await editor.lua("vim.ui.select = function(items, _, done) vim.schedule(function() done(items[2]) end) end");
  expect(await ask("2ClaudeCodePrompt")).toMatch(/^Explain this code from a\.txt[\s\S]*a\.txt:2\n```text\nline 2\n/);
  await editor.command("ClaudeCodePrompt tests");
  await complaint(editor, "There is no template tests");
});

test("a fix carries the diagnostics that touch the line, with all of their lines", async () => {
  await using box = new Sandbox();
  const { editor, ask } = await PromptedSession.start(box);
  await editor.edit(box.write("a.txt", numbered()));
  await editor.lua(DIAGNOSE, [
    { lnum: 5, end_lnum: 8, col: 0, end_col: 0, message: "zebras", code: "E1" },
    { lnum: 15, col: 0, message: "okapis" },
  ]);
  expect(await ask("7 | ClaudeCodeFix")).toEndWith(
    "\n- a.txt:6:1 (error, E1): zebras\n\na.txt:6-8\n```text\nline 6\nline 7\nline 8\n```\n",
  );
  expect(await ask("%ClaudeCodeFix")).toMatch(/zebras\n.*okapis/);
  await editor.command("9 | ClaudeCodeFix");
  await told(editor, "There are no diagnostics on this line.");
});

test.each([true, false])("{changes} leaves out ignored files, and names them (in git: %p)", async (isInGit) => {
  await using box = new Sandbox();
  box.write(".gitignore", "*.yml\n!shared.yml\n");
  box.write("vault/.gitignore", "*\n");
  for (const name of ["config/secrets.yml", "renamed.yml", "vault/notes"]) box.write(name, `okapi in ${name}\n`);
  box.write("shared.yml", "public\n");
  if (isInGit) box.commit();
  const { editor, ask, session } = await PromptedSession.start(box);
  await session.script(
    "mv renamed.yml plain.txt; echo x >>plain.txt; sed -i s/i/I/ config/secrets.yml shared.yml; rm -r vault",
  );
  expect(await listed(editor)).toContain("secrets.yml:1");
  const sent = await ask("ClaudeCodeAsk {changes} {quickfix}");
  expect(sent).toContain("-public\n+publIc");
  expect(sent).not.toMatch(/okapi/i);
  await told(editor, "Left out by the rule for files that git ignores: ");

  await editor.edit(`${box.project}/config/secrets.yml`);
  expect((await ask("1ClaudeCodeAsk {selection} {changes}")).match(/okapi/gi)).toEqual(["okapI"]);
  await verdict(editor, "ClaudeCodeRevert! all");
  const heard = JSON.stringify(await session.prompt()) + session.heard;
  expect([heard.includes("secrets.yml"), /okapi/i.test(heard)]).toEqual([true, false]);
});

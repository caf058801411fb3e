import { expect, test } from "bun:test";
import { readFileSync, renameSync, symlinkSync } from "node:fs";
import { until } from "../support";
import { Desk, LAYOUTS, NEW, OLD } from "../support/proposals";

const LONGER = `zero\n${NEW}`;

async function accept(desk: Desk, text: string, path = desk.path): Promise<void> {
  const { reply } = await desk.propose(text, path);
  await desk.type(":w<CR>");
  await reply;
  await desk.tidy();
}

const shows = (desk: Desk, text: string, path = desk.path) =>
  until(`the buffer to show ${JSON.stringify(text)}`, async () => (await desk.text(path)) === text);

/** Writes from inside Neovim and checks at once, so that Neovim sees the change before the binary does. */
const writeAndCheck = (desk: Desk, path: string, text: string) =>
  desk.editor.lua(
    `local path, text = ...; local file = io.open(path, "w"); file:write(text); file:close(); vim.cmd.checktime()`,
    path,
    text,
  );

async function expectNoPrompt(desk: Desk): Promise<void> {
  await desk.editor.command("checktime");
  expect(await desk.editor.lua(`return vim.fn.execute("messages") .. vim.v.warningmsg`)).not.toMatch(/W1[0-3]|E\d+/);
}

test.each(
  LAYOUTS.flatMap((layout) => [
    [layout, "the watcher"],
    [layout, ":checktime"],
  ]),
)("%s: marks, cursor, folds and undo survive a write first seen by %s", async (layout, first) => {
  await using desk = await Desk.open(layout);
  await desk.type("2Gma3GmB:3,4fold<CR>5Gl");
  await accept(desk, LONGER);
  if (first === ":checktime") await writeAndCheck(desk, desk.path, LONGER);
  else desk.box.write("a.txt", LONGER);
  await shows(desk, LONGER);
  const state = `return { vim.fn.line("'a"), vim.fn.line("'B"), vim.fn.foldclosed(5), vim.api.nvim_win_get_cursor(0), vim.bo.modified }`;
  expect(await desk.editor.lua(state)).toEqual([3, 4, 4, [6, 1], false]);
  await expectNoPrompt(desk);
  await desk.type("u");
  expect([await desk.text(), await desk.editor.lua("return vim.bo.modified")]).toEqual([OLD, true]);
});

test("a hidden buffer, opened through a link, follows a file that is renamed into place", async () => {
  await using desk = await Desk.open("vertical");
  const [real, link] = [desk.box.write("real.txt", OLD), `${desk.box.project}/link.txt`];
  symlinkSync(real, link);
  await desk.type(":edit link.txt<CR>4Gma:edit a.txt<CR>");
  await accept(desk, LONGER, real);
  renameSync(desk.box.write("temporary", LONGER), real);
  await shows(desk, LONGER, link);
  await desk.type("<C-^>");
  expect(await desk.editor.lua(`return { vim.fn.line("'a"), vim.bo.modified }`)).toEqual([5, false]);
  await expectNoPrompt(desk);
});

test.each(["before", "after"])("a buffer opened %s the review, with no file yet, follows without W13", async (when) => {
  await using desk = await Desk.open("vertical");
  const path = `${desk.box.project}/new.txt`;
  if (when === "before") await desk.editor.edit(path);
  await accept(desk, NEW, path);
  if (when === "after") await desk.editor.edit(path);
  await writeAndCheck(desk, path, NEW);
  await shows(desk, NEW, path);
  await expectNoPrompt(desk);
  await desk.type("ggx:w<CR>");
  expect(desk.box.read("new.txt")).toBe(NEW.slice(1));
});

test("edits typed after accepting are kept, unsaved, without W12", async () => {
  await using desk = await Desk.open("vertical");
  await accept(desk, NEW);
  await desk.type("GA!");
  await writeAndCheck(desk, desk.path, NEW);
  await shows(desk, NEW.replace("five", "five!"));
  await desk.type("?<Esc>");
  await expectNoPrompt(desk);
  await desk.type(":w<CR>");
  expect(desk.box.read("a.txt")).toBe(NEW.replace("five", "five!?"));
});

test("where the write conflicts with unsaved edits, they stay and the user is told", async () => {
  await using desk = await Desk.open("vertical");
  await accept(desk, NEW);
  await desk.type("2GA!<Esc>");
  desk.box.write("a.txt", `${NEW}six\n`);
  await desk.told(/your unsaved text conflicts, and stays/);
  expect(await desk.text()).toBe(`${OLD.replace("two", "two!")}six\n`);
});

test("after following, Neovim would write the very bytes that Claude wrote", async () => {
  await using desk = await Desk.open("unified");
  await desk.editor.command("set nofixendofline");
  const encoders: Record<string, (text: string) => Buffer> = {
    crlf: (text) => Buffer.from(text.replaceAll("\n", "\r\n")),
    mixed: (text) => Buffer.from(text.replace("\n", "\r\n")),
    bom: (text) => Buffer.from(`\ufeff${text}`),
    utf16: (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
    latin1: (text) => Buffer.from(text, "latin1"),
    bare: (text) => Buffer.from(text.trimEnd()),
  };
  for (const [name, encode] of Object.entries(encoders)) {
    const path = desk.box.write(name, encode("é\nb\n"));
    await desk.editor.edit(path);
    await accept(desk, "é\nñ\n", path);
    desk.box.write(name, encode("é\nñ\n"));
    await desk.sees(`vim.fn.getline(2) == "ñ" and not vim.bo.modified`);
    await desk.editor.command("write! copy");
    expect(readFileSync(`${desk.box.project}/copy`), name).toEqual(encode("é\nñ\n") as never);
  }
  await expectNoPrompt(desk);
});

test("once the server stops, 'autoread' is Neovim's again", async () => {
  await using desk = await Desk.open("vertical");
  await accept(desk, NEW);
  await desk.editor.command("ClaudeCodeStop");
  await desk.sees("vim.o.autoread");
  await writeAndCheck(desk, desk.path, LONGER);
  await shows(desk, LONGER);
});

test("a write that comes while an autocommand waits never makes Neovim save the buffer", async () => {
  await using desk = await Desk.open("vertical");
  await accept(desk, NEW);
  await desk.type("GA!<Esc>");
  await desk.editor.lua(
    `local path, text = ...
    vim.api.nvim_create_autocmd("User", { pattern = "Slow", callback = function()
      vim.fn.writefile(vim.split(text, "\\n"), path, "b")
      vim.wait(300, function() return vim.fn.getline(2) == "TWO" end)
    end })
    vim.cmd("doautocmd User Slow")`,
    desk.path,
    NEW,
  );
  await shows(desk, NEW.replace("five", "five!"));
  expect(desk.box.read("a.txt")).toBe(NEW);
});

test.each(LAYOUTS)("%s: cursor and folds follow a write that comes while the review is open", async (layout) => {
  await using desk = await Desk.open(layout);
  await desk.type(":3,4fold<CR>5Gl");
  await desk.propose(LONGER);
  desk.box.write("a.txt", LONGER);
  await shows(desk, LONGER);
  const inDiff = `return #vim.tbl_filter(function(win) return vim.wo[win].diff end, vim.api.nvim_list_wins())`;
  expect(await desk.editor.lua(inDiff)).toBe(layout === "unified" ? 0 : 2);
  await desk.client.call("closeAllDiffTabs");
  await desk.tidy();
  const state = `return { vim.fn.foldclosed(5), vim.api.nvim_win_get_cursor(0) }`;
  expect(await desk.editor.lua(state)).toEqual([4, [6, 1]]);
});

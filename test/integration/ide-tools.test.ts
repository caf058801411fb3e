import { expect, test } from "bun:test";
import { join } from "node:path";
import { Client, Editor, Sandbox, TAB, until } from "../support";

async function connected(box: Sandbox) {
  const editor = await Editor.start(box);
  return { editor, client: await Client.connect(box, editor.lock) };
}

function diagnose(editor: Editor, ...items: object[]) {
  return editor.lua(`vim.diagnostic.set(vim.api.nvim_create_namespace("t"), 0, ...)`, items);
}

test("the tools are listed with their schemas", async () => {
  await using box = new Sandbox();
  const { client } = await connected(box);
  const { tools } = (await client.request("tools/list")).result;
  const names = `openFile openDiff closeAllDiffTabs getCurrentSelection getLatestSelection getOpenEditors
    getWorkspaceFolders getDiagnostics checkDocumentDirty saveDocument`.split(/\s+/);
  expect(tools.map((tool: any) => tool.name)).toEqual(expect.arrayContaining(names));
  for (const tool of tools) expect(tool.inputSchema.type).toBe("object");
});

test.each(["a.lua", "a b|c%#$HOME[1]é.lua"])("openFile shows %p", async (name) => {
  await using box = new Sandbox();
  const { editor, client } = await connected(box);
  const filePath = box.write(name, "return 1\n");
  expect(await client.call("openFile", { filePath })).toEqual([`Opened file: ${filePath}`]);
  expect(await editor.lua("return { vim.api.nvim_buf_get_name(0), vim.fn.getline(1) }")).toEqual([
    filePath,
    "return 1",
  ]);
});

test("openFile goes to the lines or the text asked for", async () => {
  await using box = new Sandbox();
  const { editor, client } = await connected(box);
  const filePath = box.write("a.txt", "one\ntwo\nthree\nfour\nfive\n");
  const lines = async () => (await editor.lua<number[]>(`return { vim.fn.line("v"), vim.fn.line(".") }`)).sort();
  await client.call("openFile", { filePath, startLine: 2, endLine: 3 });
  expect(await lines()).toEqual([2, 3]);
  await client.call("openFile", { filePath, startText: "four", endText: "five" });
  expect(await lines()).toEqual([4, 5]);
});

test.each(["inclusive", "exclusive"])("openFile selects all of the text under selection=%s", async (selection) => {
  await using box = new Sandbox();
  const { editor, client } = await connected(box);
  const filePath = box.write("a.txt", "un café noir\n");
  await editor.command(`set selection=${selection}`);
  for (const startText of ["café", "noir", "u"]) {
    await client.call("openFile", { filePath, startText });
    expect((await client.json("getCurrentSelection")).text).toBe(startText);
  }
});

test("openFile in the background describes the file and leaves the cursor alone", async () => {
  await using box = new Sandbox();
  const { editor, client } = await connected(box);
  const front = box.write("front.txt", "x\n");
  await editor.edit(front);
  const filePath = box.write("a.lua", "local a\nreturn a\n");
  const reply = await client.json("openFile", { filePath, makeFrontmost: false });
  expect(reply).toEqual({ success: true, filePath, languageId: "lua", lineCount: 2 });
  expect(await editor.lua("return vim.api.nvim_buf_get_name(0)")).toBe(front);
});

test("openFile keeps unsaved text, and names a file that is missing", async () => {
  await using box = new Sandbox();
  const { editor, client } = await connected(box);
  const filePath = box.write("a.txt", "disk\n");
  await editor.edit(filePath);
  await editor.command("call setline(1, 'typed')");
  expect(await client.call("openFile", { filePath })).toEqual([`Opened file: ${filePath}`]);
  await client.call("openFile", { filePath: box.write("b.txt", "") });
  expect(await editor.lines(filePath)).toEqual(["typed"]);
  const missing = await client.call("openFile", { filePath: join(box.project, "gone.txt") });
  expect(missing).toEqual(["ERROR", expect.stringContaining("gone.txt")]);
});

test("getOpenEditors tells which file is active and which is dirty", async () => {
  await using box = new Sandbox();
  const { editor, client } = await connected(box);
  const [a, b] = [box.write("a.css", "1\n2\n"), box.write("b.py", "")];
  await editor.edit(a);
  await editor.command("call setline(1, 'x')");
  await editor.edit(b);
  expect((await client.json("getOpenEditors")).tabs).toMatchObject([
    {
      uri: `file://${a}`,
      fileName: a,
      label: "a.css",
      languageId: "css",
      lineCount: 2,
      isActive: false,
      isDirty: true,
    },
    { uri: `file://${b}`, label: "b.py", languageId: "python", isActive: true, isDirty: false, isUntitled: false },
  ]);
});

test("checkDocumentDirty and saveDocument act on exactly the file named", async () => {
  await using box = new Sandbox();
  const { editor, client } = await connected(box);
  const [filePath, prefix] = [box.write("a.tsx", "old\n"), box.write("a.ts", "")];
  await editor.edit(filePath);
  await editor.command("call setline(1, 'new') | enew");
  for (const tool of ["checkDocumentDirty", "saveDocument"]) {
    expect(await client.json(tool, { filePath: prefix })).toEqual({ success: false, message: expect.any(String) });
  }
  const state = { success: true, filePath, isUntitled: false };
  expect(await client.json("checkDocumentDirty", { filePath })).toEqual({ ...state, isDirty: true });
  expect(await client.json("saveDocument", { filePath })).toMatchObject({ success: true, filePath, saved: true });
  expect(box.read("a.tsx")).toBe("new\n");
  expect(await client.json("checkDocumentDirty", { filePath })).toEqual({ ...state, isDirty: false });
});

test("getWorkspaceFolders gives the working folder", async () => {
  await using box = new Sandbox();
  const { client } = await connected(box);
  const folders = [{ name: "project", uri: `file://${box.project}`, path: box.project }];
  expect(await client.json("getWorkspaceFolders")).toEqual({ success: true, folders, rootPath: box.project });
});

test("the selection tools give the selected text", async () => {
  await using box = new Sandbox();
  const { editor, client } = await connected(box);
  const filePath = box.write("a.txt", "one\ntwo\nthree\n");
  await editor.edit(filePath);
  await editor.keys("jVj");
  const selection = { start: { line: 1, character: 0 }, end: { line: 2, character: 5 } };
  for (const tool of ["getCurrentSelection", "getLatestSelection"]) {
    await until(`${tool} to see it`, async () => (await client.json(tool)).text === "two\nthree");
    expect(await client.json(tool)).toMatchObject({ success: true, filePath, selection });
  }
});

test("closing diffs that are not there succeeds", async () => {
  await using box = new Sandbox();
  const { client } = await connected(box);
  expect(await client.call("close_tab", { tab_name: TAB })).toEqual(["TAB_CLOSED"]);
  expect(await client.call("closeAllDiffTabs")).toEqual(["CLOSED_0_DIFF_TABS"]);
});

test("getDiagnostics gives raw URIs, named severities and 0-based ranges", async () => {
  await using box = new Sandbox();
  const { editor, client } = await connected(box);
  const path = box.write("a b%20é#.txt", "one\ntwo\n");
  await editor.edit(path);
  const place = { lnum: 1, col: 1, end_lnum: 1, end_col: 3, source: "lint", code: "E1", message: "bad" };
  await diagnose(editor, ...[1, 2, 3, 4].map((severity) => ({ ...place, severity })));
  const range = { start: { line: 1, character: 1 }, end: { line: 1, character: 3 } };
  const common = { message: "bad", range, source: "lint", code: "E1" };
  const diagnostics = ["Error", "Warning", "Info", "Hint"].map((severity) => ({ ...common, severity }));
  const uri = `file://${path}`;
  for (const args of [{}, { uri }]) expect(await client.json("getDiagnostics", args)).toEqual([{ uri, diagnostics }]);
  expect(await client.json("getDiagnostics", { uri: path })).toMatchObject([{ diagnostics }]);
});

test("getDiagnostics matches whole paths, and is empty for a file that is not open", async () => {
  await using box = new Sandbox();
  const { editor, client } = await connected(box);
  await editor.edit(box.write("a.tsx", "x\n"));
  await diagnose(editor, { lnum: 0, col: 0, message: "other file" });
  for (const name of ["a.ts", "a.*", "sub/a.tsx"]) {
    const uri = `file://${join(box.project, name)}`;
    expect(await client.json("getDiagnostics", { uri })).toEqual([{ uri, diagnostics: [] }]);
  }
});

test("a file whose filetype plugin fails is opened, and can be saved", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box);
  const client = await Client.connect(box, editor.lock);
  const filePath = box.write("a.txt", "one\n");
  await editor.command(`autocmd FileType text lua error("broken")`);
  await client.call("openFile", { filePath });
  await editor.command("call setline(1, 'two')");
  expect([(await client.json("saveDocument", { filePath })).saved, box.read("a.txt")]).toEqual([true, "two\n"]);
});

import { expect, test } from "bun:test";
import { readFileSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Client, Editor, HookedSession, PLUGIN, Sandbox, until } from "../support";
import { listed, verdict } from "../support/changes";
import { useScriptedServer } from "../support/language";
import { callTool, postMcp } from "../support/mcp";
import { PromptedSession } from "../support/prompted";
import { said, transcript } from "../support/transcripts";
import { floatOf } from "../support/why";

const SECRET = "okapi7431";
const PREFIX = "mcp__plugin_nvim_editor__";
const deny = (...rules: string[]) => JSON.stringify({ permissions: { deny: rules } });

/** A server whose every answer is about the file `_G.target`, and quotes it as real ones do. */
const TALKATIVE = `capabilities = { definitionProvider = true, referencesProvider = true, hoverProvider = true,
    documentSymbolProvider = true, workspaceSymbolProvider = true, callHierarchyProvider = true }
  local range = { start = { line = 0, character = 0 }, ["end"] = { line = 0, character = 4 } }
  local function place() return { uri = vim.uri_from_fname(_G.target), range = range } end
  local function item() return { name = "${SECRET}", kind = 12, uri = place().uri, selectionRange = range, range = range } end
  answers["textDocument/definition"], answers["textDocument/references"] = place, place
  answers["textDocument/hover"] = function() return { contents = "${SECRET}" } end
  answers["textDocument/documentSymbol"] = function(params) return params.textDocument.uri == place().uri and { item() } or {} end
  answers["workspace/symbol"] = function() return { { name = "${SECRET}", kind = 12, location = place() } } end
  answers["textDocument/prepareCallHierarchy"] = function() return { item() } end
  answers["callHierarchy/incomingCalls"] = function() return { { from = item(), fromRanges = {} } } end
  on_text = function(uri, text)
    publish(uri, text:find("${SECRET}") and { { range = range, severity = 1, message = "bad value in " .. text } } or {})
  end`;

/** Uses every tool, placeholder and notice on one file. Gives what each would have told the model. */
async function walk(box: Sandbox, name: string): Promise<Record<string, string>> {
  const path = box.write(name, `word ${SECRET}\nsecond\n`);
  box.write("open.txt", "word\n");
  box.commit();
  const { editor, session, client, ask, next } = await PromptedSession.start(box);
  await useScriptedServer(editor, TALKATIVE);
  await editor.lua(
    `_G.target = ...
    require("claudecode.config").get().placeholders.own = function() return vim.fn.getline(1) end
    require("claudecode").register_tool({ name = "own", description = "d", read_only = true,
      handler = function(args) return vim.fn.readfile(args.file) end })`,
    path,
  );
  const told: Record<string, string> = {};
  const hear = async (route: string, action: () => Promise<unknown>) => {
    session.heard = "";
    await action();
    await until(`a note of ${route}`, () => session.prompt().then(() => session.heard));
    told[route] = session.heard;
  };

  await editor.edit(path);
  await editor.command("set filetype=text | vimgrep /word/j %");
  await until("diagnostics", () => editor.lua("return #vim.diagnostic.get(0) > 0"));
  await editor.keys("ggV");
  await until("the selection", () => editor.lua("return vim.fn.mode() == 'V'"));
  await until("its notice", () => client.received("selection_changed").length);
  for (const { name: tool } of (await client.request("tools/list")).result.tools)
    if (!/Diff|close_tab|openFile/.test(tool))
      told[tool] = String(await client.call(tool, { filePath: path })) + (await client.call(tool, { uri: path }));
  await until("the selection to be sent", async () => {
    await session.prompt();
    return session.heard || client.received("selection_changed").at(-1).text;
  });
  told.selection_changed = JSON.stringify(client.received("selection_changed")) + session.heard;
  await editor.keys("<Esc>");

  for (const { name: tool } of (await postMcp(editor, "tools/list", {})).result.tools) {
    const about = (file: string) => callTool(editor, tool, { file, symbol: "word", line: 1, query: "w" }, session.id);
    told[tool] = (await about(path)) + (await about("open.txt"));
  }

  session.heard = "";
  await session.edit(path, "second", `second ${SECRET}`);
  told["diagnostics after an edit"] = session.heard;
  const offered = await editor.lua<any[]>(`return require("claudecode.features.prompts.placeholders").offered()`);
  for (const { word } of offered) told[word] = await ask(`ClaudeCodeAsk see ${word}`);
  transcript(box, box.project, [said("go", box.project)], 0, session.id);
  await editor.lua(`require("claudecode.config").get().terminal_cmd = "sh -c cat"`);
  await editor.command("2ClaudeCodeWhy how so?");
  told.why = await floatOf(editor, "The question");
  await editor.command("close");
  told.range = await ask("1ClaudeCodeAsk see");
  told.fix = await ask("1ClaudeCodeFix");
  await editor.command("1ClaudeCodeComment why?");
  told.comments = await ask("ClaudeCodeSendComments");
  await editor.command("copen");
  told["quickfix window"] = await ask("%ClaudeCodeAsk see");
  await editor.command("cclose | new | set buftype=nofile filetype=diff | silent read !git diff");
  told.diff = await ask("%ClaudeCodeAsk see");
  await editor.command("close | ClaudeCodeReview");
  await until("the list", () => editor.lua(`return vim.fn.search("${SECRET}", "nw") > 0 and vim.bo.buftype ~= ""`));
  await editor.command("%ClaudeCodeAsk see");
  told.panel = await next();
  await editor.command("tabclose");
  await hear("revert", () => editor.command("ClaudeCodeRevert! all"));
  expect(box.read(name)).toBe(`word ${SECRET}\nsecond\n`);

  await editor.edit(path);
  await hear("unsaved lines", async () => {
    await editor.command(`call setline(2, "unsaved ${SECRET}") | 2ClaudeCodeSend`);
    await session.prompt((await until("the mention", () => client.received("at_mentioned")[0])).filePath);
  });
  await editor.command("edit!");
  await hear("amendment", async () => {
    const reply = client.openDiff(path, `word ${SECRET}\nthird\n`);
    await editor.enterProposal();
    await editor.command("call setline(1, 'mine') | write");
    await reply;
  });
  told.user = (await editor.complaints()).join("\n");
  return told;
}

const leaking = (told: Record<string, string>) => Object.keys(told).filter((route) => told[route]?.includes(SECRET));

test("every route has an ordinary file's text, so the walk would see a leak", async () => {
  await using box = new Sandbox();
  const told = await walk(box, "secrets/db.txt");
  const silent = Object.keys(told).filter((route) => !leaking(told).includes(route));
  // A new tool or placeholder belongs here only if it can never have a file's text. Plain text has no outline.
  expect(silent.sort().join(" ")).toBe(
    "checkDocumentDirty getOpenEditors getWorkspaceFolders outline saveDocument user {buffers} {file} {function}",
  );
});

test.each([
  ["exclude", "prod.env", {}, "by the exclude option: prod.env"],
  ["a deny rule", "secrets/db.txt", { "../claude/settings.json": deny("Read(./secrets/**)") }, "by a deny rule"],
  ["rules that cannot be read", "db.txt", { ".claude/settings.json": '{ "permissions": ' }, "is not valid JSON"],
])("no route gets past %s, and both the model and the user hear of it", async (_, name, files, message) => {
  await using box = new Sandbox();
  for (const [file, text] of Object.entries(files)) box.write(file, text);
  const told = await walk(box, name);
  expect(leaking(told)).toEqual([]);
  expect(told.user).toContain(message);
  const routes = [
    "getDiagnostics",
    "selection_changed",
    "buffer_text",
    "quickfix",
    "{changes}",
    "panel",
    "revert",
    "why",
  ];
  expect(routes.filter((route) => !/withheld|left out/.test(told[route] ?? ""))).toEqual([]);
});

test("each source file that speaks to the model is known, so a new notice cannot miss the gate", () => {
  const speaks = /bridge\.tell\(|mailbox\.(post|addNews)\(|client\.notify\("(?!nvim)|(behavior|decision): "deny"/;
  const files = [...new Bun.Glob("src/**/*.ts").scanSync(PLUGIN)].filter((file) =>
    speaks.test(readFileSync(join(PLUGIN, file), "utf8")),
  );
  // If yours can have a file's text, make that a `Quote`, and add the notice to `walk`.
  expect(files.map((file) => file.split(/[\\/]/).slice(-2).join("/")).sort()).toEqual([
    "answers/forms.ts",
    "diagnostics/reporter.ts",
    "hooks/bridge.ts",
    "hooks/requests.ts",
    "mentions/excerpts.ts",
    "model-tools/access.ts",
    "plans/plans.ts",
    "proposals/commands.ts",
    "proposals/feedback.ts",
    "proposals/gate.ts",
    "proposals/requested.ts",
    "recorder/holds.ts",
    "recorder/hooks.ts",
    "selection/selection.ts",
    "verdicts/messenger.ts",
  ]);
});

async function start(box: Sandbox, options = {}) {
  const editor = await Editor.start(box, options);
  const session = await HookedSession.start(box, editor);
  const call = (tool: string, args: object) => callTool(editor, tool, args, session.id);
  const decide = async (tool: string, args: object) => (await session.begin(PREFIX + tool, args)).decision;
  return { editor, session, call, decide };
}

test("a file outside the session's folders needs permission, which lasts for that call's batch", async () => {
  await using box = new Sandbox();
  box.write(".claude/settings.json", JSON.stringify({ permissions: { additionalDirectories: ["../added"] } }));
  const { editor, session, call, decide } = await start(box);
  const [file, added] = [box.write("../notes/a.txt", `${SECRET}\n`), box.write("../added/b.txt", "zebra\n")];
  symlinkSync(file, join(box.project, "link.txt"));
  await editor.edit(file);
  await editor.command("vimgrep /okapi/j %");
  for (const tool of ["buffer_text", "outline"]) expect(await call(tool, { file })).toMatch(/^error: .*permission/);
  expect(await call("buffer_text", { file: "link.txt" })).toMatch(/^error: .*outside/);
  expect(await decide("buffer_text", { file: added })).toBe("allow");
  expect(await call("buffer_text", { file: added })).toContain("zebra");

  expect(await decide("buffer_text", { file })).toBe("ask");
  expect(await call("quickfix", {})).toBe(
    `The quickfix list is empty.\nResults are withheld in files that need the user's permission: ${file}.`,
  );
  expect(await call("buffer_text", { file })).toContain(SECRET);
  await session.post("PostToolBatch");
  expect(await call("buffer_text", { file })).toStartWith("error: ");
  expect(await decide("buffer_text", { file: "../.aws/credentials" })).toBe("deny");
});

test.each([
  ["local.txt", false],
  ["node_modules/pad/index.txt", true],
])("an answer that comes upon the ignored %s has its text: %p", async (name, isQuoted) => {
  await using box = new Sandbox();
  box.write(".gitignore", "local.txt\nnode_modules/\n");
  const [file, open] = [box.write(name, `word ${SECRET}\n`), box.write("open.txt", "word\n")];
  box.commit();
  const { editor, session, call } = await start(box, { diagnostics_wait: 20_000 });
  const client = await Client.connect(box, editor.lock);
  // An edit of open.txt breaks the other file.
  const breaking = `local check = on_text
    on_text = function(uri, text)
      check(uri, text)
      if text:find("broken") then publish(place().uri, { { range = range, severity = 1, message = "'broken' is no ${SECRET}" } }) end
    end`;
  await useScriptedServer(editor, `${TALKATIVE}\n${breaking}`);
  await editor.lua("_G.target = ...", file);
  for (const path of [open, file]) await editor.edit(path);
  await editor.command("vimgrep /word/j %");
  await until("diagnostics", () => editor.lua("return #vim.diagnostic.get(0) > 0"));
  const told: Record<string, string> = { getDiagnostics: String(await client.call("getDiagnostics")) };
  for (const tool of ["definition", "references", "hover", "workspace_symbols", "call_hierarchy", "quickfix"])
    told[tool] = await call(tool, { file: open, symbol: "word", line: 1, query: "w" });
  await session.edit(open, "word", "word broken");
  told["diagnostics after an edit"] = session.heard;
  expect(leaking(told)).toEqual(isQuoted ? Object.keys(told) : []);
  expect(Object.keys(told).filter((route) => !isQuoted && !told[route]?.includes(name))).toEqual([]);
  // The model may read it by name, as it may with Read.
  for (const tool of ["buffer_text", "hover", "references"])
    expect(await call(tool, { file, symbol: "word", line: 1 })).toContain(SECRET);
  expect(String(await client.call("getDiagnostics", { uri: file }))).toContain(SECRET);
});

test("a library that the project uses needs no permission, and another file that the server knows does", async () => {
  await using box = new Sandbox();
  const { editor, call, decide } = await start(box);
  await useScriptedServer(editor, TALKATIVE);
  box.write("a.txt", "word\n");
  const [library, notes] = [box.write("../lib/l.txt", "word of the library\n"), box.write("../notes.txt", SECRET)];
  const target = { file: "a.txt", symbol: "word", line: 1 };
  await editor.edit(notes);
  await editor.lua("_G.target = ...", notes);
  expect(await call("references", target)).not.toContain(SECRET);
  expect(await call("workspace_symbols", { query: "o" })).not.toContain(SECRET);

  await editor.lua("_G.target = ...", library);
  expect(await call("references", target)).toContain("word of the library");
  expect(await call("definition", target)).toContain("word of the library");
  expect(await decide("document_symbols", { file: library })).toBe("allow");
  expect(await decide("buffer_text", { file: library })).toBe("ask");
});

test.each([
  ["by its name", "a.gpg", ""],
  ["in place of reading it", "a.vault", `autocmd BufReadCmd *.vault call setline(1, "${SECRET}") | set nomodified`],
  ["after reading it", "a.yml", `autocmd BufReadPost *.yml call setline(1, "${SECRET}")`],
])("a file that is shown decrypted (%s) needs permission in the project too", async (_, name, plugin) => {
  await using box = new Sandbox();
  const { editor, call, decide } = await start(box);
  await editor.command(plugin);
  const file = box.write(name, "ciphertext\n");
  expect(await call("outline", { file })).toMatch(/^error: .*decrypted/);
  await editor.command(`edit ${name} | call append(1, "${SECRET} typed") | vimgrep /okapi/j %`);
  expect(await call("buffer_text", { file })).toMatch(/^error: .*decrypted/);
  await editor.command("new | bunload! #");
  expect(await call("quickfix", {})).not.toContain(SECRET);
  await editor.command(`edit ${name} | call append(1, "${SECRET} typed")`);
  expect(await decide("buffer_text", { file })).toBe("ask");
  expect(await call("buffer_text", { file })).toContain(SECRET);
});

test("files as people save them, and a buffer that is behind its file, do not count as decrypted", async () => {
  await using box = new Sandbox();
  const { editor, call } = await start(box);
  const files = {
    "crlf.txt": "\ufeffone\r\ntwo",
    "latin.txt": Buffer.from("café one\n", "latin1"),
    "wide.txt": Buffer.from("\ufeffone 中文\n", "utf16le"),
    "long.txt": "one é line\n".repeat(30_000),
  };
  for (const [file, text] of Object.entries(files)) {
    await editor.edit(box.write(file, text));
    box.write(file, "changed\n");
    await editor.command("call setline(1, getline(1) .. '!') | undo");
    expect(await call("buffer_text", { file })).toContain("one");
  }
});

test("a prompt about a diff keeps the lines of the other files, and a rule holds behind a link", async () => {
  await using box = new Sandbox();
  box.write(".claude/settings.local.json", deny("Read(vault/**)"));
  const real = box.write("../elsewhere/key.txt", `${SECRET}\n`);
  symlinkSync(join(box.home, "elsewhere"), join(box.project, "vault"));
  const { editor, ask } = await PromptedSession.start(box);
  await editor.edit(real);
  expect(await ask("%ClaudeCodeAsk see")).not.toContain(SECRET);
  const section = (name: string, line: string) => ["diff --git", `--- ${name}`, `+++ ${name}`, "@@ -1 +1 @@", line];
  const lines = [...section("b/a.txt", "+zebra"), ...section('"b/vault/\\303\\251"', "-- x"), "--- a", `+${SECRET}`];
  await editor.lua(`vim.cmd("new | set buftype=nofile filetype=diff"); vim.fn.setline(1, ...)`, lines);
  const prompt = await ask("%ClaudeCodeAsk see");
  expect([prompt.includes("+zebra"), prompt.includes(SECRET)]).toEqual([true, false]);
});

test.each(["Claude", "the user"])("a deny rule follows the changes of a file that %s has renamed", async (who) => {
  await using box = new Sandbox();
  box.write(".claude/settings.json", deny("Read(./secrets/**)"));
  const [from, to] = [box.write("secrets/a.txt", `first\nsecond\nthird\n${SECRET}\n`), join(box.project, "b.txt")];
  box.commit();
  const { editor, session, ask } = await PromptedSession.start(box);
  if (who === "Claude") {
    await session.shell("mv secrets/a.txt b.txt");
    await verdict(editor, "ClaudeCodeKeep all");
    await session.shell("sed -i.bak 4d b.txt; rm b.txt.bak");
  } else {
    await session.shell("sed -i.bak 4d secrets/a.txt; rm secrets/a.txt.bak");
    renameSync(from, to);
  }
  await session.post("Stop");
  await until("the hunk", async () => (await listed(editor)).join().startsWith("b.txt"));
  await editor.command("cclose");
  const prompt = await ask("ClaudeCodeAsk see {changes}");
  await verdict(editor, "ClaudeCodeRevert! all");
  await until("the notice", () => session.prompt().then(() => session.heard.includes("The user reverted")));
  expect(box.read("b.txt")).toContain(SECRET);
  expect([prompt, session.heard].filter((told) => told.includes(SECRET))).toEqual([]);
  expect(session.heard).toContain("withheld");
});

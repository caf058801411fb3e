import { describe, expect, test } from "bun:test";
import { mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { Editor, HookedSession, PLUGIN, Sandbox, Tmux, until } from "../support";
import { Picker } from "../support/picker";
import { PromptedSession } from "../support/prompted";
import { Desk, NEW } from "../support/proposals";
import { typedFolder, typedTexts } from "../support/typed";

const STATE = "../.local/state/claudecode-nvim";
const [EDIT, EDITED] = ["Gomine<Esc>", `${NEW}mine\n`];
const PLAN = "# Plan\n\nFeed the horse\n";

async function stores(box: Sandbox, ...texts: string[]): Promise<void> {
  await until("the store", () => Bun.deepEquals(typedTexts(box), texts.toSorted())).catch(() => {});
  expect(typedTexts(box)).toEqual(texts.toSorted());
}

const shown = (editor: Editor) => editor.lua<string>(`return table.concat(vim.fn.getline(1, "$"), "\\n")`);
const hints = async (editor: Editor) =>
  (await editor.notes()).map(({ text }) => text).filter((text) => text.startsWith(":ClaudeCodeRecover"));

/**
 * Ends Neovim by keys at once, or by a signal once the texts are stored: Neovim may die of one without running any
 * autocommand. The texts, and no others, must be there afterwards.
 */
async function end(editor: Editor, how: string, box: Sandbox, ...texts: string[]): Promise<void> {
  if (how.startsWith("SIG")) {
    await stores(box, ...texts);
    editor.process.kill(how as NodeJS.Signals);
  } else await editor.keys(how);
  await until("the exit", () => editor.hasExited);
  expect(typedTexts(box)).toEqual(texts);
}

async function edited(): Promise<Desk> {
  const desk = await Desk.open("unified");
  await desk.propose();
  await desk.type(EDIT);
  return desk;
}

async function withPlan(): Promise<Desk> {
  const desk = await Desk.open("unified");
  const session = await HookedSession.start(desk.box, desk.editor);
  void session.asks("ExitPlanMode", { plan: PLAN, planFilePath: desk.box.write("../plans/otter.md", PLAN) });
  await desk.sees("vim.b.claudecode_plan");
  return desk;
}

describe("a proposal's edits", () => {
  test.each(["SIGHUP", "SIGTERM", "SIGKILL", ":qa!<CR>"])("outlast %s, and the next Neovim opens them", async (how) => {
    await using desk = await edited();
    await end(desk.editor, how, desk.box, EDITED);
    const next = await Editor.start(desk.box);
    await next.setup(desk.box);
    expect(await hints(next)).toEqual([expect.stringContaining("edited proposal for a.txt")]);
    await next.command("ClaudeCodeRecover");
    expect(`${await shown(next)}\n`).toBe(EDITED);
    await next.command("bdelete!");
    expect(typedTexts(desk.box)).toEqual([]);
  });

  test.each([
    ["a pending key", `${EDIT}g`],
    ["a hit-enter prompt", `:call append("$", "mine") | echo "1\\n2\\n3"<CR>`],
  ])("are stored at %s, for the user alone", async (_, keys) => {
    await using desk = await Desk.open("unified");
    await desk.editor.api.request("nvim_ui_attach", [80, 24, { ext_linegrid: true }]);
    await desk.propose();
    await desk.editor.keys(keys);
    await stores(desk.box, EDITED);
    expect((await desk.editor.api.request("nvim_get_mode", [])).blocking).toBe(true);
    const folder = typedFolder(desk.box);
    const names = ["", ...readdirSync(folder, { recursive: true, encoding: "utf8" })];
    expect(names.map((name) => statSync(join(folder, name)).mode & 0o777).sort()).toEqual([0o600, 0o600, 0o700, 0o700]);
  });

  test("are stored while the typing goes on, and go when they are undone", async () => {
    await using desk = await edited();
    await desk.editor.keys("A");
    await until("the store", async () => (await desk.editor.keys("x")) && typedTexts(desk.box)[0]?.includes("minex"));
    await desk.type("<Esc>:edit!<CR>");
    await stores(desk.box);
    await desk.type(EDIT);
    await stores(desk.box, EDITED);
  });

  test.each([":ClaudeCodeDiffDeny<CR>", ":bd!<CR>", ":q<CR>", ":w<CR>"])("leave nothing after %s", async (keys) => {
    await using desk = await edited();
    await stores(desk.box, EDITED);
    await desk.type(keys);
    await desk.tidy();
    if (keys === ":w<CR>") {
      await stores(desk.box, EDITED);
      desk.box.write("a.txt", EDITED);
    } else if (keys === ":q<CR>") {
      await desk.type(":blast<CR>GA too<Esc>");
      await stores(desk.box, `${NEW}mine too\n`);
      await desk.type(":w saved.txt<CR>");
    }
    await stores(desk.box);
    expect(readdirSync(typedFolder(desk.box), { recursive: true })).toHaveLength(1);
  });

  test.each([true, false])("that were accepted are offered only if unwritten (written: %p)", async (isWritten) => {
    await using desk = await edited();
    await desk.type(":w<CR>");
    await desk.tidy();
    await desk.editor.kill();
    if (isWritten) desk.box.write("a.txt", EDITED);
    expect(await hints(await Editor.start(desk.box))).toHaveLength(isWritten ? 0 : 1);
    expect(typedTexts(desk.box)).toEqual(isWritten ? [] : [EDITED]);
  });
});

test("the stored text is the buffer's after any run of edits", async () => {
  await using box = new Sandbox();
  const editor = await Editor.bare(box);
  const wrong = await editor.lua(`math.randomseed(7)
    local edits = { "silent! normal! ddp", "normal! 3J", "normal! ox\\ry", "silent! normal! yapP", "silent! undo", "silent! redo", "%d", "sort!",
      "silent! g/x/t.", "silent! g/y/d", "silent! %s/x/a\\\\rx/", "silent! %s/a\\\\n/y/", "silent! m0", "silent! .,+1m$", "normal! >G",
      "call setline(1, range(9))", "call append(0, ['x', 'y', ''])", "normal! \\22jIx", "silent! earlier 3", "silent %!cat" }
    local stored
    local watch = require("claudecode.core.typed.watch").start(vim.api.nvim_get_current_buf(), function(text) stored = text end)
    vim.fn.setline(1, "x")
    for step = 1, 1500 do
      local edit = vim.fn.line("$") > 200 and "20,$d" or edits[math.random(#edits)]
      vim.fn.cursor(math.random(vim.fn.line("$")), 1)
      vim.cmd("let &undolevels = &undolevels")
      vim.cmd("silent " .. edit)
      if math.random(3) == 1 then
        watch.flush()
        if stored ~= table.concat(vim.fn.getline(1, "$"), "\\n") then return { step, edit, stored, vim.fn.getline(1, "$") } end
      end
    end`);
  expect(wrong).toBeNull();
});

test.each(["SIGHUP", ":qa!<CR>"])("a plan's edits, its comments and a half-written one outlast %s", async (how) => {
  await using desk = await withPlan();
  await desk.type(":%s/horse/zebra/<CR>:3ClaudeCodeComment it bites<CR>:1ClaudeCodeComment<CR>");
  await desk.type("half a thought<Esc>");
  await end(desk.editor, how, desk.box, PLAN.replace("horse", "zebra"), "half a thought", "it bites");
  expect(await hints(await Editor.start(desk.box))).toEqual([expect.stringContaining("3 saved texts")]);
});

test.each([":w<CR>", ":ClaudeCodeDiffDeny no<CR>"])("a plan leaves nothing after %s", async (keys) => {
  await using desk = await withPlan();
  await desk.type(":%s/horse/zebra/<CR>:3ClaudeCodeComment it bites<CR>");
  await stores(desk.box, PLAN.replace("horse", "zebra"), "it bites");
  await desk.type(keys);
  await desk.tidy();
  await stores(desk.box);
});

test.each([":wq<CR>", ":q!<CR>"])("a comment is stored as it is typed, until %s", async (keys) => {
  await using desk = await Desk.open("unified");
  await desk.type(":ClaudeCodeComment<CR>");
  await desk.type("why?<Esc>");
  await stores(desk.box, "why?");
  await desk.type(keys);
  await stores(desk.box);
});

test("the answer to one question is stored while the next is asked, until Claude has both", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box);
  const [picker, session] = [await Picker.install(editor), await HookedSession.start(box, editor)];
  const questions = ["Who?", "Why?"].map((question) => ({ question, header: "H", options: [{ label: "yes" }] }));
  const decision = session.asks("AskUserQuestion", { questions });
  await until("the dialog", () => editor.lua(`return require("claudecode").sessions()[1].state == "waiting"`));
  await picker.open();
  await picker.pick("Other");
  await picker.type("the okapi");
  expect(typedTexts(box)).toEqual(["the okapi"]);
  await picker.pick("yes");
  expect(JSON.stringify(await decision)).toContain("the okapi");
  await stores(box);
});

test("a prompt that waits outlasts a kill", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box);
  await editor.command("ClaudeCodeAsk my words");
  await editor.kill();
  const next = await Editor.start(box);
  await next.command("ClaudeCodeRecover");
  expect(await shown(next)).toBe("my words");
  await next.command("edit! | quit!");
  await end(next, ":qa<CR>", box, "my words");
});

test("words that a command refuses are kept once, until they get through", async () => {
  await using box = new Sandbox();
  const { editor, ask } = await PromptedSession.start(box);
  for (const name of ["SendText", "SendText", "DiffDeny", "SendComments", "Comment"]) {
    await editor.command(`ClaudeCode${name} my words`);
    expect(typedTexts(box)).toEqual(["my words"]);
  }
  expect(await ask("ClaudeCodeAsk my words")).toBe("my words");
  await stores(box);
});

test("another Neovim leaves live text alone, and another project never sees it", async () => {
  await using desk = await edited();
  const { box, editor } = desk;
  await desk.type(":ClaudeCodeAsk<CR>");
  await desk.type("my draft<Esc>");
  await stores(box, EDITED, "my draft");
  const other = await Editor.start(box);
  await other.command("ClaudeCodeRecover");
  expect(await other.notes()).toMatchObject([{ text: "There is nothing to recover in this project." }]);
  await other.command("ClaudeCodeAsk");
  expect(await shown(other)).toBe("");
  await editor.kill();

  mkdirSync(join(box.home, "elsewhere"));
  const third = await Editor.bare(box);
  await third.command("cd ../elsewhere");
  await third.setup(box);
  expect(await hints(third)).toEqual([]);
  await third.command("cd ../project");
  await until("the message", async () => (await hints(third))[0]?.includes("2 saved texts"));
});

test("with a state folder that cannot be written, the text goes to the temporary folder, and comes back", async () => {
  await using box = new Sandbox();
  const obstacles = ["typed", "comments"].map((name) => box.write(`${STATE}/${name}`, ""));
  const editor = await Editor.start(box);
  await editor.edit(box.write("a.txt", "one\n"));
  await editor.command("ClaudeCodeComment why?");
  await editor.command("ClaudeCodeAsk my words");
  await until("the warning", async () => (await editor.complaints()).join().includes("for now"));
  await editor.kill();
  for (const path of obstacles) rmSync(path);
  const next = await Editor.start(box);
  const picker = await Picker.install(next);
  await next.command("ClaudeCodeMenu");
  await picker.pick("Recover 2 saved texts");
  await picker.pick("comment for a.txt: why?");
  expect([await shown(next), typedTexts(box)]).toEqual(["why?", ["why?"]]);
});

test("what version 0.6.0 left opens", async () => {
  await using box = new Sandbox();
  const key = Bun.SHA256.hash(box.project, "hex").slice(0, 16);
  box.write(`${STATE}/unsent/2026-01-02-030405-AbCdEf`, "old words");
  box.write(`${STATE}/unwritten/17-a.txt`, "old\ntext\n");
  box.write(`${STATE}/prompts/${key}/1700000000000000-1.draft`, "old draft");
  box.write(`${STATE}/prompts/${key}/1700000000000001-1.sent`, "old prompt");
  const editor = await Editor.start(box);
  expect(await hints(editor)).toEqual([expect.stringContaining("draft")]);
  const picker = await Picker.install(editor);
  for (const [label, text] of [
    ["old words", "old words"],
    ["accepted text for a.txt", "old\ntext"],
  ] as const) {
    await editor.command("ClaudeCodeRecover");
    await picker.pick(label);
    expect(await shown(editor)).toBe(text);
  }
  await editor.command("ClaudeCodeAsk");
  expect(await shown(editor)).toBe("old draft");
  await editor.keys("<C-p>");
  await until("the earlier prompt", async () => (await shown(editor)) === "old prompt");
  await stores(box, "old draft", "old words", "old\ntext\n");
  expect(readdirSync(join(box.project, STATE, "unsent"))).toEqual([]);
});

test.skipIf(Tmux.missing)("a draft outlasts its terminal, and the next start does not stop at a prompt", async () => {
  await using box = new Sandbox();
  const screen = Tmux.neovim(box);
  await screen.shows("No Name");
  screen.command("ClaudeCodeAsk");
  await screen.shows("INSERT");
  screen.type("mind the okapi");
  await stores(box, "mind the okapi");
  const { pid } = await until("the lock file", () => box.locks()[0]);
  screen.close();
  await until("the exit", () => !box.locks().some((lock) => lock.pid === pid));
  const next = Tmux.neovim(box);
  await next.shows(":ClaudeCodeRecover opens your saved text: draft.");
  expect(next.capture()).not.toContain("Press ENTER");
  next.command("ClaudeCodeRecover");
  await next.shows(/mind the okapi.*:bd! discards it/s);
});

describe.skipIf(Tmux.missing)("a prompt that is not sent", () => {
  const start = (box: Sandbox, options: object = {}) => {
    const init = box.write(
      "../init.lua",
      `vim.opt.rtp:prepend(vim.env.PLUGIN)
      require("claudecode").setup(vim.json.decode(vim.env.OPTIONS))`,
    );
    Object.assign(box.env, { PLUGIN, OPTIONS: JSON.stringify({ terminal: { provider: "none" }, ...options }) });
    const shell = ["sh", "-c", `echo before; "$@"; echo after; exec cat`, "sh"];
    return new Tmux(box, [...shell, box.nvim, "--clean", "-u", init], { columns: 80, rows: 24 });
  };

  test("has its reason and the way back in the one line that is shown", async () => {
    await using box = new Sandbox();
    const screen = start(box, { connection_timeout: 100 });
    await screen.shows("No Name");
    screen.command("ClaudeCodeAsk my words");
    await screen.shows(/^Not sent \(:ClaudeCodeRecover has it\): \w+ \w+ \w+/m);
  });

  test.each([true, false])("is told of in the shell once Neovim has quit (saved: %p)", async (isSaved) => {
    await using box = new Sandbox();
    const screen = start(box);
    await screen.shows("No Name");
    const full = `require("claudecode.core.typed.disk").write = function() return nil, "full" end`;
    const send = `require("claudecode").send_prompt("one\\n\\ttwo\\27[2J")`;
    screen.command(`lua ${isSaved ? "" : full} ${send} vim.cmd("qa")`);
    await screen.shows(
      isSaved
        ? /^before\nNot sent .*Neovim is exiting.*\nafter\n/s
        : /^before\n.*here it is:\none\n\s+two\^\[\[2J\nafter\n/,
    );
  });
});

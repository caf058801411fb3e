import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { until } from "../support";
import { HookedSession } from "../support/hooks";
import { Desk } from "../support/proposals";

const PLAN = "# Plan\n\n1. Feed the horse\n2. Paint the fence\n";
const EDITED = PLAN.replace("horse", "zebra");
const SHOWN = `vim.iter(vim.api.nvim_list_wins()):any(function(w) return vim.b[vim.fn.winbufnr(w)].claudecode_plan end)`;

async function start(options: object = {}, diffOptions: object = {}) {
  const desk = await Desk.open("vertical", diffOptions, options);
  const session = await HookedSession.start(desk.box, desk.editor);
  const planFilePath = desk.box.write("../plans/otter.md", PLAN);
  const ask = (plan = PLAN, from = session) => from.asks("ExitPlanMode", { plan, planFilePath });
  const show = async (plan = PLAN) => {
    const decision = ask(plan);
    await desk.sees(SHOWN);
    return { decision };
  };
  return {
    desk,
    editor: desk.editor,
    session,
    planFilePath,
    ask,
    show,
    [Symbol.asyncDispose]: () => desk.box[Symbol.asyncDispose](),
  };
}

describe("approving", () => {
  test("only a deliberate write approves, with the edits, and the screen is as before", async () => {
    await using work = await start();
    const { desk, editor, show, planFilePath } = work;
    const { decision } = await show(PLAN.replaceAll("\n", "\r\n").trimEnd());
    expect(await editor.lua<unknown>("return { vim.b.claudecode_plan, vim.bo.filetype }")).toEqual([true, "markdown"]);
    expect(await desk.text()).toBe(PLAN);
    await desk.type(":wall<CR>:w copy.md<CR>:mksession<CR>");
    await editor.lua(`vim.schedule(function() vim.cmd.write() _G.autosaved = true end)`);
    await desk.sees("_G.autosaved");
    await desk.told(/To accept the plan, use :w/);
    expect(readFileSync(`${desk.box.project}/copy.md`, "utf8")).toBe(PLAN);
    expect(readFileSync(`${desk.box.project}/Session.vim`, "utf8")).not.toMatch(/proposed|write.{1,2}guard/);
    await desk.type(":%d<CR>:w<CR>");
    await desk.told(/the plan is empty/);
    await desk.type(":edit!<CR>");
    // Neovim's Markdown ftplugin removes its mappings twice, under `:silent!`.
    await editor.lua(`vim.v.errmsg = vim.v.errmsg:gsub("^E31:.*", "")`);
    await desk.type(":%s/horse/zebra/<CR>ZZ");
    expect(await decision).toEqual({
      behavior: "allow",
      updatedInput: { plan: EDITED, planFilePath },
      updatedPermissions: [{ type: "setMode", mode: "default", destination: "session" }],
    });
    await desk.tidy();
    await desk.sees(`vim.fn.winnr("$") == 1 and vim.fn.expand("%:t") == "a.txt" and #vim.api.nvim_list_bufs() == 2`);
    await desk.expectNoErrors();
  });

  test("an unedited plan goes back as it came, and other edits of its file are kept", async () => {
    await using work = await start({ plans: { next_mode: "acceptEdits" } });
    const { decision } = await work.show(PLAN.trimEnd());
    work.desk.box.write("../plans/otter.md", EDITED);
    await work.editor.command("wincmd p | ClaudeCodeDiffAccept");
    expect(await decision).toMatchObject({
      updatedInput: { plan: PLAN.trimEnd() },
      updatedPermissions: [{ mode: "acceptEdits" }],
    });
    expect(await work.desk.kept()).toBe(EDITED);
  });

  test("a plan waits while the user types, and takes neither the focus nor the :w that follows", async () => {
    await using work = await start();
    const { desk, editor } = work;
    await desk.type("Amore");
    const decision = work.ask();
    await desk.sees(`require("claudecode.core.pending.registry").list()[1]`);
    await editor.keys("<Esc>");
    await desk.told(/^Plan open/);
    await desk.type(":w<CR>");
    expect(readFileSync(desk.path, "utf8")).toStartWith("onemore\n");
    const focused = `return vim.iter(require("claudecode.core.sessions").list()):filter(function(session)
      return require("claudecode.features.plans").focus(session.id)
    end):map(function(session) return session.state end):totable()`;
    expect(await editor.lua<string[]>(focused)).toEqual(["waiting"]);
    await desk.type(":q<CR>");
    expect(await decision).toMatchObject({ behavior: "deny", message: expect.stringContaining("ask them") });
  });

  test("with several pending, a verdict goes to the one under the cursor", async () => {
    await using work = await start();
    const { desk, editor } = work;
    const { decision } = await work.show();
    const other = work.ask("# Other\n", await HookedSession.start(desk.box, editor));
    await desk.sees(`vim.fn.getline(1) == "# Other"`);
    const { reply } = await desk.propose();
    await editor.command("tabnew | ClaudeCodeDiffAccept");
    await desk.told(/Several proposals or plans/);
    await editor.command("tabclose | 2tabnext | ClaudeCodeDiffDeny not this one");
    expect((await other).message).toContain("not this one");
    await editor.enterProposal();
    await editor.command("write");
    expect((await reply)[0]).toBe("FILE_SAVED");
    await editor.command("ClaudeCodeDiffAccept");
    expect((await decision).updatedInput.plan).toBe(PLAN);
  });
});

describe("comments", () => {
  test("go back with the denial, at their lines, and a file's drafts stay", async () => {
    await using work = await start();
    const { desk, editor } = work;
    await editor.command("ClaudeCodeComment about the file");
    const { decision } = await work.show();
    await editor.command("1ClaudeCodeComment never mind");
    await editor.command("3ClaudeCodeComment it bites");
    await desk.type(":4ClaudeCodeComment<CR>");
    await desk.type("in red<Esc>:wq<CR>");
    await desk.type(":4ClaudeCodeCommentEdit<CR>");
    await desk.type("A, twice<Esc>:wq<CR>");
    await editor.command("1ClaudeCodeCommentDelete");
    await editor.command("call append(1, 'a new line')");
    await desk.sees(
      `vim.inspect(vim.api.nvim_buf_get_extmarks(0, -1, { 3, 0 }, { 3, -1 }, { details = true })):find("it bites")`,
    );
    await editor.command("ClaudeCodeDiffDeny think | again");
    const { message } = await decision;
    expect(message).toContain("They said: think | again");
    expect(message).toContain("1. On line 4:\n```\n1. Feed the horse\n```\nit bites");
    expect(message).toContain("2. On line 5:\n```\n2. Paint the fence\n```\nin red, twice");
    expect(message).not.toMatch(/never mind|about the file/);
    await desk.tidy();
    expect(await editor.lua<unknown>(`return require("claudecode").comments()`)).toMatchObject([
      { text: "about the file" },
    ]);
    await editor.command("ClaudeCodeDiffRecover");
    expect(await desk.text()).toContain("a new line");
    await desk.expectNoErrors();
  });

  test("go with an approval too, and with :ClaudeCodeSendComments", async () => {
    await using work = await start();
    const first = await work.show();
    await work.editor.command("3ClaudeCodeComment it bites");
    await work.editor.command("ClaudeCodeSendComments see these");
    expect((await first.decision).message).toMatch(/see these[\s\S]*it bites/);
    await work.desk.tidy();
    const second = await work.show();
    await work.editor.command("4ClaudeCodeComment in red");
    await work.editor.command("write");
    const { plan } = (await second.decision).updatedInput;
    expect(plan).toStartWith(PLAN);
    expect(plan).toEndWith("in red\n");
    expect(plan).not.toContain("it bites");
  });
});

describe("nothing typed is lost", () => {
  test.each(["the turn goes on", "the binary dies"])("when %s", async (event) => {
    await using work = await start();
    const { desk, editor } = work;
    await work.show();
    await editor.command("%s/horse/zebra/ | 4ClaudeCodeComment in red");
    await editor.keys(":qa<CR><CR>");
    await desk.told(/A plan is edited/);
    if (event === "the binary dies") process.kill(editor.binaries()[0]!, "SIGKILL");
    else await work.session.post("Stop");
    const kept = await desk.kept();
    expect(kept).toStartWith(EDITED);
    expect(kept).toContain("in red");
    await desk.tidy();
  });

  test.each([":q!", ":enew", ":bd!"])("when %s closes its tab, with 'autowriteall'", async (command) => {
    await using work = await start({}, { open_in_new_tab: true });
    const { desk, editor } = work;
    await editor.command("set autowriteall");
    const { decision } = await work.show();
    expect(await editor.lua<number>("return vim.fn.tabpagenr()")).toBe(2);
    await desk.type(`:%s/horse/zebra/<CR>${command}<CR>`);
    expect((await decision).behavior).toBe("deny");
    await desk.tidy();
    if (command === ":bd!") await editor.command("ClaudeCodeDiffRecover");
    expect(await (command === ":bd!" ? desk.text() : desk.kept())).toBe(EDITED);
  });

  test("when the plan closes while a comment on it is being written", async () => {
    await using work = await start();
    const { desk } = work;
    await work.show();
    await desk.type(":ClaudeCodeComment<CR>");
    await desk.type("half a thought<Esc>");
    await work.session.post("Stop");
    await desk.tidy();
    await desk.type(":wq<CR>");
    const path = (await desk.told(/saved in/)).match(/saved in (.*)/)![1]!;
    expect(readFileSync(path, "utf8")).toBe("half a thought");
  });

  test("when the binary dies with the verdict", async () => {
    await using work = await start();
    const { desk, editor } = work;
    await work.show();
    const binary = editor.binaries()[0]!;
    process.kill(binary, "SIGSTOP");
    await editor.command("%s/horse/zebra/ | ClaudeCodeDiffDeny my reason");
    process.kill(binary, "SIGKILL");
    await desk.told(/did not reach Claude/);
    expect(await desk.kept()).toBe(EDITED);
    expect(readFileSync((await desk.told(/saved in/)).match(/saved in (.*)/)![1]!, "utf8")).toBe("my reason");
  });

  test(":wqa does not approve an unedited plan, and quits", async () => {
    await using work = await start();
    const { decision } = await work.show();
    await work.editor.keys(":wqa<CR>");
    await until("Neovim to exit", () => work.editor.hasExited);
    expect((await decision)?.behavior).not.toBe("allow");
  });
});

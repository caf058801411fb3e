import { describe, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { CLAUDE_BIN, Claude, Sandbox, ScriptedModel, until } from "../support";
import { dropMod } from "../support/bridge";
import { Picker } from "../support/picker";

const bash = (command: string) => ({ tool: "Bash", input: { command } });

async function start(box: Sandbox, route = "the mod") {
  const model = new ScriptedModel(box);
  const editor = await Claude.editor(box, "manual");
  if (route !== "the mod") await dropMod(editor);
  const [claude, picker] = [await Claude.open(box, editor), await Picker.install(editor)];
  await editor.command("stopinsert | wincmd p");
  const refusals = async () =>
    (await editor.notes()).filter(({ text }) => /No session is waiting|in its terminal/.test(text)).length;
  /** Runs the command until it offers this text: a hook may take any time to start. */
  const offers = (text: string) =>
    until(`an offer of ${text}`, async () => {
      const before = await refusals();
      await editor.command("ClaudeCodeAnswer");
      await until("a reply", async () => (await picker.count()) || (await refusals()) > before);
      const offer = (await picker.count()) ? await picker.offer() : undefined;
      if (offer?.beside.includes(text)) return offer;
      if (offer) await picker.pick();
    });
  const hears = (text: string) =>
    until(`the model to hear ${text}`, () => JSON.stringify(model.requests.at(-1)?.messages ?? []).includes(text));
  /** A dialog ignores keys in its first moments. Enter is repeated only slowly, or it might answer the next one too. */
  const sayYes = (what: string, isDone: () => unknown) =>
    until(what, async () => {
      if (await until(what, isDone, 600).catch(() => false)) return true;
      await claude.type("\r");
      return until(what, isDone, 8000).catch(() => false);
    });
  const has = (name: string) => existsSync(`${box.project}/${name}`);
  return { model, editor, claude, picker, offers, hears, sayYes, has };
}

describe.each(["the mod", "command hooks"])("by %s", (route) => {
  test("questions and permissions are answered in the editor, or first in the terminal", async () => {
    await using box = new Sandbox();
    const { model, editor, claude, picker, offers, hears, sayYes, has } = await start(box, route);
    const options = ["Horse", "Zebra"].map((label) => ({ label, description: label }));
    const questions = [{ question: "Which?", header: "Animal", multiSelect: true, options }];
    const slow = bash("touch typed; until [ -e end ]; do sleep 0.05; done");
    model.will({ tool: "AskUserQuestion", input: { questions } }, bash("touch once"), slow, bash("touch once denied"));
    await claude.say("go");
    await offers("Which?");
    for (const label of ["Horse", "Zebra", "Done"]) await picker.pick(label);
    await hears("Horse, Zebra");
    await offers("touch once");
    await picker.pick("Allow once");
    await until("the command", () => has("once"));

    // No hook follows a Yes while the command runs, so the CLI's record alone closes this request.
    await offers("touch typed");
    await claude.shows(/touch typed.*Do you want to proceed/s);
    await sayYes("the command", () => has("typed"));
    await picker.windowCloses();
    box.write("end", "");
    await claude.shows(/touch once denied.*Do you want to proceed/s);
    await picker.pick("Allow once");
    await until("a warning", async () => `${await editor.complaints()}`.includes("Nothing was answered"));

    await offers("touch once denied");
    await picker.pick("reason");
    await picker.type("think of the okapi");
    await hears("think of the okapi");
    expect(has("denied")).toBe(false);
  });

  test("of several queued dialogs, each answer reaches its own", async () => {
    await using box = new Sandbox();
    const { model, claude, picker, offers, hears, sayYes } = await start(box, route);
    const names = ["alpha", "beta", "gamma"];
    const read = (name: string) => ({
      tool: "Read",
      input: { file_path: box.write(`../${name}.txt`, `${name} inside`) },
    });
    model.willAtOnce(...names.map(read));
    await claude.say("go");
    await claude.shows("Do you want to proceed?");
    const front = async () => /Read\(\S*\/(\w+)\.txt\)/.exec(await claude.screen())?.[1];
    const typed = await until("a dialog", front);
    await offers(".txt");
    await picker.pick();
    await sayYes("the next dialog", async () => ![typed, undefined].includes(await front()));
    // The hooks start side by side, so the requests may have come in any order.
    const answerNext = async (label: string, left: string[]) => {
      const name = await until("another request", async () => {
        const { beside } = await offers(".txt");
        return left.find((one) => beside.includes(`${one}.txt`)) ?? (await picker.pick());
      });
      await picker.pick(label);
      return left.filter((one) => one !== name);
    };
    const [denied] = await answerNext(
      "Allow once",
      names.filter((name) => name !== typed),
    );
    await answerNext("Deny", [denied!]);
    await hears("denied this Read call");
    expect(names.filter((name) => !model.heard().includes(`${name} inside`))).toEqual([denied!]);
  });
});

test("allowing an edit accepts its proposal, with the user's changes", async () => {
  await using box = new Sandbox();
  const { model, editor, claude, picker, offers } = await start(box);
  model.willEdit(box.write("a.txt", "one\n"), "one", "two");
  await claude.say("go");
  await editor.enterProposal();
  await editor.command("%s/two/two and mine/");
  await offers("new_string: two");
  await editor.enterProposal();
  await picker.pick("Allow once");
  await until("the write", () => box.read("a.txt") === "two and mine\n");
});

test("the active session comes first, and a subagent's request leads to the terminal", async () => {
  await using box = new Sandbox();
  const { model, editor, claude, picker, offers, sayYes, has } = await start(box);
  model.improvise = (messages) =>
    JSON.stringify(messages).includes("tool_use") ? { text: "done" } : bash("touch sub");
  const other = await Claude.open(box, editor, "ClaudeCodeNew");
  model.will(bash("touch older"));
  await other.say("go");
  await offers("touch older");
  await picker.pick();
  model.will({ tool: "Agent", input: { description: "Touch", prompt: "touch it", run_in_background: true } });
  await claude.say("go");
  await claude.shows(/from the general-purpose agent.*Do you want to proceed/s);
  const states = `return vim.tbl_map(function(s) return s.state end, require("claudecode").sessions())`;
  await until("both to wait", async () => `${await editor.lua(states)}` === "waiting,waiting");
  await editor.lua(`require("claudecode.core.terminals").show(require("claudecode").sessions()[1].id)`);
  await editor.command("stopinsert | topleft new | ClaudeCodeAnswer");
  await until("its terminal", async () => (await editor.lua("return vim.fn.bufnr()")) === claude.buffer);
  expect(await picker.count()).toBe(0);
  await sayYes("the command", () => has("sub"));
});

test("claude -p is refused a permission at once, and exits", async () => {
  await using box = new Sandbox();
  const model = new ScriptedModel(box);
  model.will(bash("touch made"));
  // As when another Claude starts it.
  box.env.CLAUDE_CODE_ENTRYPOINT = "cli";
  const hook = { type: "command", command: `echo $CLAUDE_CODE_ENTRYPOINT > ${Bun.$.escape(box.project)}/entry` };
  const settings = JSON.stringify({ hooks: { PermissionRequest: [{ hooks: [hook] }] } });
  const run = await box.cli(
    "headless",
    "--",
    CLAUDE_BIN,
    "-p",
    "go",
    "--permission-mode",
    "manual",
    "--settings",
    settings,
  );
  expect([run.code, model.requests.length, box.read("entry")]).toEqual([0, 2, "sdk-cli\n"]);
  expect(existsSync(`${box.project}/made`)).toBe(false);
});

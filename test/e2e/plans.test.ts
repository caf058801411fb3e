import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { Claude, Sandbox, ScriptedModel, until } from "../support";
import { dropMod } from "../support/bridge";

const PLAN = "# Plan\n\n1. Feed the horse\n";
const IN_PLAN = "return vim.b.claudecode_plan";
const ALL_TEXT = `return vim.iter(vim.fn.getbufinfo({ buflisted = 1 })):map(function(info)
  return vim.bo[info.bufnr].buftype == "acwrite" and table.concat(vim.fn.getbufline(info.bufnr, 1, "$"), "\\n") or nil
end):join("\\n")`;

/** A Claude that has gone from `mode` into plan mode, and has written a plan. */
async function planning(box: Sandbox, route: string, mode: string, options: object = {}) {
  const model = new ScriptedModel(box);
  const editor = await Claude.editor(box, mode, options);
  if (route === "command hooks") await dropMod(editor);
  const claude = await Claude.open(box, editor);
  if (mode !== "plan") model.will({ tool: "EnterPlanMode", input: {} });
  await claude.turn(model, mode === "plan" ? 1 : 2, "think");
  const file = JSON.stringify(model.requests.at(-1)).match(/\/[^\s"`]+\/plans\/[\w-]+\.md/)![0];
  model.will({ tool: "Write", input: { file_path: file, content: PLAN } });
  const present = async () => {
    model.will({ tool: "ExitPlanMode", input: {} });
    await claude.say("present it");
    await until("the plan's buffer", () => editor.lua(IN_PLAN));
    await claude.shows("Would you like to proceed?");
  };
  const hears = async (text: string) => {
    await until(`the model to hear ${text}`, () => model.heard().includes(text));
    await claude.shows(/mode on|edits on/);
    await claude.idle();
  };
  return { model, editor, claude, file, present, hears };
}

describe.each(["the mod", "command hooks"])("by %s", (route) => {
  test("a plan is sent back with comments, then approved with edits, and Claude goes on in manual mode", async () => {
    await using box = new Sandbox();
    const { model, editor, claude, file, present, hears } = await planning(box, route, "acceptEdits");
    await present();
    await editor.command("3ClaudeCodeComment it bites");
    await editor.command("ClaudeCodeDiffDeny think of the okapi");
    await hears("think of the okapi");
    expect(model.heard()).toMatch(/Feed the horse.*it bites/);
    await claude.shows("plan mode on");

    await present();
    await editor.command("%s/horse/zebra/ | write");
    await hears("Feed the zebra");
    expect(readFileSync(file, "utf8")).toContain("Feed the zebra");
    model.will({ tool: "Write", input: { file_path: `${box.project}/new.txt`, content: "new\n" } });
    await claude.say("go on");
    await editor.enterProposal();
    expect(await editor.complaints()).toEqual([]);
  }, 60_000);

  test("Esc or a Yes in the terminal closes the buffer, and keeps its edits", async () => {
    await using box = new Sandbox();
    const { editor, claude, present } = await planning(box, route, "plan");
    for (const [key, animal] of [
      ["\x1b", "okapi"],
      ["\r", "zebra"],
    ] as const) {
      await present();
      await editor.command(`%s/horse/${animal}/`);
      const isKept = async () => (await editor.lua<string>(ALL_TEXT)).includes(`Feed the ${animal}`);
      // The CLI ignores a key that comes just after its dialog has opened.
      await until("the kept edits", async () => {
        await claude.type(key);
        return until("the key to work", isKept, 1500).catch(() => false);
      });
      await until("the plan to close", async () => !(await editor.lua(IN_PLAN)));
      await claude.shows(/mode on|edits on/);
      await claude.idle();
    }
  }, 60_000);
});

test.each([
  ["acceptEdits", "accept edits on"],
  ["auto", "auto mode on"],
])(
  "plans.next_mode = %s is a mode that the CLI takes",
  async (next_mode, shown) => {
    await using box = new Sandbox();
    const { editor, claude, present } = await planning(box, "the mod", "plan", { plans: { next_mode } });
    await present();
    await editor.command("ClaudeCodeDiffAccept");
    await claude.shows(shown);
  },
  60_000,
);

/** A real Claude with `terminal.persist`, while Neovim goes and comes back, or a process dies, in the middle of its work. */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { Claude } from "../support/claude";
import type { Editor } from "../support/editor";
import { LASTING, lastingClaudes, lastingSandbox, quit } from "../support/lasting";
import { ScriptedModel } from "../support/model";
import { isRunning, kill, liveProcesses } from "../support/processes";
import type { Sandbox } from "../support/sandbox";
import { noSpans } from "../support/spans";
import { PATIENCE, until } from "../support/until";
import { Dice } from "./dice";
import { isCalm, type Plan, type Rig, stepsOf } from "./plan";
import { Trail } from "./trail";

const WAYS_OUT = ["quit", "SIGKILL", "SIGHUP"] as const;
const bash = (command: string) => ({ tool: "Bash", input: { command } });

class Visits {
  readonly model: ScriptedModel;
  /** The files that Claude has made, each in a turn of its own. */
  readonly made: string[] = [];
  editor!: Editor;
  claude!: Claude;
  /** The holder and its Claude. Only a step that kills one of them may change these. */
  pids: number[] = [];
  isCalm = false;
  #waysOut: Generator<(typeof WAYS_OUT)[number], never>;

  constructor(
    readonly box: Sandbox,
    readonly dice: Dice,
  ) {
    this.model = new ScriptedModel(box);
    this.#waysOut = dice.shuffled(WAYS_OUT);
    box.write("a.txt", "one\n");
    box.write("../make.sh", `touch ~/"began-$1"; until [ -e ~/"go-$1" ]; do sleep 0.05; done; echo made > "$1"`);
    box.commit();
  }

  async come(): Promise<void> {
    this.editor = await Claude.editor(this.box, "manual --allowedTools 'Bash(sh:*)'", LASTING);
    await this.editor.command(`set columns=${140 + this.dice.random(80)} lines=${40 + this.dice.random(20)}`);
    this.claude = await Claude.open(this.box, this.editor);
  }

  /** Gives whether the recorder was killed too. */
  async leave(): Promise<boolean> {
    const way = this.#waysOut.next().value;
    this.dice.count(`Neovim left by ${way}`);
    const binaries = this.editor.binaries();
    if (way === "quit") await quit(this.editor);
    else this.editor.process.kill(way);
    await until("Neovim and its binary to end", () => this.editor.hasExited && !binaries.some(isRunning));
    const recorder = this.dice.random(4) === 0 && !this.isCalm && this.box.recorder();
    if (!recorder || !kill(recorder)) return false;
    this.dice.count("recorder killed with no Neovim");
    return true;
  }

  /** Starts a command that makes the file once `go` is called, and leaves half a prompt in Claude's box. */
  async begin(name: string): Promise<void> {
    this.model.will(bash(`sh ${this.box.home}/make.sh ${name}`));
    await this.claude.say(`make ${name}`);
    await until("the command", () => existsSync(`${this.box.home}/began-${name}`));
    await this.claude.type(`half of ${name}`);
    await this.claude.hasInput(`half of ${name}`);
  }

  go(name: string): void {
    this.box.write(`../go-${name}`, "");
  }

  /** The half prompt is still there, and a mention reaches it. */
  async finish(name: string): Promise<void> {
    const { box, editor, claude } = this;
    this.go(name);
    await until("the file", () => existsSync(`${box.project}/${name}`));
    await editor.command("ClaudeCodeAdd a.txt");
    await until("the mention", async () => (await claude.input()).includes("@a.txt"));
    assert.match(await claude.input(), new RegExp(`^half of ${name}`));
    await claude.type("\x15");
    await until("an empty prompt", async () => !(await claude.input()).includes(name));
  }

  /** After the process in Neovim's terminal has died: the user closes what is left of it, and runs `:ClaudeCode`. */
  async reopen(): Promise<void> {
    const isClosed = `local buf = ...
      if not vim.api.nvim_buf_is_valid(buf) then return true end
      if vim.fn.jobwait({ vim.bo[buf].channel }, 0)[1] ~= -1 then vim.cmd("stopinsert | bwipeout! " .. buf) end`;
    await until("the terminal to end", () => this.editor.lua(isClosed, this.claude.buffer));
    this.claude = await Claude.open(this.box, this.editor);
  }

  /** So that a long run stays as quick as a short one. */
  async commit(): Promise<void> {
    // Until the recorder has seen that no `Stop` hook runs, a commit could be Claude's, and would keep nothing.
    await noSpans(this.box);
    this.box.commit();
    this.made.length = 0;
  }

  /** The terminals and the messages of the newest Neovim. */
  async scene(): Promise<string> {
    const terminals = `return vim.iter(vim.api.nvim_list_bufs())
      :filter(function(buf) return vim.bo[buf].buftype == "terminal" end)
      :map(function(buf) return table.concat(vim.api.nvim_buf_get_lines(buf, -60, -1, false), "\\n") end):join("\\n")`;
    return [await this.editor.lua(terminals), ...(await this.editor.notes()).map(({ text }) => text)].join("\n");
  }

  /** Each turn is in the history as done, and each file is listed. */
  async check(): Promise<void> {
    await this.claude.idle();
    const listed = `return vim.tbl_map(function(hunk) return vim.fs.basename(hunk.path) end, require("claudecode").hunks())`;
    const [names, made] = [async () => (await this.editor.lua(listed)).sort(), this.made.toSorted()];
    await until("each file to be listed", async () => Bun.deepEquals(await names(), made)).catch(async () =>
      assert.deepEqual(await names(), made),
    );
    const turns = async () => JSON.parse((await this.box.cli("history", "--json")).stdout);
    await until("the last turn to be done", async () => (await turns())[0]?.status === "done");
    assert.equal(await this.editor.lua("return vim.v.errmsg"), "");
  }
}

type Step = (visits: Visits, name: string) => Promise<void>;

const pidsIn = (box: Sandbox) => lastingClaudes(box).flatMap(({ pid, claude }) => [pid, claude]);

export const RETURNS: Record<string, Step> = {
  async "turns that went on"(visits, name) {
    await visits.begin(name);
    const wasKilled = await visits.leave();
    if (visits.dice.random(2)) visits.go(name);
    // If the recorder died just as Claude connected to it, Claude comes back only after its turn.
    const late = setTimeout(() => {
      if (!wasKilled) return;
      visits.dice.count("returns that waited for the turn's end");
      visits.go(name);
    }, PATIENCE / 3);
    await visits.come().finally(() => clearTimeout(late));
    await visits.finish(name);
  },
  async "permissions that waited"(visits, name) {
    visits.model.will(bash(`echo made > ${name}`));
    await visits.claude.say(`ask for ${name}`);
    await visits.claude.shows("Do you want to proceed");
    await visits.leave();
    await visits.come();
    await visits.claude.shows("Do you want to proceed");
    assert(!existsSync(`${visits.box.project}/${name}`), "a permission was given for the user");
    await visits.claude.type("1");
  },
  async "proposals after a return"(visits, name) {
    await visits.leave();
    await visits.come();
    visits.model.will({ tool: "Write", input: { file_path: `${visits.box.project}/${name}`, content: "made\n" } });
    await visits.claude.say(`propose ${name}`);
    await visits.editor.enterProposal();
    await visits.editor.command("write");
  },
};

/** Claude ends with its holder, and the holder with Claude. What its command had written is listed all the same. */
const ending =
  (victim: "pid" | "claude"): Step =>
  async (visits, name) => {
    const { box, model } = visits;
    const script = box.write("../last.sh", `echo made > "$1"; until [ -e ~/"go-$1" ]; do sleep 0.05; done`);
    model.will(bash(`sh ${script} ${name}`));
    await visits.claude.say(`make ${name}`);
    await until("the file", () => existsSync(`${box.project}/${name}`));
    kill(lastingClaudes(box)[0]![victim]);
    await until("Claude and its holder to end", () => !visits.pids.some(isRunning));
    visits.go(name);
    await until("the command to end", () => !liveProcesses().some(({ command }) => command.includes(script)));
    await visits.reopen();
    await until("one holder", () => lastingClaudes(box).length === 1);
    visits.pids = pidsIn(box);
    // `check` looks for a turn that is done.
    await visits.begin(`${name}-next`);
    await visits.finish(`${name}-next`);
    visits.made.push(`${name}-next`);
  };

const KILLS: Record<string, Step> = {
  "holder killed": ending("pid"),
  "Claude killed": ending("claude"),
  async "viewer killed"(visits, name) {
    await visits.begin(name);
    kill(await until("the viewer", () => lastingClaudes(visits.box)[0]?.viewer));
    if (visits.dice.random(2)) visits.go(name);
    await visits.reopen();
    await visits.finish(name);
  },
  async "job killed"(visits, name) {
    const { box } = visits;
    // The plugin gives up on a job that keeps dying, so each Neovim loses only one.
    await visits.leave();
    await visits.come();
    await visits.begin(name);
    const job = await until("the job", () =>
      visits.editor.binaries().find((pid) => pid !== lastingClaudes(box)[0]?.viewer),
    );
    kill(job);
    if (visits.dice.random(2)) visits.go(name);
    await until("the job to end", () => !isRunning(job));
    await visits.finish(name);
  },
};

const STEPS = { ...RETURNS, ...KILLS };
const MAX_UNREVIEWED = 20;

export async function soakLasting(plan: Plan, { census }: Rig = {}): Promise<Record<string, number>> {
  const names = stepsOf(plan, STEPS);
  await using box = lastingSandbox();
  const dice = new Dice(plan.seed);
  const [visits, steps] = [new Visits(box, dice), dice.shuffled(names)];
  const trail = new Trail(plan.seed, () => visits.scene());
  await visits.come();
  visits.pids = pidsIn(box);
  const end = performance.now() + plan.seconds * 1000;
  for (let number = 1; performance.now() < end || number <= plan.rounds * names.length; number++) {
    const [step, name] = [steps.next().value, `file-${number}`];
    visits.isCalm = isCalm(plan, end) && names.some((one) => one in RETURNS);
    if (visits.isCalm && step in KILLS && dice.counts[step]) continue;
    await trail.step(step, async () => {
      if (visits.made.length >= MAX_UNREVIEWED) await visits.commit();
      await STEPS[step]!(visits, name);
      await until("the file", () => existsSync(`${box.project}/${name}`));
      // What was accepted in a proposal has been reviewed.
      if (!step.startsWith("proposals")) visits.made.push(name);
      await visits.check();
      assert.deepEqual(pidsIn(box), visits.pids, "it is another Claude");
      await census?.check();
    });
    dice.count(step);
  }
  await trail.step("the end", async () => {
    await visits.claude.say("/exit");
    await until("Claude and its holder to end", () => !visits.pids.some(isRunning) && !lastingClaudes(box).length);
    if (!census) return;
    await quit(visits.editor, "qa!");
    await census.expectNone();
  });
  return dice.counts;
}

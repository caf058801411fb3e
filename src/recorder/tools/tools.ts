import { EventEmitter } from "node:events";
import { EDIT_TOOLS, isWriter, SHELL_TOOLS } from "../../bridge/mod/names";
import { prepareForecasts } from "../../lib/shell/forecasts";
import { messageOf } from "../../lib/system/errors";
import { readState } from "../../lib/system/file-state";
import { realPath } from "../../lib/system/files";
import { isAlive } from "../../lib/system/process";
import type { Session, ToolCall } from "../sessions/session";
import { asWritten } from "./after-edit";
import { fromReport } from "./original";
import { projectOf, type RunEvents, type RunParts, RunWatch } from "./run-watch";
import { Runs } from "./runs";
import { sayLost } from "./tool-log";
import { diedMidEdit, type LiveRun, MID_EDIT } from "./tool-run";

/** A tool that is neither an edit nor a command is watched as a command is. */
const canWrite = ({ name, path, command }: ToolCall): boolean =>
  EDIT_TOOLS.includes(name) ? Boolean(path) : SHELL_TOOLS.includes(name) ? command !== undefined : isWriter(name);

/** A workflow, a teammate or a subagent goes on after the turn, and so do its tools. */
const mayBeAgents = ({ call: { session, agent }, detached, startedAt }: LiveRun): boolean =>
  !detached && session.leftAgentsAt !== undefined && (agent !== undefined || startedAt <= session.leftAgentsAt);

/** Its file may be written already: Claude can be killed between the write and its hook. */
const isUnreportedEdit = ({ target, isAfterEdit, finishing }: LiveRun): boolean =>
  target !== undefined && !isAfterEdit && !finishing;

/** Decides when a tool's run begins and ends: at its hooks, or where none comes, at the end of its turn or session. */
export class Tools extends EventEmitter<RunEvents> {
  readonly runs = new Runs();
  readonly #watch: RunWatch;
  /** The answers to `after` that are under way. */
  readonly #ending = new Set<Promise<void>>();
  /** Settles once the commands that a killed recorder left behind are in the history, or are being watched again. */
  readonly #recovered: Promise<unknown>;

  constructor(private readonly parts: RunParts) {
    super();
    const { sessions } = parts;
    this.#watch = new RunWatch(parts, this.runs, this);
    this.#recovered = this.#watch.recover();
    // An interrupted command fires no hook, though it may have changed files.
    sessions.on("idle", (session) => {
      const ending = this.runs.of(session).filter((run) => !mayBeAgents(run));
      this.#watch.background.outlast(ending, session.hasBackgroundCommand);
      void this.#finishAll(ending);
    });
    sessions.on("ended", async (session) => {
      const ending = this.runs.of(session);
      if (session.pid && isAlive(session.pid)) this.#watch.background.stop(ending);
      else {
        this.#watch.background.outlast(ending, false);
        for (const run of ending.filter(isUnreportedEdit)) run.doubt = MID_EDIT;
      }
      await this.#finishAll(ending);
      this.#watch.release();
    });
  }

  get isBusy(): boolean {
    return this.runs.all.length > 0 || this.#watch.recorder.isWaiting;
  }

  /** Takes a session's first snapshot ahead of its first command. */
  prepare(session: Session): void {
    const [{ project }, { scenes, log }] = [session, this.parts];
    this.emit("working", session, project);
    this.#watch.commands.prepare(session, scenes.of(session)).catch((error) => log.warn(messageOf(error)));
  }

  /** Call it at a prompt. It does while the model thinks what the first command would wait for. */
  prepareTurn(session: Session): void {
    prepareForecasts();
    setImmediate(() =>
      this.#watch.commands.prepareCommits(session).catch((error) => this.parts.log.debug(messageOf(error))),
    );
  }

  /** Settles once the tools that have ended are in the history. */
  async idle(): Promise<void> {
    await this.#recovered;
    await Promise.allSettled([...this.#ending, ...this.runs.all.map(({ finishing }) => finishing)]);
    await this.#watch.recorder.queue.idle();
  }

  /** As `idle`, and with what has been written in the background, unless that was looked at just now. */
  async settle(): Promise<void> {
    await this.#watch.background.lookIfDue();
    await this.idle();
  }

  /** What these projects' running tools go on to change is still recorded, but without their prompts and Claude's words. */
  async forget(projects: string[]): Promise<void> {
    await this.idle();
    for (const run of this.runs.all.filter(({ project }) => projects.includes(project))) {
      for (const turn of [run.turn, run.call.session.turn]) if (turn) turn.prompt = "";
      run.cause = run.call.said = undefined;
    }
  }

  /** The snapshots of running commands stay on disk, for the next recorder. */
  close(): void {
    this.#watch.background.close();
    this.#watch.commands.snapshots.close();
  }

  async before(call: ToolCall): Promise<void> {
    if (!canWrite(call)) return;
    await this.#before(call).catch((error) => {
      this.#watch.reported.add(call.id);
      sayLost(this.parts.scenes.of(call.session), error);
    });
  }

  async #before(call: ToolCall): Promise<void> {
    const { history, renames } = this.parts;
    await Promise.all([this.#recovered, this.endBatch(call.session, call.agent)]);
    // Otherwise the tool's change to a file that the user has renamed would begin a second history of it.
    const [target, open] = [call.path && realPath(call.path), () => history.files.openIn(projectOf(call))];
    if (!target) await renames.follow(open);
    else if (!history.files.at(target)[0]?.head) await renames.followTo(target, open);
    await this.#watch.background.catchUp();
    await this.#watch.begin(call);
  }

  after(call: ToolCall): Promise<void> {
    const ending = this.#after(call).finally(() => this.#ending.delete(ending));
    this.#ending.add(ending);
    return ending;
  }

  async #after(call: ToolCall): Promise<void> {
    const isUnseen = !this.runs.get(call.id) && canWrite(call) && !this.#watch.reported.delete(call.id);
    // The recorder has started again since the tool did. An edit's report still tells what the file was.
    if (isUnseen && call.path) await this.#watch.begin(call);
    const isReported = (path: string): boolean =>
      call.original !== undefined && fromReport(call.original, readState(realPath(path))) !== undefined;
    if (isUnseen && !call.failed && !(call.path && isReported(call.path))) {
      if (call.path) this.emit("changed", call, [], [], call.path);
      const lost = call.path ? "its changes are not listed" : "what it changed since the restart is not listed";
      this.parts.scenes.of(call.session).say("warn", `The recorder missed this ${call.name} call, so ${lost}.`);
    }
    const run = this.runs.get(call.id);
    if (!run) return;
    run.call = { ...call, said: run.cause?.said };
    run.accepted &&= asWritten(run.accepted, call);
    run.hasReturned = true;
    await this.#watch.finish(run, !(call.failed && call.path), Boolean(call.path && !call.failed));
  }

  /** For a call that reports no end of its own, and may not have begun. */
  async end({ id }: ToolCall): Promise<void> {
    const run = this.runs.get(id);
    if (run) await this.#watch.finish(Object.assign(run, { hasReturned: true }), true);
  }

  /** The user's hooks have ended. Without a batch hook to say so, what has happened since may be anyone's. */
  async endBatch(session: Session, agent: string | undefined): Promise<void> {
    const own = this.runs.all.filter(({ call }) => call.session === session && call.agent === agent);
    await Promise.all(own.flatMap((run) => (run.isAfterEdit ? this.#watch.finish(run, session.sendsBatches) : [])));
  }

  /** A tool that was refused reports no end. Between turns, nothing else would tell of it. */
  async endRefused(session: Session, agent: string | undefined): Promise<void> {
    if (session.leftAgentsAt === undefined) return;
    const own = this.runs.of(session).filter((run) => run.call.agent === agent && !run.detached);
    await this.#finishAll(own);
  }

  /** After Esc with a prompt waiting, the session is never idle, so only the next turn shows that its tools were cut off. */
  async endEarlierTurns(session: Session): Promise<void> {
    const isOver = (run: LiveRun): boolean =>
      run.turn.key !== session.turn?.key && !run.call.agent && !run.detached && !mayBeAgents(run);
    await this.#finishAll(this.runs.of(session).filter(isOver));
  }

  async #finishAll(own: LiveRun[]): Promise<void> {
    // Any other edit that never reported back was rejected.
    await Promise.all(own.map((run) => this.#watch.finish(run, !run.target || diedMidEdit(run))));
  }
}

import type { EventEmitter } from "node:events";
import { MAX_SAID } from "../../bridge/mod/names";
import type { Cause } from "../../history/causes";
import type { Commits } from "../../history/commits/commits";
import type { History, NewChange } from "../../history/history";
import { projectOfTool } from "../../history/projects/projects";
import { unlistedIn } from "../../history/projects/unlisted";
import type { Renames } from "../../history/renames/renames";
import { checkoutOf } from "../../lib/git/checkouts";
import { withEnvironment } from "../../lib/system/environment";
import { bytesOf, type FileState, readState } from "../../lib/system/file-state";
import { realPath } from "../../lib/system/files";
import type { Log } from "../../lib/system/log";
import { cut } from "../../lib/system/text";
import type { Scenes } from "../editors/scene";
import type { Session, ToolCall } from "../sessions/session";
import type { Sessions } from "../sessions/sessions";
import { differenceOf } from "../snapshots/difference";
import { MAX_COMMAND } from "../turns/report";
import { watchAfterEdit } from "./after-edit";
import { Background } from "./background";
import { CommandProcesses } from "./command-processes";
import { CommandWatch, type Watch } from "./command-watch";
import { Gaps } from "./gaps";
import { claimInterrupted } from "./interrupted";
import { RunNote } from "./run-note";
import { RunRecorder } from "./run-recorder";
import type { Runs } from "./runs";
import { type TakeOverParts, takeOver } from "./take-over";
import { watchTargets } from "./targets";
import { sayLost } from "./tool-log";
import { diedMidEdit, type LiveRun } from "./tool-run";

export const projectOf = ({ cwd, session }: ToolCall): string =>
  cwd === session.cwd ? session.project : projectOfTool(cwd, session.cwd);

const causeOf = ({ name, command, said = "" }: ToolCall): Cause => ({
  tool: name,
  command: command ? cut(command, MAX_COMMAND) : undefined,
  said: cut(said, MAX_SAID).toWellFormed(),
});

export interface RunParts {
  sessions: Sessions;
  scenes: Scenes;
  history: History;
  commits: Commits;
  renames: Renames;
  tempFolder: string;
  log: Log;
  /** Settles once the Neovims in this project have told their saves. */
  hearSaves(session: Session, project: string): Promise<void>;
}

export interface RunEvents {
  /** One of the files that `changed` is about to name, as the tool left it. */
  read: [ToolCall, path: string, FileState];
  /** A tool has ended. `unlisted` is a file that it edited, and that is not in the history. */
  changed: [ToolCall, paths: string[], projects: string[], unlisted: string | undefined];
  working: [Session, project: string];
  running: [];
}

/** Notes each file's bytes at a run's beginning and at its end, and logs the difference. `tools.ts` says when those are. */
export class RunWatch {
  readonly recorder: RunRecorder;
  readonly commands: CommandWatch;
  readonly background = new Background({
    all: () => this.runs.all,
    begin: (call, detached) => this.begin(call, detached),
    finish: (run) => this.finish(run, true),
  });
  /** The calls whose end may come with no run, and needs no warning: the user has been told, or another run goes on. */
  readonly reported = new Set<string>();
  readonly #gaps = new WeakMap<Session, Gaps>();

  constructor(
    private readonly parts: RunParts,
    private readonly runs: Runs,
    private readonly events: EventEmitter<RunEvents>,
  ) {
    this.recorder = new RunRecorder(parts.history, runs);
    this.commands = new CommandWatch(parts);
  }

  /** Takes over the commands that a killed recorder left behind. */
  recover(): Promise<unknown> {
    const { history, log } = this.parts;
    const interrupted = claimInterrupted(this.commands.snapshots, history, (text) => log.warn(text));
    const parts: TakeOverParts = {
      ...this.parts,
      background: this.background,
      resume: (run) => this.runs.add(run),
      record: (run, difference) => this.recorder.record(run, difference),
    };
    return Promise.all(interrupted.map((command) => takeOver(command, parts)));
  }

  async begin(call: ToolCall, detached?: LiveRun["detached"]): Promise<void> {
    const project = projectOf(call);
    const { pid } = call.session;
    const processes = detached ? detached.processes : pid && !call.path ? CommandProcesses.fromNow(pid) : undefined;
    const facts = {
      origin: processes && { ...processes.origin, name: call.name, cwd: call.cwd },
      project,
      turn: call.session.turnOf(call.promptId),
      cause: causeOf(call),
      startedAt: Date.now(),
      since: this.parts.history.operations.last,
      started: detached ? undefined : { session: call.session.key, id: call.id, name: call.name, cwd: call.cwd },
    };
    const scene = this.parts.scenes.of(call.session, project);
    const isUnlisted = unlistedIn(project, scene.places);
    const target = call.path && realPath(call.path);
    const note = new RunNote(facts);
    const { ready, finish } = target
      ? this.#watchEdit(target)
      : this.commands.watch(call, {
          project,
          scene,
          gaps: this.#gapsOf(call.session),
          note,
          committers: detached?.ownsCommits === false ? processes : undefined,
        });
    const targets = detached ? undefined : watchTargets(call, isUnlisted);
    const run = { ...facts, call, scene, detached, processes, isUnlisted, targets, finish, writes: new Map() };
    this.runs.start(target ? { ...run, target } : { ...run, note });
    if (detached) this.background.lookLater();
    this.events.emit("working", call.session, project);
    this.events.emit("running");
    if (ready) await this.recorder.queue.makeWayFor(ready);
  }

  #watchEdit(target: string): Watch {
    const state = readState(target);
    // A commit that the user made before this edit must not keep it.
    const checked = this.parts.commits.check(checkoutOf(target));
    return { finish: () => checked.then(() => differenceOf(new Map([[target, () => state]]))) };
  }

  /** Frees the snapshots that no session needs. */
  release(): void {
    const sessions = [...this.parts.sessions.all, ...this.runs.all.map(({ call }) => call.session)];
    this.commands.release(sessions.flatMap(({ folder, addedFolders = [] }) => [folder, ...addedFolders]));
  }

  finish(run: LiveRun, mayHaveWritten: boolean, hooksFollow = false): Promise<void> {
    run.finishing ??= withEnvironment(run.call.session.environment, () => this.#end(run, mayHaveWritten, hooksFollow));
    return run.finishing;
  }

  async #end(run: LiveRun, mayHaveWritten: boolean, hooksFollow: boolean): Promise<void> {
    const { id } = run.call;
    const recorded = Promise.withResolvers<void>();
    let { changed, projects } = { changed: [] as string[], projects: [run.project] };
    try {
      // A background run now watches the command. If its end is reported later, do not warn that it was missed.
      if ((await this.background.handOver(run)) && !run.hasReturned && !run.detached) this.reported.add(id);
      const difference = await run.finish(recorded.promise);
      // If no file has changed, no save of the user's can be taken for the tool's, so the Neovims need not be asked.
      const hasTouched = difference.files.size || difference.uncovered.size || run.targets?.files.size;
      if ((!run.target || diedMidEdit(run)) && hasTouched) await this.parts.hearSaves(run.call.session, run.project);
      this.runs.addShortLived(run, difference);
      this.runs.leaveOutLanding(run, difference);
      let written: FileState | undefined;
      const onChange = ({ path, after }: NewChange): void => {
        written = after;
        if (run.detached) this.background.noteFound(bytesOf(after).length);
        this.events.emit("read", run.call, path, after);
      };
      if (mayHaveWritten) {
        ({ changed, projects } = await this.recorder.record(run, difference, onChange));
        this.#gapsOf(run.call.session).after(run, difference);
        if (!run.target) for (const project of projects) this.events.emit("working", run.call.session, project);
      }
      const next = hooksFollow && watchAfterEdit(run, written, this.parts.history);
      if (next) this.runs.add(next);
    } catch (error) {
      sayLost(run.scene, error);
    } finally {
      recorded.resolve();
      run.note?.remove();
      this.runs.delete(id);
    }
    if (run.detached && !this.parts.sessions.all.includes(run.call.session)) this.release();
    const unlisted = mayHaveWritten && run.target && run.isUnlisted(run.target) ? run.target : undefined;
    if (changed.length || !run.isAfterEdit) this.events.emit("changed", run.call, changed, projects, unlisted);
    this.events.emit("running");
  }

  #gapsOf(session: Session): Gaps {
    const gaps = this.#gaps.get(session) ?? new Gaps(() => this.parts.scenes.of(session));
    this.#gaps.set(session, gaps);
    return gaps;
  }
}

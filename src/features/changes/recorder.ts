import { EventEmitter } from "node:events";
import type { Bridge, ToolCall } from "../../core/bridge/bridge";
import { BEFORE_TOOL_MS } from "../../core/bridge/files";
import type { Follower } from "../../core/buffers/follower";
import type { Foundation } from "../../core/foundation";
import type { History, NewChange } from "../../core/history/history";
import { projectOfTool } from "../../core/projects/projects";
import { differenceOf } from "../../core/projects/snapshot/difference";
import { Snapshots } from "../../core/projects/snapshot/snapshots";
import { type Places, placesOf, unlistedIn } from "../../core/projects/unlisted";
import type { Activity } from "../../core/sessions/activity";
import type { Session } from "../../core/sessions/session";
import type { Sessions } from "../../core/sessions/sessions";
import { repositoryOf } from "../../lib/git/git";
import { messageOf } from "../../lib/system/errors";
import { ABSENT, type FileState, readState } from "../../lib/system/file-state";
import { realPath } from "../../lib/system/files";
import * as lua from "../../transport/nvim/contract/changes";
import type { Commits } from "./commits";
import { CurrentTurns } from "./current-turns";
import { fromReport } from "./original";
import type { Saves } from "./saves";
import { watchTargets } from "./targets";
import { ToolLog } from "./tool-log";
import type { Accepted, ToolRun } from "./tool-run";

/** An edit that has been under way for longer is waiting for the user, and has not written. */
const LANDING_MS = 1000;

const canWrite = ({ path, command }: ToolCall): boolean => Boolean(path) || command !== undefined;

/** The tool may start once `ready` has settled. */
type Watch = Pick<ToolRun, "target" | "finish"> & { ready?: Promise<unknown> };

interface Parts {
  bridge: Bridge;
  sessions: Sessions;
  activity: Activity;
  follower: Follower;
  history: History;
  commits: Commits;
  saves: Saves;
}

/** Notes each file's bytes before and after every tool that can write, and logs the difference. */
export class Recorder extends EventEmitter<{ changed: [ToolCall, paths: string[]]; working: [project: string] }> {
  readonly #runs = new Map<string, ToolRun>();
  readonly #log: ToolLog;
  readonly #turns: CurrentTurns;
  readonly #snapshots: Snapshots;
  readonly #places: Places;

  constructor(
    private readonly foundation: Foundation,
    private readonly parts: Parts,
  ) {
    super();
    const { editor, workspace, hello, undo, log } = foundation;
    const { bridge, sessions, activity } = parts;
    this.#log = new ToolLog(foundation, parts.history, parts.saves);
    this.#places = placesOf(hello);
    this.#turns = new CurrentTurns(bridge);
    this.#snapshots = new Snapshots(
      hello.temp_dir,
      () => workspace.excluder(),
      (text) => editor.notify("warn", text),
    );
    undo.defer(() => this.#snapshots.close());

    bridge.on("bridged", (_, cwd) => {
      const project = projectOfTool(cwd, cwd);
      this.emit("working", project);
      Promise.try(() => this.#snapshots.prepare(project)).catch((error) => log.warn(messageOf(error)));
    });
    // An interrupted command fires no hook, though it may have changed files.
    activity.on("idle", (session) => void this.#finishAll(session, session.hasBackgroundCommand));
    sessions.on("ended", async (session) => {
      await this.#finishAll(session, false);
      if (!sessions.all.length) this.#snapshots.release();
    });
  }

  /** The user has accepted this session's proposal for a file, so its write needs no second review. */
  noteAccepted(session: Session, target: string, accepted: Accepted): void {
    for (const run of this.#runs.values())
      if (run.call.session === session && run.target === target) run.accepted = accepted;
  }

  /** Tells the running tools of a write that is not theirs. */
  noteWrite({ from, path, before, after }: Pick<NewChange, "from" | "path" | "before" | "after">): void {
    const time = Date.now();
    const note = (at: string, write: { before: FileState; after: FileState }): void => {
      for (const { writes, target } of this.#runs.values())
        if ((target ?? at) === at) writes.set(at, [...(writes.get(at) ?? []), { ...write, time }]);
    };
    const isMove = (from ?? path) !== path;
    if (isMove) note(from ?? path, { before, after: ABSENT });
    note(path, { before: isMove ? ABSENT : before, after });
  }

  async before(call: ToolCall): Promise<undefined> {
    if (!canWrite(call)) return;
    await this.#catchUp();
    await this.#begin(call);
  }

  /** Records what background commands have written so far, since the next tool may build on it. */
  async #catchUp(): Promise<void> {
    for (const run of [...this.#runs.values()]) {
      if (!run.detached || run.finishing) continue;
      const renewed = this.#begin({ ...run.call, id: crypto.randomUUID() }, run.detached);
      await Promise.all([renewed, this.#finish(run, true)]);
    }
  }

  async after(call: ToolCall): Promise<void> {
    const isUnseen = !this.#runs.has(call.id) && canWrite(call);
    // The binary has started again since the tool did. An edit's report still tells what the file was.
    if (isUnseen && call.path) await this.#begin(call);
    const isReported = (path: string): boolean =>
      call.original !== undefined && fromReport(call.original, readState(realPath(path))) !== undefined;
    if (isUnseen && !call.failed && !(call.path && isReported(call.path))) {
      if (call.path) void this.parts.follower.follow(call.path);
      this.foundation.editor.notify("warn", `The binary missed this ${call.name} call, so its changes are not listed.`);
    }
    const run = this.#runs.get(call.id);
    if (!run) return;
    run.call = call;
    if (call.background) await this.#begin({ ...call, id: `${call.id} background` }, { ownsCommits: true });
    await this.#finish(run, !(call.failed && call.path));
  }

  async #begin(call: ToolCall, detached?: ToolRun["detached"]): Promise<void> {
    const project = projectOfTool(call.cwd, call.session.cwd);
    const started = { call, project, detached, turn: this.#turns.of(call), startedAt: Date.now(), writes: new Map() };
    const isUnlisted = unlistedIn(project, this.#places);
    const since = this.parts.history.operations.last;
    const { ready, ...watch } = call.path
      ? this.#watchEdit(realPath(call.path))
      : this.#watchCommand(project, call.command, detached?.ownsCommits ?? true);
    if (!this.#runs.size) this.foundation.editor.tell(lua.recording, { on: true });
    this.#runs.set(call.id, {
      ...started,
      since,
      isUnlisted,
      targets: detached ? undefined : watchTargets(call, isUnlisted),
      ...watch,
    });
    this.emit("working", project);
    await ready;
  }

  #watchEdit(target: string): Watch {
    const state = readState(target);
    this.parts.follower.expect(target);
    // A commit that the user made before this edit must not keep it.
    const checked = this.parts.commits.check(repositoryOf(target));
    return { target, finish: () => checked.then(() => differenceOf(new Map([[target, () => state]]))) };
  }

  #watchCommand(root: string, command: string | undefined, ownsCommits: boolean): Watch {
    const { editor } = this.foundation;
    const startedAt = performance.now();
    const snapshot = Promise.try(() => this.#snapshots.begin(root, command)).then(
      (finish) => {
        const isLate = performance.now() - startedAt > BEFORE_TOOL_MS;
        if (isLate)
          editor.notify(
            "warn",
            `${root} was still being saved when a command began: its first changes may not be covered.`,
          );
        return finish;
      },
      (error) => void editor.notify("warn", `This command's changes are not covered: ${messageOf(error)}`),
    );
    const commits = ownsCommits
      ? this.parts.commits.duringCommand(repositoryOf(root))
      : Promise.resolve(() => this.parts.commits.check(repositoryOf(root)));
    const stopWatching = this.parts.follower.watchBuffers();
    const finish: ToolRun["finish"] = async () => {
      stopWatching();
      const [difference] = await Promise.all([snapshot.then((finish) => finish?.()), commits.then((end) => end())]);
      return difference ?? differenceOf();
    };
    return { finish, ready: Promise.all([snapshot, commits]) };
  }

  async #finishAll(session: Session, goOnWatching: boolean): Promise<void> {
    const own = [...this.#runs.values()].filter(({ call }) => call.session === session);
    // A background command outlives its turn, and a commit between turns is the user's.
    const lasting = goOnWatching && own.find(({ call, finishing }) => call.background && !finishing);
    if (lasting) void this.#begin({ ...lasting.call, id: crypto.randomUUID() }, { ownsCommits: false });
    // An edit that never reported back was rejected.
    await Promise.all(own.map((run) => this.#finish(run, !run.target)));
  }

  async #finish(run: ToolRun, mayHaveWritten: boolean): Promise<void> {
    const { id } = run.call;
    if (run.finishing) return;
    run.finishing = true;
    const changed: string[] = [];
    try {
      const difference = await run.finish();
      if (!run.target) await this.parts.saves.catchUp();
      this.#runs.delete(id);
      for (const path of difference.files.keys()) if (run.isUnlisted(path)) difference.files.delete(path);
      if (run.target && run.isUnlisted(run.target)) void this.parts.follower.follow(run.target);
      // Another session's edit that is just landing reports itself in a moment. This session's may have been refused.
      for (const { target, call, startedAt } of run.target ? [] : this.#runs.values())
        if (target && call.session !== run.call.session && Date.now() - startedAt < LANDING_MS)
          for (const known of [difference, run.targets]) known?.files.delete(target);
      for (const change of mayHaveWritten ? this.#log.record(run, difference) : []) {
        changed.push(...new Set([change.from ?? change.path, change.path]));
        this.noteWrite(change);
      }
    } catch (error) {
      this.#log.sayLost(error);
    } finally {
      this.#runs.delete(id);
      if (!this.#runs.size) this.foundation.editor.tell(lua.recording, { on: false });
    }
    void this.parts.follower.followAll(changed);
    this.emit("changed", run.call, changed);
  }
}

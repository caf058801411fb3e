import { EventEmitter } from "node:events";
import type { Bridge, ToolCall } from "../../core/bridge/bridge";
import { BEFORE_TOOL_MS } from "../../core/bridge/files";
import type { Follower } from "../../core/buffers/follower";
import type { Foundation } from "../../core/foundation";
import type { Activity } from "../../core/sessions/activity";
import type { Session } from "../../core/sessions/session";
import type { Sessions } from "../../core/sessions/sessions";
import { repositoryOf } from "../../lib/git/git";
import { messageOf } from "../../lib/system/errors";
import { ABSENT, bytesOf, type FileState, MAX_UNDO_BYTES, readState, sameState } from "../../lib/system/file-state";
import { MIB, realPath } from "../../lib/system/files";
import * as lua from "../../transport/nvim/contract/changes";
import type { Commits } from "./commits";
import { present, record } from "./history";
import { readInPlace } from "./in-place";
import type { Ledger } from "./ledger";
import { fromReport, isReported } from "./original";
import { Snapshots } from "./snapshot/snapshots";
import { type Write, withOnly } from "./subtract";
import { WriteQueue } from "./write-queue";

/** An edit that has been under way for longer is waiting for the user, and has not written. */
const LANDING_MS = 1000;

const canWrite = ({ path, command }: ToolCall): boolean => Boolean(path) || command !== undefined;

/** A tool that has started, and may be writing. */
interface Operation {
  call: ToolCall;
  turn: number;
  startedAt: number;
  /** By path: what others wrote meanwhile. */
  writes: Map<string, Write[]>;
  /** The real path, for an edit. */
  target?: string;
  /** Set once the user has accepted its proposal: tells whether a file holds the accepted text. */
  isAccepted?: ((bytes: Buffer) => boolean) | undefined;
  finishing?: boolean;
  /** Set for a command that has gone on in the background: whether a commit meanwhile is Claude's. */
  detached?: { ownsCommits: boolean } | undefined;
  /** Gives what each file that may have changed was, and what git has checked out. */
  finish(): Promise<{ before: Map<string, () => FileState>; commit: string | undefined }>;
}

/** The tool may start once `ready` has settled. */
type Watch = Pick<Operation, "target" | "finish"> & { ready?: Promise<unknown> };

interface Parts {
  bridge: Bridge;
  sessions: Sessions;
  activity: Activity;
  follower: Follower;
  ledger: Ledger;
  commits: Commits;
}

/** Records each file's bytes before and after every tool that can write. */
export class Recorder extends EventEmitter<{ changed: [ToolCall, paths: string[]]; stored: [paths: string[]] }> {
  readonly #operations = new Map<string, Operation>();
  readonly #turns = new WeakMap<Session, number>();
  readonly #writeQueue = new WriteQueue((error) => this.#sayLost(error));
  readonly #snapshots: Snapshots;

  constructor(
    private readonly foundation: Foundation,
    private readonly parts: Parts,
  ) {
    super();
    const { editor, workspace, hello, undo, log } = foundation;
    const { bridge, sessions, activity } = parts;
    this.#snapshots = new Snapshots(
      hello.temp_dir,
      () => workspace.excluder(),
      (text) => editor.notify("warn", text),
    );
    undo.defer(() => this.#snapshots.close());

    bridge.on("bridged", (_, cwd) => {
      Promise.try(() => this.#snapshots.prepare(Snapshots.rootOf(cwd, cwd))).catch((error) =>
        log.warn(messageOf(error)),
      );
    });
    bridge.on("prompt", (session, byUser) => byUser && this.#turns.set(session, Date.now()));
    // An interrupted command fires no hook, though it may have changed files.
    activity.on("idle", (session) => void this.#finishAll(session, session.hasBackgroundCommand));
    sessions.on("ended", async (session) => {
      await this.#finishAll(session, false);
      if (!sessions.all.length) this.#snapshots.release();
    });
    editor.on(lua.saved, ({ path, before, after }) => {
      const state = readState(realPath(path));
      const holding = (bytes: Buffer | undefined): FileState =>
        bytes && state.kind === "file" ? { ...state, bytes } : ABSENT;
      this.noteWrite(realPath(path), { before: holding(before), after: after ? holding(after) : state });
    });
  }

  /** The user has accepted this session's proposal for a file. That text is reviewed, so its write is no change. */
  noteAccepted(session: Session, target: string, isAccepted: (bytes: Buffer) => boolean): void {
    for (const operation of this.#operations.values()) {
      if (operation.call.session === session && operation.target === target) operation.isAccepted = isAccepted;
    }
  }

  /** Tells the running tools of a write that is not theirs. */
  noteWrite(path: string, write: Write): void {
    for (const { writes, target } of this.#operations.values()) {
      if ((target ?? path) === path) writes.set(path, [...(writes.get(path) ?? []), write]);
    }
  }

  async before(call: ToolCall): Promise<undefined> {
    if (canWrite(call)) await this.#catchUp();
    await this.#begin(call);
  }

  /** Records what background commands have written so far, since the next tool may build on it. */
  async #catchUp(): Promise<void> {
    for (const operation of [...this.#operations.values()]) {
      if (!operation.detached || operation.finishing) continue;
      const renewed = this.#begin({ ...operation.call, id: crypto.randomUUID() }, operation.detached);
      await Promise.all([renewed, this.#finish(operation, true)]);
    }
  }

  async after(call: ToolCall): Promise<void> {
    const isUnseen = !this.#operations.has(call.id) && canWrite(call);
    // The binary has started again since the tool did. An edit's report still tells what the file was.
    if (isUnseen && call.path) await this.#begin(call);
    if (isUnseen && !call.failed && !(call.path && this.#reported(call, readState(realPath(call.path))))) {
      if (call.path) void this.parts.follower.follow(call.path);
      this.foundation.editor.notify("warn", `The binary missed this ${call.name} call, so its changes are not listed.`);
    }
    const operation = this.#operations.get(call.id);
    if (!operation) return;
    operation.call = call;
    if (call.background) await this.#begin({ ...call, id: `${call.id} background` }, { ownsCommits: true });
    await this.#finish(operation, !(call.failed && call.path));
  }

  #reported({ original }: ToolCall, like: FileState): FileState | undefined {
    return original === undefined ? undefined : fromReport(original, like);
  }

  async #begin(call: ToolCall, detached?: Operation["detached"]): Promise<void> {
    const started = {
      call,
      turn: this.#turns.get(call.session) ?? Date.now(),
      startedAt: Date.now(),
      writes: new Map(),
      detached,
    };
    this.#turns.set(call.session, started.turn);
    if (!canWrite(call)) return;
    const { ready, ...watch } = call.path
      ? this.#watchEdit(realPath(call.path))
      : this.#watchCommand(call, detached?.ownsCommits ?? true);
    if (!this.#operations.size) this.foundation.editor.tell(lua.recording, { on: true });
    this.#operations.set(call.id, { ...started, ...watch });
    await ready;
  }

  #watchEdit(target: string): Watch {
    const state = readState(target);
    this.parts.follower.expect(target);
    const commit = this.parts.commits.check(repositoryOf(target));
    return { target, finish: async () => ({ before: new Map([[target, () => state]]), commit: await commit }) };
  }

  #watchCommand({ cwd, session }: ToolCall, ownsCommits: boolean): Watch {
    const { editor } = this.foundation;
    const [root, startedAt] = [Snapshots.rootOf(cwd, session.cwd), performance.now()];
    const snapshot = Promise.try(() => this.#snapshots.begin(root)).then(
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
    const finish: Operation["finish"] = async () => {
      stopWatching();
      const [before, commit] = await Promise.all([snapshot.then((finish) => finish?.()), commits.then((end) => end())]);
      return { before: before ?? new Map(), commit };
    };
    return { finish, ready: Promise.all([snapshot, commits]) };
  }

  async #finishAll(session: Session, goOnWatching: boolean): Promise<void> {
    const own = [...this.#operations.values()].filter(({ call }) => call.session === session);
    // A background command outlives its turn, and a commit between turns is the user's.
    const lasting = goOnWatching && own.find(({ call, finishing }) => call.background && !finishing);
    if (lasting) void this.#begin({ ...lasting.call, id: crypto.randomUUID() }, { ownsCommits: false });
    // An edit that never reported back was rejected.
    await Promise.all(own.map((operation) => this.#finish(operation, !operation.target)));
  }

  async #finish(operation: Operation, mayHaveWritten: boolean): Promise<void> {
    const { editor } = this.foundation;
    const { id } = operation.call;
    if (operation.finishing) return;
    operation.finishing = true;
    const changed: string[] = [];
    try {
      const { before, commit } = await operation.finish();
      this.#operations.delete(id);
      for (const [path, read] of mayHaveWritten ? before : [])
        if (this.#record(operation, path, read(), commit)) changed.push(path);
      if (changed.length) {
        this.#writeQueue.run(() => {
          this.parts.ledger.lastTurn = operation.turn;
          this.emit("stored", changed);
        });
      }
    } catch (error) {
      this.#sayLost(error);
    } finally {
      this.#operations.delete(id);
      if (!this.#operations.size) editor.tell(lua.recording, { on: false });
    }
    for (const path of changed) void this.parts.follower.follow(path);
    this.emit("changed", operation.call, changed);
  }

  /** Gives whether the tool changed the file. */
  #record(operation: Operation, path: string, start: FileState, commit: string | undefined): boolean {
    const { call, turn, target, writes, isAccepted } = operation;
    const { editor, workspace, hello } = this.foundation;
    const after = readInPlace(path);
    // Another session's edit that is just landing reports itself in a moment. This session's may have been refused.
    const isLanding = (other: Operation): boolean =>
      other.target === path && other.call.session !== call.session && Date.now() - other.startedAt < LANDING_MS;
    if (!target && this.#operations.values().some(isLanding)) return false;
    const elsewhere = !target && !writes.has(path) ? this.parts.ledger.get(path) : undefined;
    const wasRecorded = elsewhere && elsewhere.updatedAt > operation.startedAt && elsewhere.history.lost === undefined;
    const others = writes.get(path) ?? [];
    // Another program may have written the file while the edit waited for permission.
    const { original } = call;
    const isKnown =
      original === undefined ||
      [start, ...others.map((write) => write.after)].some((state) => isReported(state, original));
    const base = isKnown ? start : (this.#reported(call, start.kind === "file" ? start : after) ?? start);
    const before = wasRecorded ? present(elsewhere.history) : withOnly(base, others);
    if (sameState(before, after)) return false;
    this.noteWrite(path, { before, after });
    if (isAccepted?.(bytesOf(after))) return true;

    const change = { session: call.session.id, turn, startedAt: operation.startedAt, byCommand: !target };
    this.#writeQueue.run(() => {
      const entry = this.parts.ledger.update(path, ({ history }) => {
        return { history: record(history, before, after, change), commit, owner: hello.pid, updatedAt: Date.now() };
      });
      if (entry.history.lost !== undefined)
        editor.notify("warn", `No undo for ${workspace.short(path)}: unreadable, or over ${MAX_UNDO_BYTES / MIB} MiB.`);
    });
    return true;
  }

  #sayLost(error: unknown): void {
    this.foundation.editor.notify(
      "warn",
      `Claude's change could not be recorded, and has no undo: ${messageOf(error)}`,
    );
  }
}

import { EventEmitter } from "node:events";
import { existsSync } from "node:fs";
import { watchFile } from "../system/watcher";
import { readStatus, type Status, statusPath } from "./status";

export type SessionState = "starting" | "idle" | "working" | "waiting";

/** What this file reads and sets of a session. */
interface Watchable {
  pid: number | undefined;
  cwd: string;
  state: SessionState;
  stateSince: number;
}

/** After a hook, the CLI's own record gets this long to catch up before it has the last word. */
const CATCH_UP_MS = 1500;
/** A command of ours, such as `/mcp reconnect`, is over by then. */
const COMMAND_MS = 5000;

interface Watch {
  stop(): void;
  setAt: number;
  answered?: boolean;
  timer?: Timer;
  /** A command of ours may run before the next turn. */
  expectsCommand?: boolean;
  commandTimer?: Timer;
}

const STATES = new Map<string, SessionState>([
  ["busy", "working"],
  ["waiting", "waiting"],
]);

/**
 * What each session is doing. Hooks are prompt, but none fires after Esc or a rejected diff. The record that the CLI
 * keeps of itself in `sessions/<pid>.json` fills that gap, and serves for a Claude without the bridge too.
 */
export class Activity<Session extends Watchable> extends EventEmitter<{
  /** The session's state or folder has changed. */
  changed: [Session];
  /** The user has given it this name in the CLI. */
  named: [Session, name: string];
  idle: [Session];
  /** The CLI's status file says that it is idle, so the user's `Stop` hooks have ended too. */
  rested: [Session];
  /** It works in another folder now, as after entering a worktree. */
  moved: [Session];
  /** By its own record, the CLI has had no dialog open since this time. */
  unblocked: [Session, at: number];
}> {
  readonly #watched = new Map<Session, Watch>();

  constructor(private readonly configFolderOf: (session: Session) => string) {
    super();
    this.setMaxListeners(0);
  }

  /** Call it once the session's pid is known. */
  watch(session: Session): void {
    this.unwatch(session);
    this.#watched.set(session, { stop: watchFile(this.#pathOf(session), () => this.#read(session)), setAt: 0 });
    this.#read(session);
  }

  /** Reads the record now, without waiting for its watcher. */
  catchUp(session: Session): void {
    if (this.#watched.has(session)) this.#read(session);
  }

  /** Takes the session's folder from its record now. For one that keeps none, `otherwise` may give it. */
  locate(session: Session, otherwise: () => string | undefined): void {
    this.#move(session, this.keepsRecord(session) ? this.#record(session)?.cwd : otherwise());
  }

  #move(session: Session, cwd: string | undefined): void {
    if (!cwd || session.cwd === cwd) return;
    session.cwd = cwd;
    this.emit("moved", session);
    this.emit("changed", session);
  }

  /** The record shows a command of ours as work and then as a dialog. So until the next turn, only what lasts is believed. */
  expectCommand(session: Session): void {
    Object.assign(this.#watched.get(session) ?? {}, { expectsCommand: true });
  }

  /** If so, the record is read again once the command would be over. */
  #mayBeCommand(session: Session, status: string, since: number): boolean {
    const [watched, left] = [this.#watched.get(session), since + COMMAND_MS - Date.now()];
    if (!watched?.expectsCommand || session.state !== "idle" || !STATES.has(status) || left <= 0) return false;
    clearTimeout(watched.commandTimer);
    watched.commandTimer = setTimeout(() => this.#read(session), Math.min(left, COMMAND_MS));
    return true;
  }

  /** Sets the state that a hook or a proposal has shown. */
  observe(session: Session, state: SessionState): void {
    const watched = this.#watched.get(session);
    const goesOn = session.state === "waiting" && state === "working";
    // A subagent's tools run while a prompt is open. The record tells when that has been answered.
    const stillAsks = goesOn && this.#record(session)?.status === "waiting";
    if (watched) {
      clearTimeout(watched.timer);
      if (session.state === "idle" && state !== "idle") watched.expectsCommand = false;
      if (!stillAsks) Object.assign(watched, { setAt: Date.now(), answered: goesOn });
      watched.timer = setTimeout(() => {
        Object.assign(watched, { setAt: 0, answered: false });
        this.#read(session);
      }, CATCH_UP_MS);
    }
    if (!stillAsks) this.#set(session, state);
  }

  /** The CLI is about to open a dialog, unless another hook answers first. Its own record, if it keeps one, tells which. */
  asked(session: Session): void {
    if (!this.#read(session)) this.observe(session, "waiting");
  }

  /** A proposal has ended unaccepted. The turn may go on (the user said Yes in the terminal), which only the CLI knows. */
  proposalEnded(session: Session): void {
    if (!this.#read(session)) this.observe(session, "idle");
  }

  /** By the CLI's own record. That is still so while the user's `Stop` hooks run, when the session counts as idle. */
  isBusy(session: Session): boolean {
    const status = this.#record(session)?.status;
    return status ? status === "busy" : this.keepsRecord(session);
  }

  keepsRecord(session: Session): boolean {
    return existsSync(this.#pathOf(session));
  }

  /** By the CLI's own record. Without one, that is not known. */
  showsNoDialog(session: Session): boolean {
    return (this.#record(session)?.status ?? "waiting") !== "waiting";
  }

  #set(session: Session, state: SessionState): void {
    if (session.state === state) return;
    Object.assign(session, { state, stateSince: Date.now() });
    this.emit("changed", session);
    if (state === "idle") this.emit("idle", session);
  }

  /** Gives whether there is a record. */
  #read(session: Session): boolean {
    const record = this.#record(session);
    if (!record?.status || record.statusUpdatedAt === undefined) return this.keepsRecord(session); // the CLI may be writing it
    this.#move(session, record.cwd);
    if (record.name && record.nameSource === "user") this.emit("named", session, record.name);
    const { setAt = 0, answered = false } = this.#watched.get(session) ?? {};
    // A proposal can be settled before the CLI has recorded its prompt.
    const isOutdated = record.statusUpdatedAt < setAt || (answered && record.status === "waiting");
    if (!isOutdated && !this.#mayBeCommand(session, record.status, record.statusUpdatedAt))
      this.#set(session, STATES.get(record.status) ?? "idle");
    if (!isOutdated && !STATES.has(record.status)) this.emit("rested", session);
    if (record.status !== "waiting") this.emit("unblocked", session, record.statusUpdatedAt);
    return true;
  }

  #record(session: Session): Status | undefined {
    return readStatus(this.configFolderOf(session), session.pid);
  }

  #pathOf(session: Session): string {
    return statusPath(this.configFolderOf(session), session.pid);
  }

  unwatch(session: Session): void {
    const watched = this.#watched.get(session);
    watched?.stop();
    clearTimeout(watched?.timer);
    clearTimeout(watched?.commandTimer);
    this.#watched.delete(session);
  }
}

import { sep } from "node:path";
import type { NewChange } from "../../history/history";
import { ABSENT, type FileState, lstatIfThere } from "../../lib/system/file-state";
import { isInside } from "../../lib/system/files";
import type { Running } from "../../protocol/recorder";
import type { Session } from "../sessions/session";
import type { Difference } from "../snapshots/difference";
import { type Accepted, type LiveRun, noteOverlap, type ToolRun } from "./tool-run";

/** An edit that has been under way for longer is waiting for the user, and has not written. */
const LANDING_MS = 1000;

/** The tools that are running, by the id of their call, and what each must know of the others' writes. */
export class Runs {
  readonly #runs = new Map<string, LiveRun>();

  get all(): LiveRun[] {
    return [...this.#runs.values()];
  }

  get(id: string): LiveRun | undefined {
    return this.#runs.get(id);
  }

  of(session: Session): LiveRun[] {
    return this.all.filter(({ call }) => call.session === session);
  }

  /** Adds a tool that is about to begin. */
  start(run: LiveRun): void {
    for (const other of this.#runs.values()) {
      noteOverlap(run, other);
      noteOverlap(other, run);
    }
    this.add(run);
  }

  add(run: LiveRun): void {
    this.#runs.set(run.call.id, run);
  }

  delete(id: string): void {
    this.#runs.delete(id);
  }

  /** What the Neovims need to know of the tools that are running. */
  get listing(): Running {
    const running = this.#runs.values().map(({ call, project, target, detached }) => {
      return { id: call.id, project, target, isBackground: detached !== undefined };
    });
    return [...running];
  }

  /** The user has accepted this session's proposal for a file, so its write needs no second review. */
  noteAccepted(session: Session, target: string, accepted: Accepted): void {
    for (const run of this.#runs.values())
      if (run.call.session === session && run.target === target && !run.isAfterEdit) run.accepted = accepted;
  }

  /** Whether a command is running that may move this folder's files. */
  isInCommand(root: string): boolean {
    return this.#runs
      .values()
      .some(({ target, detached, project }) => !target && (!detached || isInside(project, root)));
  }

  /** Tells the running tools of a write that is not theirs. */
  noteWrite({ from, path, before, after }: Pick<NewChange, "from" | "path" | "before" | "after">, by?: ToolRun): void {
    const time = Date.now();
    const add = (at: string, states: { before: FileState; after: FileState }): void => {
      const write = { ...states, time };
      for (const run of this.#runs.values()) {
        const { writes, target, note } = run;
        if (run !== by && (target ?? at) === at) writes.set(at, [...(writes.get(at) ?? []), write]);
        // `history --forget` would not look for one project's text beside another's snapshot.
        if (run !== by && isInside(run.project, at)) note?.addWrite(at, write);
      }
    };
    const isMove = (from ?? path) !== path;
    if (isMove) add(from ?? path, { before, after: ABSENT });
    add(path, { before: isMove ? ABSENT : before, after });
  }

  /** As `noteWrite`, for a save in Neovim. */
  noteSave(save: NewChange): void {
    this.noteWrite(save);
    if (save.before.kind !== "absent") return;
    for (const run of this.#runs.values()) {
      if (run.target || !isInside(run.project, save.path) || save.path.split(sep).includes(".git")) continue;
      run.usersNewFiles ??= new Set();
      run.usersNewFiles.add(save.path);
    }
  }

  /** A file that the user made while the command ran, and that is gone again, does not differ from the snapshot. */
  addShortLived({ usersNewFiles = new Set() }: LiveRun, { files }: Difference): void {
    for (const path of usersNewFiles) if (!files.has(path) && !lstatIfThere(path)) files.set(path, () => ABSENT);
  }

  /** Another session's edit that is just landing reports itself in a moment. This session's may have been refused. */
  leaveOutLanding(run: LiveRun, difference: Difference): void {
    for (const { target, call, startedAt, isAfterEdit } of run.target ? [] : this.#runs.values())
      if (target && !isAfterEdit && call.session !== run.call.session && Date.now() - startedAt < LANDING_MS)
        for (const known of [difference, run.targets]) known?.files.delete(target);
  }
}

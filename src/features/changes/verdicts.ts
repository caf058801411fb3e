import { dirname } from "node:path";
import type { Workspace } from "../../core/workspace/workspace";
import { quoteHunks } from "../../lib/diff/quote";
import { messageOf } from "../../lib/system/errors";
import { bytesOf, type FileState, headOf, lstatIfThere, removeEmptyFolders } from "../../lib/system/file-state";
import { isInside, realPath } from "../../lib/system/files";
import * as lua from "../../transport/nvim/contract/changes";
import type { Editor } from "../../transport/nvim/editor";
import { type Change, type Hunk, keep, present, revert } from "./history";
import { isInPlace, readInPlace, writeInPlace } from "./in-place";
import type { Entry, Ledger } from "./ledger";
import { Notes, plural } from "./notes";
import type { Placed } from "./placement";
import type { Write } from "./subtract";
import { type ChangesView, type Current, isByCommand, readable } from "./view";
import { visible } from "./weave";

const fingerprint = (state: FileState): string => `${headOf(state)} ${Bun.SHA256.hash(bytesOf(state), "hex")}`;
const authorsOf = ({ history }: Current, hunks: Hunk[]): Set<string> =>
  new Set(hunks.flatMap(({ changes }) => [...changes].map((index) => history.changes[index]?.session ?? "")));

/** Claude works on while a verdict waits for git or the user. What it begins after `askedAt` is no part of the verdict. */
type Scope = lua.Scope & { askedAt?: number };

interface Effects {
  /** The user has changed this file through us. */
  wrote(path: string, write: Write): void;
  /** For the model of the session that made the change. */
  tell(session: string, text: string): void;
}

/** What the user decides about Claude's changes: keep, revert, and undo a revert. */
export class Verdicts {
  constructor(
    private readonly editor: Editor,
    private readonly workspace: Workspace,
    private readonly ledger: Ledger,
    private readonly view: ChangesView,
    private readonly effects: Effects,
  ) {}

  /** Each file's hunks in the scope. A file is read just before it is handed over, with no wait between. */
  async each(
    scope: Scope,
    visit: (current: Current, placed: Placed[]) => void,
    paths = this.view.paths(),
  ): Promise<void> {
    const turn = scope.kind === "turn" ? this.ledger.lastTurn : undefined;
    // A time in the future comes from a clock that has since been set back.
    const isLate = ({ startedAt }: Change): boolean =>
      startedAt >= (scope.askedAt ?? Infinity) && startedAt <= Date.now();
    const pick = (change: Change): boolean => (scope.kind !== "turn" || change.turn === turn) && !isLate(change);
    for (const path of "path" in scope ? [realPath(scope.path)] : paths) {
      const found = await this.view.placed(path, pick, scope.kind === "rows" ? scope.buffer : undefined);
      const placed = found && (scope.kind === "rows" ? inRows(found.placed, scope.first, scope.last) : found.placed);
      if (found && placed?.length) visit(found.current, placed);
    }
  }

  async keep(scope: Scope): Promise<void> {
    const kept: string[] = [];
    await this.each(scope, ({ path, history }, placed) => {
      this.ledger.update(path, () => ({
        history: keep(
          history,
          placed.map(({ hunk }) => hunk),
        ),
      }));
      kept.push(path);
    });
    this.view.publish(kept);
    if (!kept.length) this.#sayNothingThere(scope);
    else if (scope.kind !== "rows")
      this.editor.notify("info", `Kept Claude's changes to ${plural(kept.length, "file")}.`);
  }

  async revert(scope: Scope, reason: string | undefined, force: boolean): Promise<void> {
    const answer = force || "path" in scope ? "all" : await this.#askAboutCommands(scope);
    if (answer === "nothing") return;
    const [batch, conflicts, reverted] = [Date.now(), [] as lua.Listed[], [] as string[]];
    const notes = new Notes(this.effects.tell);
    const why = reason ? ` Their reason: ${reason}` : "";
    let found = false;
    const revertIn = (current: Current, all: Placed[]): void => {
      found = true;
      const placed = all.filter(({ hunk }) => answer === "all" || !isByCommand(hunk, current.history));
      const {
        clean = [],
        conflicted = [],
        lost,
      } = Object.groupBy(placed, ({ hunk, edited }) => {
        return hunk.whole === "no undo" ? "lost" : hunk.conflicted || edited ? "conflicted" : "clean";
      });
      const name = this.workspace.short(current.path);
      if (lost) this.editor.notify("warn", `No undo for ${name}: too large. :ClaudeCodeKeep clears it.`);
      try {
        const hunks = clean.map(({ hunk }) => hunk);
        const shifts = hunks.length ? this.#revertFile(batch, current, hunks) : [];
        for (const session of authorsOf(current, hunks))
          notes.add(session, current.path, () => this.#describe(current, hunks, why));
        if (clean.length) reverted.push(current.path);
        const moved = conflicted.map((one) => ({
          ...one,
          start: shifts.reduce((row, [at, by]) => row + (at < one.hunk.start ? by : 0), one.start),
        }));
        for (const entry of this.view.entries(current, moved)) conflicts.push(entry);
      } catch (error) {
        this.editor.notify("error", `Could not revert ${name}, which is unchanged: ${messageOf(error)}`);
      }
    };
    // Created files go before deleted ones come back: a folder may have taken a file's name, or a link a folder's.
    const { there = [], gone = [] } = Object.groupBy(this.view.paths(), (path) =>
      isInPlace(path) && lstatIfThere(path)?.isDirectory() === false ? "there" : "gone",
    );
    await this.each(scope, revertIn, [...there, ...gone]);
    notes.finish((files) => `The user also reverted your changes to ${files}. Do not make them again.${why}`);
    this.view.publish(reverted);
    if (!found) this.#sayNothingThere(scope);
    if (conflicts.length) this.editor.tell(lua.conflicts, { entries: conflicts });
    else if (reverted.length)
      this.editor.notify(
        "info",
        `Reverted in ${plural(reverted.length, "file")}. :ClaudeCodeRevert undo takes it back.`,
      );
  }

  undo(): void {
    const isRemoval = ({ history }: Entry): number => Number(present(history).kind === "absent");
    const files = this.ledger.lastUndo().sort((a, b) => isRemoval(b.entry) - isRemoval(a.entry));
    const notes = new Notes(this.effects.tell);
    const restored = files.filter(({ batch, entry, result }) => {
      const { path, history } = entry;
      try {
        const before = readInPlace(path);
        if (fingerprint(before) !== result) throw new Error("it has changed since. `u` in its buffer still can");
        writeInPlace(path, present(history));
        this.ledger.update(path, () => entry);
        this.ledger.dropUndo(batch, path);
        this.effects.wrote(path, { before, after: present(history) });
        const session = history.changes.at(-1)?.session;
        if (session)
          notes.add(session, path, () => `The user took back their revert in ${path}: your change stands again.`);
        return true;
      } catch (error) {
        this.editor.notify(
          "warn",
          `The revert of ${this.workspace.short(path)} cannot be undone: ${messageOf(error)}.`,
        );
        return false;
      }
    });
    notes.finish((more) => `The user also took back their revert in ${more}.`);
    this.view.publish(restored.map(({ entry }) => entry.path));
    if (!files.length || restored.length)
      this.editor.notify(
        "info",
        files.length ? `Undid the revert in ${plural(restored.length, "file")}.` : "There is no revert to undo.",
      );
  }

  /** Gives, for each reverted hunk, its line and how far it moves those below. */
  #revertFile(batch: number, current: Current, hunks: Hunk[]): [number, number][] {
    const { path, state } = current;
    const history = revert(current.history, hunks);
    const after = present(history);
    this.ledger.saveUndo(batch, current, fingerprint(after));
    const born = lstatIfThere(path)?.birthtimeMs ?? 0;
    try {
      writeInPlace(path, after);
    } catch (error) {
      this.ledger.dropUndo(batch, path);
      throw error;
    }
    if (after.kind === "absent") this.#removeFoldersOf(current, born);
    this.ledger.update(path, () => ({ history }));
    this.effects.wrote(path, { before: state, after });
    return hunks.map(({ start, count, old }) => [start, old.length - count]);
  }

  /** The folders that were made for a created file go with it. A file that is older than its turn came with a moved one. */
  #removeFoldersOf({ path, history }: Current, born: number): void {
    const since = history.changes[0]?.turn ?? Infinity;
    const roots = this.workspace.folders.map(realPath);
    removeEmptyFolders(
      dirname(path),
      (folder, { birthtimeMs }) =>
        (born < since || birthtimeMs >= since) && !roots.some((root) => isInside(folder, root)),
    );
  }

  #describe(current: Current, hunks: Hunk[], why: string): string {
    const lines = visible(current.history.body);
    const mayQuote = !this.workspace.isExcluded(current.path);
    const quoted = hunks.map(({ start, count, old, whole }) => ({
      title: whole ? `The whole file (${whole}):` : `Line ${start + 1}:`,
      removed: mayQuote && !whole ? readable(lines.slice(start, start + count), current) : [],
      added: mayQuote && !whole ? readable(old, current) : [],
    }));
    return `The user reverted your change to ${current.path}. Do not make it again unless they ask.${why}\n(- yours, + restored)\n${quoteHunks(quoted)}`;
  }

  async #askAboutCommands(scope: Scope): Promise<"all" | "others" | "nothing"> {
    const paths: string[] = [];
    await this.each(scope, ({ path, history }, placed) => {
      if (placed.some(({ hunk }) => isByCommand(hunk, history))) paths.push(this.workspace.short(path));
    });
    return paths.length ? this.editor.call(lua.confirm, { paths }, Infinity) : "others";
  }

  #sayNothingThere({ kind }: lua.Scope): void {
    const where = {
      rows: "here",
      file: "in this file",
      turn: "in the last turn",
      all: "at all",
    }[kind];
    this.editor.notify("warn", `There is no unreviewed change of Claude's ${where}.`);
  }
}

/** As lua/claudecode/core/hunks/locate.lua finds them: removed lines count on the row after them, or failing any hunk, the row before. */
function inRows(placed: Placed[], first: number, last: number): Placed[] {
  const found = placed.filter(
    ({ hunk, start, count }) => hunk.whole || (start < last && start + Math.max(count, 1) >= first),
  );
  const below = placed.filter(({ hunk, start, count }) => !hunk.whole && count === 0 && start === last);
  return found.length && first === last ? found : [...found, ...below];
}

/** The unreviewed changes to one file, and what keeping or reverting them gives. All of it is pure. */
import { bytesOf, type FileState, headOf, isWhole, linesOf, sameState, stateOf } from "../../lib/system/file-state";
import * as weave from "./weave";

/** One tool call's change to the file. */
export interface Change {
  session: string;
  /** When the turn's prompt was sent, which also names the turn. */
  turn: number;
  /** When the tool began. */
  startedAt: number;
  /** Found after a shell command, so another program may have made it. */
  byCommand: boolean;
}

export interface History {
  /** Marks in the weaves are indexes into this. */
  changes: Change[];
  /** Whether it exists, and its mode: see `headOf`. */
  head: weave.Cell[];
  body: weave.Cell[];
  /** The change that could not be recorded, since the file was too large. It leaves nothing to revert. */
  lost?: number | undefined;
}

export interface Hunk extends weave.Run {
  /** Set where the hunk is about the file as a whole. */
  whole?: "created" | "deleted" | "replaced" | "mode" | "no undo" | undefined;
}

export const EMPTY: History = { changes: [], head: [], body: [] };

export const present = ({ head, body }: History): FileState => stateOf(weave.visible(head)[0], weave.visible(body));

function edited(history: History, state: FileState, change?: number): History {
  if (sameState(present(history), state)) return history;
  const lines = linesOf(bytesOf(state));
  const body = change === undefined ? weave.withSavedEnd(history.body, lines) : history.body;
  return {
    ...history,
    head: weave.edit(history.head, headOf(state), change),
    body: weave.edit(body, lines, change),
  };
}

/** The history with the file as it is now. What differs from its last known state is the user's doing. */
export function rebase(history: History, state: FileState): History {
  if (history.lost !== undefined) return history;
  // Once the user has removed the file, or made it anew, nothing in it is Claude's.
  const isAnother = (state.kind === "absent") !== !weave.visible(history.head).length;
  return state.kind === "unsaved" ? EMPTY : edited(isAnother ? EMPTY : history, state);
}

export function record(history: History, before: FileState, after: FileState, change: Change): History {
  if (before.kind === "unsaved" || after.kind === "unsaved" || history.lost !== undefined)
    return { ...EMPTY, changes: [change], lost: 0 };
  const base = rebase(history, before);
  const changes = hunksOf(base).length ? [...base.changes, change] : [change];
  return edited({ ...base, changes }, after, changes.length - 1);
}

export function hunksOf(history: History, pick: (change: Change) => boolean = () => true): Hunk[] {
  const chosen = (index: number): boolean => Boolean(history.changes[index] && pick(history.changes[index]));
  const nowhere = { from: 0, to: 0, start: 0, count: 0, old: [] };
  if (history.lost !== undefined) {
    return chosen(history.lost)
      ? [{ ...nowhere, changes: new Set([history.lost]), conflicted: true, whole: "no undo" }]
      : [];
  }
  const [[head], body] = [weave.runs(history.head, chosen), weave.runs(history.body, chosen)];
  const exists = weave.visible(history.head).length > 0;
  const isNew = head && !head.old.length && !head.conflicted;
  if (!body.length)
    return head && !head.conflicted && (exists || !isNew)
      ? [{ ...head, ...nowhere, whole: !exists ? "deleted" : isNew ? "created" : "mode" }]
      : [];
  const lines = weave.visible(history.body);
  const isOnePiece = (texts: string[]): boolean => texts.length === 1 && isWhole(Buffer.from(texts[0] ?? "", "latin1"));
  return body.map((run) => {
    // One line of a UTF-16 file, taken alone, looks binary too.
    const isReplaced = isOnePiece(lines) || (run.count === lines.length && isOnePiece(run.old));
    const whole = !exists
      ? "deleted"
      : isNew && run.count === lines.length
        ? "created"
        : isReplaced
          ? "replaced"
          : undefined;
    // An earlier turn's hunks cannot come back into a file that a later change has deleted.
    return { ...run, whole, conflicted: run.conflicted || (!exists && !head) };
  });
}

/** The head goes along with the last of its change's hunks. */
function settle(history: History, hunks: Hunk[], how: typeof weave.keep): History {
  if (history.lost !== undefined) return hunks.length ? EMPTY : history;
  const body = how(
    history.body,
    hunks.filter(({ from, to }) => to > from),
  );
  const [settled, left] = [hunks, weave.runs(body)].map((list) => new Set(list.flatMap(({ changes }) => [...changes])));
  const isDone = (change: number): boolean => !left?.has(change) && (Boolean(settled?.has(change)) || !left?.size);
  const done = hunks.length ? weave.runs(history.head, isDone) : [];
  const head = done.some(({ conflicted }) => conflicted) ? weave.keep(history.head, done) : how(history.head, done);
  // A created file stays for the sake of the user's lines in it.
  const orphaned = !weave.visible(head).length && weave.visible(body).length > 0;
  return { ...history, body, head: orphaned ? weave.keep(history.head, done) : head };
}

export const keep = (history: History, hunks: Hunk[]): History => settle(history, hunks, weave.keep);

/** None of `hunks` may be conflicted. */
export function revert(history: History, hunks: Hunk[]): History {
  const reverted = settle(history, hunks, weave.revert);
  return { ...reverted, body: weave.withLineEnds(reverted.body) };
}

/**
 * A file's lines, woven together with the lines that Claude removed, each marked with the change that did it.
 * Reverting a change is then a matter of marks, wherever later edits have moved its lines. All of it is pure.
 */
import { diff, type Hunk, sameLines } from "../../lib/diff/hunks";

export interface Cell {
  text: string;
  /** The change that added it; absent for the user's own lines. */
  added?: number | undefined;
  /** The change that removed it. */
  removed?: number | undefined;
  /** `gone`: Claude's line, which the user has since changed or deleted. `instead`: what they put there. */
  user?: "gone" | "instead" | undefined;
}

/** Picks changes by their numbers. */
export type Chosen = (change: number) => boolean;
export const EVERY: Chosen = () => true;

/** A run of marked cells: one hunk. */
export interface Run {
  /** In cells. */
  from: number;
  to: number;
  /** In the file's present lines, 0-based. */
  start: number;
  count: number;
  /** What would stand there with the chosen changes reverted. */
  old: string[];
  changes: Set<number>;
  /** Its lines have been changed since, by the user or by a change that is not chosen. */
  conflicted: boolean;
}

const isVisible = (cell: Cell): boolean => cell.removed === undefined && cell.user !== "gone";
const isMarked = (cell: Cell): boolean =>
  cell.added !== undefined || cell.removed !== undefined || cell.user !== undefined;
const by = (change: number | undefined, chosen: Chosen): boolean => change !== undefined && chosen(change);

/** In UTF-16 too. */
const LINE_END = /(\r\0)?\n\0$|(\0\r)?\0\n$|\r?\n$/;
const hasEnd = (text: string): boolean => LINE_END.test(text.slice(-4));

export const visible = (cells: readonly Cell[]): string[] => cells.filter(isVisible).map(({ text }) => text);

/** Saving ends a last line that had no end ('fixendofline'). That does not make Claude's line the user's. */
export function withSavedEnd(cells: Cell[], lines: string[]): Cell[] {
  const index = cells.findLastIndex(isVisible);
  const last = cells[index];
  if (last?.added === undefined || hasEnd(last.text) || lines.at(-1) === last.text) return cells;
  const text = lines.findLast((line) => line.replace(LINE_END, "") === last.text);
  return text === undefined ? cells : cells.with(index, { ...last, text });
}

/** The weave after the file has become `lines`: through one of Claude's changes, or without one, through the user. */
export function edit(cells: readonly Cell[], lines: string[], change?: number): Cell[] {
  const positions = cells.flatMap((cell, index) => (isVisible(cell) ? [index] : []));
  const parts: Cell[][] = [];
  let at = 0;
  for (const { oldStart, oldCount, newStart, newCount } of differences(cells, positions, lines)) {
    // An insertion goes straight after the line before it, so that it does not split a hunk that follows.
    const to = (positions[oldStart + oldCount - 1] ?? -1) + 1;
    const from = oldCount ? (positions[oldStart] ?? to) : to;
    const replaced = cells.slice(from, to).flatMap((cell): Cell[] => {
      if (!isVisible(cell)) return [cell];
      if (change !== undefined) return [{ ...cell, removed: change }];
      return cell.added === undefined ? [] : [{ ...cell, user: "gone" }];
    });
    const user = change === undefined && replaced.some((cell) => cell.user === "gone") ? "instead" : undefined;
    parts.push(
      cells.slice(at, from),
      replaced,
      lines.slice(newStart, newStart + newCount).map((text) => ({ text, added: change, user })),
    );
    at = to;
  }
  return tidy([...parts, cells.slice(at)].flat());
}

/**
 * Among repeated lines (a blank, a brace) an insertion or a deletion fits in several places. One that would cut
 * into a hunk is moved to the nearest place where it does not. `positions` are those of the visible cells.
 */
function differences(cells: readonly Cell[], positions: number[], lines: string[]): Hunk[] {
  const old = visible(cells);
  const marked = (index: number): boolean => Boolean(cells[index] && isMarked(cells[index]));
  const cuts = (line: number): boolean => {
    const before = positions[line - 1];
    if (before === undefined || !marked(before) || !marked(before + 1)) return false;
    // What two changes added may merely stand side by side.
    const next = cells[before + 1];
    return next?.added === undefined || next.added === cells[before]?.added;
  };
  const edits = diff(old, lines);
  for (const [index, edit] of edits.entries()) {
    const { oldStart, oldCount, newStart, newCount } = edit;
    const fits = (shift: number): boolean => !cuts(oldStart + shift) && !cuts(oldStart + oldCount + shift);
    if ((oldCount && newCount) || fits(0)) continue;
    // Moved off Claude's lines altogether, a deletion of those would cost the user a line of their own.
    if (oldCount && positions.slice(oldStart, oldStart + oldCount).every(marked)) continue;
    const [texts, start, count] = oldCount ? [old, oldStart, oldCount] : [lines, newStart, newCount];
    const [previous, next] = [edits[index - 1], edits[index + 1]];
    const above = oldStart - (previous ? previous.oldStart + previous.oldCount + 1 : 0);
    const below = (next ? next.oldStart - 1 : old.length) - oldStart - oldCount;
    const shifts: number[] = [];
    for (let up = 1; up <= above && texts[start - up] === texts[start + count - up]; up++) shifts.push(-up);
    for (let down = 0; down < below && texts[start + down] === texts[start + count + down]; down++)
      shifts.push(down + 1);
    const shift = shifts.sort((a, b) => Math.abs(a) - Math.abs(b)).find(fits) ?? 0;
    edits[index] = { ...edit, oldStart: oldStart + shift, newStart: newStart + shift };
  }
  return edits;
}

function* stretches(cells: readonly Cell[]): Generator<{ from: number; to: number; start: number }> {
  let start = 0;
  for (let from = 0; from < cells.length; ) {
    let to = from;
    for (let cell = cells[to]; cell && isMarked(cell); cell = cells[to]) to++;
    if (to > from) yield { from, to, start };
    start += to > from ? cells.slice(from, to).filter(isVisible).length : 1;
    from = Math.max(to, from + 1);
  }
}

/** The hunks that the chosen changes have a part in, each cut down to that part. */
export function runs(cells: readonly Cell[], chosen: Chosen = EVERY): Run[] {
  const isChosen = (cell: Cell): boolean => by(cell.added, chosen) || by(cell.removed, chosen);
  return [...stretches(cells)].flatMap(({ from, to, start }) => {
    const whole = cells.slice(from, to);
    const first = whole.findIndex(isChosen);
    if (first < 0) return [];
    const own = whole.slice(first, whole.findLastIndex((cell) => isChosen(cell) || cell.user === "instead") + 1);
    const isOld = (cell: Cell): boolean =>
      !by(cell.added, chosen) && (by(cell.removed, chosen) || (isVisible(cell) && !cell.user));
    const isBuiltOn = (cell: Cell): boolean => by(cell.added, chosen) && !isVisible(cell) && !by(cell.removed, chosen);
    return {
      from: from + first,
      to: from + first + own.length,
      start: start + whole.slice(0, first).filter(isVisible).length,
      count: own.filter(isVisible).length,
      old: own.filter(isOld).map(({ text }) => text),
      changes: new Set(
        own.flatMap(({ added, removed }) => [added, removed]).filter((change): change is number => by(change, chosen)),
      ),
      conflicted: own.some(isBuiltOn),
    };
  });
}

function rewrite(cells: readonly Cell[], picked: readonly Run[], each: (cell: Cell, chosen: Chosen) => Cell[]): Cell[] {
  const parts: Cell[][] = [];
  let at = 0;
  for (const { from, to, changes } of picked) {
    parts.push(
      cells.slice(at, from),
      cells.slice(from, to).flatMap((cell) => each(cell, (change) => changes.has(change))),
    );
    at = to;
  }
  return tidy([...parts, cells.slice(at)].flat());
}

/** The file stays as it is, and these hunks become the user's own edits, also of an earlier hunk that they built on. */
export function keep(cells: readonly Cell[], picked: readonly Run[]): Cell[] {
  return rewrite(cells, picked, (cell, chosen) => {
    const { text, added, removed, user } = cell;
    if (by(removed, chosen)) return added === undefined || chosen(added) ? [] : [{ text, added, user: "gone" }];
    if (!by(added, chosen)) return [cell];
    return user === "gone" ? [] : [{ text, removed, user: removed === undefined ? "instead" : undefined }];
  });
}

/** None of `picked` may be conflicted. */
export function revert(cells: readonly Cell[], picked: readonly Run[]): Cell[] {
  return rewrite(cells, picked, (cell, chosen) => {
    if (by(cell.added, chosen)) return [];
    return [by(cell.removed, chosen) ? { ...cell, removed: undefined } : cell];
  });
}

/** Unmarks a hunk that no longer changes anything, or of which nothing is Claude's any more. */
function tidy(cells: Cell[]): Cell[] {
  const parts: Cell[][] = [];
  let at = 0;
  for (const { from, to } of stretches(cells)) {
    const own = cells.slice(from, to);
    const original = own
      .filter((cell) => cell.added === undefined && cell.removed !== undefined)
      .map(({ text }) => text);
    const hasClaudes = original.length > 0 || own.some((cell) => cell.added !== undefined && isVisible(cell));
    const hasGone = own.some((cell) => cell.user === "gone");
    const settled = !hasClaudes || sameLines(original, visible(own));
    parts.push(
      cells.slice(at, from),
      settled
        ? visible(own).map((text) => ({ text }))
        : hasGone
          ? own
          : own.map((cell) => ({ ...cell, user: undefined })),
    );
    at = to;
  }
  return parts.length ? [...parts, cells.slice(at)].flat() : cells;
}

/** A restored last line that had no end must not run into what the user has added below it. */
export function withLineEnds(cells: Cell[]): Cell[] {
  const last = cells.findLastIndex(isVisible);
  const end =
    cells
      .values()
      .map(({ text }) => LINE_END.exec(text.slice(-4))?.[0])
      .find(Boolean) ?? "\n";
  return cells.map((cell, index) =>
    index < last && isVisible(cell) && !hasEnd(cell.text) ? { ...cell, text: cell.text + end } : cell,
  );
}

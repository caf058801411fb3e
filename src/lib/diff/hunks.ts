/** One run of changed items. Starts are 0-based; a count of 0 marks the place before that item. */
export interface Hunk {
  oldStart: number;
  oldCount: number;
  newStart: number;
  newCount: number;
}

interface Part {
  count: number;
  added: boolean;
  removed: boolean;
}

/** bun-types does not declare `Bun.diff` yet. */
interface NativeDiff {
  arrays(before: readonly string[], after: readonly string[]): Part[];
  lines(before: string, after: string): Part[];
}
const native = (Bun as unknown as { diff: NativeDiff }).diff;

/** The hunks that turn `before` into `after`, in order, with no context. */
export function diff(before: readonly string[], after: readonly string[]): Hunk[] {
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  while (head < shorter && before[head] === after[head]) head++;
  let tail = 0;
  while (tail < shorter - head && before[before.length - 1 - tail] === after[after.length - 1 - tail]) tail++;

  const [old, next] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];
  if (!old.length && !next.length) return [];
  if (!old.length || !next.length || old.length + next.length === 2)
    return [{ oldStart: head, oldCount: old.length, newStart: head, newCount: next.length }];
  const [oldText, nextText] = asTexts(old, next) ?? [];
  return gather(oldText && nextText ? native.lines(oldText, nextText) : native.arrays(old, next), head);
}

/** Texts with one line for each item, if the items allow that. Bun compares texts many times faster than arrays. */
function asTexts(...sides: string[][]): string[] | undefined {
  const all = (test: (item: string) => boolean): boolean => sides.every((items) => items.every(test));
  if (all((item) => item !== "" && item.indexOf("\n") === item.length - 1)) return sides.map((items) => items.join(""));
  return all((item) => !item.includes("\n")) ? sides.map((items) => `${items.join("\n")}\n`) : undefined;
}

/**
 * Among repeated lines, an insertion or a deletion fits in several places. Gives how many lines this one could move
 * up and down without touching its neighbours.
 */
export function slideRange(
  hunks: readonly Hunk[],
  index: number,
  before: readonly string[],
  after: readonly string[],
): { up: number; down: number } {
  const [previous, hunk, next] = [hunks[index - 1], hunks[index], hunks[index + 1]];
  let [up, down] = [0, 0];
  if (!hunk || (hunk.oldCount && hunk.newCount)) return { up, down };
  const { oldStart, oldCount, newStart, newCount } = hunk;
  const [texts, start, count] = oldCount ? [before, oldStart, oldCount] : [after, newStart, newCount];
  const above = oldStart - (previous ? previous.oldStart + previous.oldCount + 1 : 0);
  const below = (next ? next.oldStart - 1 : before.length) - oldStart - oldCount;
  while (up < above && texts[start - up - 1] === texts[start + count - up - 1]) up++;
  while (down < below && texts[start + down] === texts[start + count + down]) down++;
  return { up, down };
}

/** As `diff`, by the lines of two texts in which each line ends in a newline. For a large text it is several times faster. */
export function diffTexts(before: string, after: string): Hunk[] {
  return gather(native.lines(before, after), 0);
}

function gather(parts: Part[], start: number): Hunk[] {
  const hunks: Hunk[] = [];
  let open: Hunk | undefined;
  let [oldAt, newAt] = [start, start];
  for (const part of parts) {
    if (part.added || part.removed) {
      if (!open) {
        open = { oldStart: oldAt, oldCount: 0, newStart: newAt, newCount: 0 };
        hunks.push(open);
      }
      open[part.added ? "newCount" : "oldCount"] += part.count;
    } else {
      open = undefined;
    }
    if (!part.added) oldAt += part.count;
    if (!part.removed) newAt += part.count;
  }
  return hunks;
}

/** `before`, with these of its hunks against `after` applied. */
export function applyHunks<T>(before: readonly T[], after: readonly T[], hunks: readonly Hunk[]): T[] {
  const parts: T[][] = [];
  let at = 0;
  for (const { oldStart, oldCount, newStart, newCount } of hunks) {
    parts.push(before.slice(at, oldStart), after.slice(newStart, newStart + newCount));
    at = oldStart + oldCount;
  }
  parts.push(before.slice(at));
  return parts.flat();
}

export const sameLines = (a: readonly string[], b: readonly string[]): boolean =>
  a.length === b.length && a.every((line, index) => line === b[index]);

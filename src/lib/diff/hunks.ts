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

  return gather(native.arrays(before.slice(head, before.length - tail), after.slice(head, after.length - tail)), head);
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

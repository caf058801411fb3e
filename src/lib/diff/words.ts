import { diff } from "./hunks";

/** `[line, first byte, end byte]`, 0-based, in UTF-8. */
export type Word = [number, number, number];

const TOKEN = /\n|\p{Ideographic}|(?:(?!\p{Ideographic})[\p{L}\p{N}\p{M}_])+|[^\S\n]+|./gsu;
/** Where less than this share of the text is common, marking words is only noise. */
const MIN_COMMON_SHARE = 0.25;

/** The words that differ between the two sides of a hunk. */
export function changedWords(before: string[], after: string[]): { before: Word[]; after: Word[] } {
  const [old, next] = [tokens(before), tokens(after)];
  const hunks = diff(old, next);
  const removed = marked(
    old,
    hunks.map((hunk) => [hunk.oldStart, hunk.oldCount]),
  );
  const added = marked(
    next,
    hunks.map((hunk) => [hunk.newStart, hunk.newCount]),
  );
  const size = (list: string[]): number => list.reduce((sum, token) => sum + token.trim().length, 0);
  const common = size(old.filter((_, index) => !removed[index]));
  if (common < Math.min(size(old), size(next)) * MIN_COMMON_SHARE) return { before: [], after: [] };
  return { before: locate(old, removed), after: locate(next, added) };
}

const tokens = (lines: string[]): string[] => lines.join("\n").match(TOKEN) ?? [];

function marked(list: string[], runs: [number, number][]): Uint8Array {
  const marks = new Uint8Array(list.length);
  for (const [start, count] of runs) marks.fill(1, start, start + count);
  return marks;
}

function locate(list: string[], marks: Uint8Array): Word[] {
  const words: Word[] = [];
  let [line, column] = [0, 0];
  list.forEach((token, index) => {
    if (token === "\n") {
      [line, column] = [line + 1, 0];
      return;
    }
    const end = column + Buffer.byteLength(token);
    const last = words.at(-1);
    if (marks[index] && last?.[0] === line && last[2] === column) last[2] = end;
    else if (marks[index]) words.push([line, column, end]);
    column = end;
  });
  return words;
}

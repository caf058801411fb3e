import type { LineIndex } from "../../lib/diff/document";
import type { Hunk } from "../../lib/diff/hunks";
import { changedWords } from "../../lib/diff/words";
import type { HunkView } from "../../transport/nvim/contract/proposals";

/** Characters compared word by word, in one hunk and in all. Hunks past these are marked by line alone. */
const WORDS_PER_HUNK = 50_000;
const WORDS_IN_ALL = 300_000;

const MAX_DIFF_MODE_LINE = 100_000;
const MAX_DIFF_MODE_CHANGED_LINES = 20_000;
const MAX_DIFF_MODE_HUNKS_TIMES_LINES = 2e8;

const size = (lines: string[]): number => lines.reduce((sum, line) => sum + line.length, 0);

/** Only the first `withWords` hunks have their words compared. */
export function hunkViews(old: LineIndex, lines: LineIndex, hunks: Hunk[], withWords = hunks.length): HunkView[] {
  let budget = WORDS_IN_ALL;
  return hunks.map(({ oldStart, oldCount, newStart, newCount }, index) => {
    const view = { old_start: oldStart, old_count: oldCount, start: newStart, count: newCount };
    if (!oldCount || !newCount || budget <= 0 || index >= withWords || oldCount + newCount > WORDS_PER_HUNK)
      return view;
    const [before, after] = [old.slice(oldStart, oldStart + oldCount), lines.slice(newStart, newStart + newCount)];
    const cost = size(before) + size(after);
    if (cost > WORDS_PER_HUNK) return view;
    budget -= cost;
    const words = changedWords(before, after);
    return { ...view, old_words: words.before, words: words.after };
  });
}

/** Why Neovim's diff mode would freeze on this, if it would. */
export function tooHeavyForDiffMode(old: LineIndex, lines: LineIndex, hunks: Hunk[]): string | undefined {
  if (Math.max(old.longest, lines.longest) > MAX_DIFF_MODE_LINE) return "a line is very long";
  const rewritten = hunks.reduce((sum, hunk) => sum + Math.min(hunk.oldCount, hunk.newCount), 0);
  if (rewritten > MAX_DIFF_MODE_CHANGED_LINES) return `${rewritten} lines are rewritten`;
  if (hunks.length * lines.length > MAX_DIFF_MODE_HUNKS_TIMES_LINES)
    return `it has ${hunks.length} hunks in ${lines.length} lines`;
  return undefined;
}

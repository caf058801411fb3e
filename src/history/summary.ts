/** A summary has none of a file's text but a line of each hunk, so thousands of them can be sent and kept. */
import { invisibleChange } from "../lib/diff/invisible";
import type { FileState } from "../lib/system/file-state";
import type { HunkSummary, Summary } from "../protocol/summary";
import { storedAs } from "./blobs";
import type { FileRecord, Look } from "./files";
import type { FileWeave } from "./fold";
import { doubtOf, type Hunk, hunksOf, turnsOf, writtenAt } from "./hunks";
import { visibleLines } from "./weave/weave";

const MAX_SAMPLE_BYTES = 400;

/** A UTF-16 file's later lines have no byte-order mark, so they borrow that of its first. */
export function withMarkOf(firstLine: string | undefined, text: string): string {
  const mark = /^(\xff\xfe|\xfe\xff)/.exec(firstLine ?? "")?.[0] ?? "";
  return text.startsWith(mark) ? text : mark + text;
}

function sampleOf({ body }: FileWeave, { whole, start, count, old }: Hunk): string {
  if (whole) return whole === "moved" ? (old[0] ?? "") : "";
  const invisible = count === old.length && invisibleChange(old, visibleLines(body).slice(start, start + count));
  if (invisible) return invisible;
  const line = (count ? visibleLines(body)[start] : old[0]) ?? "";
  // A copy, since a slice would keep the whole file's text in memory.
  return Buffer.from(withMarkOf(body.segments[0]?.lines[0], line.slice(0, MAX_SAMPLE_BYTES)), "latin1").toString(
    "latin1",
  );
}

export const summariseHunk = (weave: FileWeave, hunk: Hunk): HunkSummary => ({
  start: hunk.start,
  count: hunk.count,
  removed: hunk.old.length,
  whole: hunk.whole,
  turns: turnsOf([hunk]),
  written: writtenAt(hunk),
  doubt: doubtOf(hunk),
  conflicted: hunk.conflicted,
  sample: sampleOf(weave, hunk),
});

/**
 * A summary holds for as long as this stays the same: the file's row, and its stamp on disk, where it is there. An
 * excluded file's is never used again, since its text may be withheld at any time.
 */
export const basisOf = (file: FileRecord, stamp: string | undefined): string | undefined =>
  file.excluded ? undefined : `${file.operation} ${file.blob} ${file.seal} ${stamp}`;

/** As `basisOf`, for a file that was written so lately that only its bytes can show another write. */
export function basisByContent(file: FileRecord, state: FileState): string | undefined {
  const { head, blob } = storedAs(file.path, state);
  return basisOf(file, `holds ${head} ${blob}`);
}

/** `hunks` are all those of the look, if the caller has them. */
export function summaryOf(look: Look, hunks?: Hunk[]): Summary {
  if (look.summary) return look.summary;
  const { file, weave, stamp, isSettled } = look;
  return {
    basis: isSettled ? basisOf(file, stamp) : basisByContent(file, look.state),
    lines: visibleLines(weave.body).length,
    hunks: (hunks ?? hunksOf(weave)).map((hunk) => summariseHunk(weave, hunk)),
  };
}

import { type Document, parseDocument, renderDocument } from "../diff/document";
import { decode } from "../diff/encoding";
import { diff, sameLines } from "../diff/hunks";
import { countConflicts, merge, resolve, withMarkers } from "../diff/merge";
import type { Snapshot } from "../editor/contract/buffers";
import type { Amendment, HunkView, Proposal } from "../editor/contract/review";
import { packLines, unpackLines } from "../editor/method";
import { hunkViews, tooHeavyForDiffMode } from "./views";

/** A buffer always has a line, so one empty line stands for an empty text. */
const shown = (lines: string[]): string[] => (lines.length ? lines : [""]);
const linesOf = (packed: Buffer): string[] => parseDocument(packed.toString()).lines;

/** The text of one review: the file as it is, Claude's proposal, and the binary's copy of the user's version. */
export class Draft {
  readonly old: Document;
  readonly proposed: Document;
  /** The target's buffer as it was merged in, if it had unsaved edits. */
  readonly mergedFrom: Snapshot | undefined;
  readonly #conflicts: number = 0;
  #lines: string[];

  constructor(
    disk: Buffer | undefined,
    private readonly contents: string,
    unsaved: Snapshot | undefined,
  ) {
    this.old = parseDocument(disk ? decode(disk, unsaved?.encoding).text : "");
    this.proposed = parseDocument(contents);
    this.#lines = shown(this.proposed.lines);
    this.mergedFrom = unsaved;
    if (!unsaved) return;
    const base = unsaved.base ? linesOf(unsaved.base) : shown(this.old.lines);
    const regions = merge(base, linesOf(unsaved.text), this.#lines);
    this.#lines = shown(resolve(regions, withMarkers));
    this.#conflicts = countConflicts(regions);
  }

  /** The user's version. */
  get lines(): string[] {
    const isEmpty = sameLines(this.#lines, [""]) && !sameLines(this.proposed.lines, [""]);
    return isEmpty && !sameLines(this.old.lines, [""]) ? [] : this.#lines;
  }

  /** What Claude is to write. An untouched proposal comes back exactly. */
  get text(): string {
    if (sameLines(this.#lines, shown(this.proposed.lines))) return this.contents;
    const { old, proposed, lines } = this;
    // With the last hunk put back, the old text's ending is back too.
    const hasOldEnd = lines.at(-1) === old.lines.at(-1) && proposed.lines.at(-1) !== old.lines.at(-1);
    const finalNewline = hasOldEnd || sameLines(lines, old.lines) ? old.finalNewline : proposed.finalNewline;
    return renderDocument({ ...proposed, finalNewline }, lines);
  }

  view(): Pick<Proposal, "old" | "text" | "hunks" | "conflicts" | "merged" | "heavy"> {
    const [old, lines] = [this.old.lines, this.lines];
    const hunks = diff(old, lines);
    return {
      old: packLines(old),
      text: packLines(this.#lines),
      hunks: hunkViews(old, lines, hunks),
      conflicts: this.#conflicts,
      merged: this.mergedFrom !== undefined,
      heavy: tooHeavyForDiffMode(old, lines, hunks),
    };
  }

  hunks(): HunkView[] {
    return hunkViews(this.old.lines, this.lines, diff(this.old.lines, this.lines));
  }

  amend({ head, tail, text }: Amendment): void {
    const middle = unpackLines(text);
    this.#lines = shown([this.#lines.slice(0, head), middle, this.#lines.slice(this.#lines.length - tail)].flat());
  }

  /** Whether the file now holds the user's version, line ends and encoding aside. */
  isIn(bytes: Buffer): boolean {
    return sameLines(shown(parseDocument(decode(bytes).text).lines), this.#lines);
  }
}

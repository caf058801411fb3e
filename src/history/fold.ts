/**
 * Works one operation into a file's weave. The weave is a cache: folding the file's whole log gives it again.
 *
 * Claude's write adds edits, a keep marks them, and a revert switches them off. A verdict names its edits by id, and
 * the ids depend on the diff and on this fold. So a change to either needs a new store format, which makes each stored
 * weave a checkpoint to fold on from (`checkpoints.ts`).
 */
import { type Hunk, sameLines } from "../lib/diff/hunks";
import { isUnsaved, type Version, withLineEnds } from "./version";
import { compact } from "./weave/compact";
import { Dependencies, switched } from "./weave/dependencies";
import { firstWrite } from "./weave/first-write";
import { recognise } from "./weave/recognise";
import { tangledEdits } from "./weave/regions";
import { runsOf, unreviewedEdits, withCancelled } from "./weave/runs";
import { type LineRange, splitAt } from "./weave/split";
import { type Edit, type Origin, onIn, plain, visibleLines, type Weave, withEdits } from "./weave/weave";
import { type Writer, write } from "./weave/write";

/**
 * A file has three weaves: `place` for its path, `head` for its mode or kind (see `headOf`), and `body` for its lines.
 * So a move or a `chmod` is an edit like any other.
 */
export const STRANDS = ["place", "head", "body"] as const;
export type Strand = (typeof STRANDS)[number];
export type FileWeave = Record<Strand, Weave>;

/** Later than any operation. */
export const NOW = Number.MAX_SAFE_INTEGER;

/** What a verdict does to one file's edits. */
export interface Verdict {
  /**
   * Limits the verdict to these lines. Edits are first split at the range's edges, and `keep` and `revert` name the
   * parts.
   */
  split?: LineRange | undefined;
  keep?: string[] | undefined;
  revert?: string[] | undefined;
  /** The turns that it judges. */
  turns: number[];
  /** It takes back all that those turns did to the file, also what was kept. */
  whole?: boolean | undefined;
}

export interface Step {
  operation: number;
  before: Version;
  after: Version;
  /** The diff from `before` to `after`, if it is known already. */
  hunks?: Hunk[] | undefined;
  /** Set for Claude's write. */
  claude?: Origin | undefined;
  /** Claude wrote what the user had accepted as a proposal. */
  accepted?: boolean | undefined;
  verdict?: Verdict | undefined;
  /** The verdict that this operation takes back. */
  undoes?: number | undefined;
}

const strandsOf = ({ path, head, lines }: Version): Record<Strand, string[]> => ({
  place: [path],
  head: head === undefined ? [] : [head],
  body: lines,
});

export function eachStrand(make: (strand: Strand) => Weave): FileWeave {
  return { place: make("place"), head: make("head"), body: make("body") };
}

export const startWith = (version: Version): FileWeave => eachStrand((strand) => plain(strandsOf(version)[strand]));

export function presentOf({ place, head, body }: FileWeave): Version {
  return { path: visibleLines(place)[0] ?? "", head: visibleLines(head)[0], lines: visibleLines(body) };
}

/** The weave with the file as it is now. What differs, and is not a return to an earlier state, is the user's doing. */
export function observe(file: FileWeave, version: Version, time: number): FileWeave {
  const [head] = visibleLines(file.head);
  // The stamp of a file that we cannot read changes with each move, and tells nothing of whose the change was.
  const strands = strandsOf(isUnsaved(head) && isUnsaved(version.head) ? { ...version, head } : version);
  const isNewFile = head === undefined && version.head !== undefined;
  return eachStrand((strand) => {
    const lines = strands[strand];
    if (sameLines(visibleLines(file[strand]), lines)) return file[strand];
    if (!file[strand].edits.size) return plain(lines);
    return write(recognise(file[strand], lines, time, true), lines, { time, name: `u${time}${strand[0]}`, isNewFile });
  });
}

/** The weave with these edits off, and with them all that was built on them. */
export function withReverted(file: FileWeave, ids: string[], time: number): FileWeave {
  return eachStrand((strand) => {
    const weave = file[strand];
    const own = ids.filter(onIn(weave));
    if (!own.length) return weave;
    return switched(weave, new Dependencies(weave.segments).withDependents(own, onIn(weave)), time, true);
  });
}

const idsOf = ({ edits }: Weave, test: (edit: Edit) => boolean): string[] =>
  [...edits.values()].filter(test).map(({ id }) => id);

/** The weave without what a formatter has done to the hunks of these turns, where nothing else holds them up. */
export function withoutReformatting(file: FileWeave, turns: number[]): FileWeave {
  const { body } = file;
  const [dependencies, isOn] = [new Dependencies(body.segments), onIn(body)];
  const own = new Set(idsOf(body, ({ on, claude }) => on && claude !== undefined && turns.includes(claude.turn)));
  const laterThan = (id: string): string[] => [...dependencies.withDependents([id], isOn).difference(own)];
  const free = new Set([...own].filter((id) => laterThan(id).every((other) => body.edits.get(other)?.cosmetic)));
  const tangled = tangledEdits(body, free, own.difference(free));
  return withReverted(file, [...free.difference(tangled)].flatMap(laterThan), 0);
}

/** The edits of these turns that go off when a merge takes the turns back, and leaves `result`. */
export function editsTakenBack(file: FileWeave, turns: number[], result: Version): string[] {
  return STRANDS.flatMap((strand) => {
    const [weave, lines] = [file[strand], strandsOf(result)[strand]];
    if (sameLines(visibleLines(weave), lines)) return [];
    const own = idsOf(weave, ({ on, claude }) => on && claude !== undefined && turns.includes(claude.turn));
    if (sameLines(withLineEnds(visibleLines(withReverted(file, own, NOW)[strand])), lines)) return own;
    // The merge took back only some of these edits, so find out which.
    const isOn = onIn(recognise(weave, lines, NOW));
    return own.filter((id) => !isOn(id));
  });
}

function withUndone(weave: Weave, verdict: number, time: number): Weave {
  const wereReverted = idsOf(weave, ({ on, switchedAt }) => !on && switchedAt === verdict);
  const switches = new Dependencies(weave.segments).switchesFor(wereReverted, [], onIn(weave));
  const wereKept = idsOf(weave, ({ keptBy }) => keptBy === verdict);
  return withEdits(switched(weave, switches, time), wereKept, () => ({ keptBy: undefined }));
}

/**
 * To delete a file cancels its unreviewed creation. But a file that had the user's lines in it was theirs too. So its
 * creation counts as kept, and the deletion has a hunk.
 */
function withDeletionListed(file: FileWeave, time: number): FileWeave {
  const { head, body } = file;
  if (visibleLines(head).length || runsOf(head).length || !runsOf(body).some(({ old }) => old.length)) return file;
  const earlier = [...unreviewedEdits(head)].filter((id) => head.edits.get(id)?.born !== time);
  return { ...file, head: withEdits(head, earlier, () => ({ keptBy: time })) };
}

/** With `isWhole`, no old verdict is forgotten. */
export function fold(known: FileWeave | undefined, step: Step, { isWhole = false } = {}): FileWeave {
  const small = (weave: Weave): Weave => (isWhole ? weave : compact(weave));
  const { operation: time, before, after, claude, verdict, undoes } = step;
  const keptBy = step.accepted ? time : undefined;
  const writerOf = (strand: Strand): Writer => ({ time, name: `${time}${strand[0]}`, claude, keptBy });
  if (claude && !known) {
    const [old, next] = [strandsOf(before), strandsOf(after)];
    return eachStrand((strand) =>
      firstWrite(old[strand], next[strand], writerOf(strand), strand === "body" ? step.hunks : undefined),
    );
  }
  let file = known ? observe(known, before, time - 0.5) : startWith(before);
  const start = file;
  if (claude) {
    const written = (strand: Strand): Weave => write(start[strand], strandsOf(after)[strand], writerOf(strand));
    const result = withDeletionListed(eachStrand(written), time);
    return eachStrand((strand) => small(withCancelled(result[strand])));
  }
  if (undoes !== undefined) file = eachStrand((strand) => withUndone(start[strand], undoes, time));
  if (verdict) {
    const body = verdict.split ? splitAt(start.body, verdict.split).weave : start.body;
    const reverted = withReverted({ ...start, body }, verdict.revert ?? [], time);
    file = eachStrand((strand) => withEdits(reverted[strand], verdict.keep ?? [], () => ({ keptBy: time })));
  }
  // Make the weave match the file's real bytes. This also finds the edits of a revert from 0.5.0, which names none.
  const settled = observe(file, after, time);
  return eachStrand((strand) => {
    const weave = settled[strand];
    const wentOff = verdict ? idsOf(weave, ({ on, switchedAt }) => !on && switchedAt === time) : [];
    return small(withEdits(weave, wentOff, () => ({ reverted: true })));
  });
}

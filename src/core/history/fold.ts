/** Works one operation into a file's weave. The weave is a cache: folding the file's whole log gives it again. */
import { sameLines } from "../../lib/diff/hunks";
import { isUnsaved, type Version } from "./version";
import { compact } from "./weave/compact";
import { Dependencies, switched } from "./weave/dependencies";
import { recognise } from "./weave/recognise";
import { withCancelled } from "./weave/runs";
import { type LineRange, splitAt } from "./weave/split";
import { type Edit, type Origin, onIn, plain, visibleLines, type Weave, withEdits } from "./weave/weave";
import { write } from "./weave/write";

/** A file has three weaves: of its path, of its head and of its lines. A move or a `chmod` is then an edit like any other. */
export const STRANDS = ["place", "head", "body"] as const;
export type Strand = (typeof STRANDS)[number];
export type FileWeave = Record<Strand, Weave>;

/** What a verdict does to one file's edits. */
export interface Verdict {
  /** It is about these lines alone. The edits are first split at their edges, and it names the parts. */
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

function eachStrand(make: (strand: Strand) => Weave): FileWeave {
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
    return write(recognise(file[strand], lines, time), lines, { time, name: `u${time}${strand[0]}`, isNewFile });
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

/** The weave without what a formatter has done to the hunks of these turns, where nothing else was done to them. */
export function withoutReformatting(file: FileWeave, turns: number[]): FileWeave {
  const { body } = file;
  const [dependencies, isOn] = [new Dependencies(body.segments), onIn(body)];
  const own = new Set(idsOf(body, ({ on, claude }) => on && claude !== undefined && turns.includes(claude.turn)));
  const cosmetic = [...own].flatMap((id) => {
    const later = [...dependencies.withDependents([id], isOn)].filter((other) => !own.has(other));
    return later.every((other) => body.edits.get(other)?.cosmetic) ? later : [];
  });
  return withReverted(file, cosmetic, 0);
}

function withUndone(weave: Weave, verdict: number, time: number): Weave {
  const wereReverted = idsOf(weave, ({ on, switchedAt }) => !on && switchedAt === verdict);
  const switches = new Dependencies(weave.segments).switchesFor(wereReverted, [], onIn(weave));
  const wereKept = idsOf(weave, ({ keptBy }) => keptBy === verdict);
  return withEdits(switched(weave, switches, time), wereKept, () => ({ keptBy: undefined }));
}

export function fold(known: FileWeave | undefined, step: Step): FileWeave {
  const { operation: time, before, after, claude, verdict, undoes } = step;
  let file = known ? observe(known, before, time - 0.5) : startWith(before);
  const start = file;
  if (claude) {
    const keptBy = step.accepted ? time : undefined;
    const written = (strand: Strand): Weave =>
      write(start[strand], strandsOf(after)[strand], { time, name: `${time}${strand[0]}`, claude, keptBy });
    return eachStrand((strand) => compact(withCancelled(written(strand))));
  }
  if (undoes !== undefined) file = eachStrand((strand) => withUndone(start[strand], undoes, time));
  if (verdict) {
    const body = verdict.split ? splitAt(start.body, verdict.split).weave : start.body;
    const reverted = withReverted({ ...start, body }, verdict.revert ?? [], time);
    file = eachStrand((strand) => withEdits(reverted[strand], verdict.keep ?? [], () => ({ keptBy: time })));
  }
  // The bytes have the last word. A revert that was computed as a merge names no edits, and they are recognised here.
  const settled = observe(file, after, time);
  return eachStrand((strand) => {
    const weave = settled[strand];
    const wentOff = verdict ? idsOf(weave, ({ on, switchedAt }) => !on && switchedAt === time) : [];
    return compact(withEdits(weave, wentOff, () => ({ reverted: true })));
  });
}

/** A file's unreviewed hunks, and what keeping or reverting some of them comes to. Pure. */
import { bondsAmong } from "../lib/diff/bonds";
import { shapeOf } from "../lib/diff/shape";
import { type FileWeave, presentOf, STRANDS, type Verdict, withReverted } from "./fold";
import { isBlobLine, isUnsaved, type Version, withLineEnds } from "./version";
import { type Run, restOfTurns, runsOf, unreviewedEdits } from "./weave/runs";
import type { LineRange } from "./weave/split";
import { awaitsVerdict, type Doubt, type Edit, visibleLines } from "./weave/weave";

export interface Hunk extends Run {
  /** The id of its oldest edit. It stays the same while the hunk's lines move. */
  id: string;
  /** Set where the hunk is about the file as a whole. For `moved`, `old` holds the earlier path. */
  whole?: "created" | "deleted" | "replaced" | "mode" | "moved" | "no undo" | undefined;
  /** Set where it is a part of a hunk: see `splitAt`. */
  split?: { range: LineRange; lineEnds: string[] } | undefined;
}

export type Pick = (edit: Edit) => boolean;

const NOWHERE = { start: 0, count: 0 };
const hunkOf = (run: Run, more: Partial<Hunk>): Hunk => ({ ...run, id: run.edits[0]?.id ?? "", ...more });

export const doubtOf = ({ edits }: Hunk): Doubt | undefined => edits.find(({ claude }) => claude?.doubt)?.claude?.doubt;
/** The last operation that wrote a part of it, or brought one back. An unseen write counts with the nearest one. */
export const writtenAt = ({ edits, overwrittenAt = 0 }: Hunk): number =>
  Math.round(edits.reduce((last, { born, switchedAt }) => Math.max(last, born, switchedAt), overwrittenAt));
export const turnsOf = (hunks: Hunk[]): number[] => [
  ...new Set(hunks.flatMap(({ edits }) => edits.flatMap(({ claude }) => claude?.turn ?? []))),
];

/** With `pick`, only the hunks that the picked edits have a part in, each cut down to that part. */
export function hunksOf(file: FileWeave, pick?: Pick): Hunk[] {
  const [now] = visibleLines(file.head);
  const [anyHead] = runsOf(file.head);
  // Once the user has removed the file, nothing in it is Claude's.
  if (now === undefined && (!anyHead || anyHead.conflicted)) return [];
  const moves = now === undefined ? [] : runsOf(file.place, pick).filter(({ conflicted }) => !conflicted);
  return [
    ...moves.map((run) => hunkOf(run, { ...NOWHERE, whole: "moved" })),
    ...contentHunks(file, now, anyHead, pick),
  ];
}

function contentHunks(file: FileWeave, now: string | undefined, anyHead: Run | undefined, pick?: Pick): Hunk[] {
  const [[head], body] = [pick ? runsOf(file.head, pick) : [anyHead], runsOf(file.body, pick)];
  if (isUnsaved(now) || isUnsaved(anyHead?.old[0])) {
    const edits = [head, ...body].flatMap((run) => run?.edits ?? []);
    return head ? [hunkOf({ ...NOWHERE, old: [], edits, conflicted: true }, { whole: "no undo" })] : [];
  }
  if (!head && !body.length) return [];
  const lines = visibleLines(file.body);
  const isNew = head !== undefined && !head.old.length;
  if (head && !body.length) {
    const whole = now === undefined ? "deleted" : isNew ? "created" : "mode";
    // A created file that holds only the user's lines by now is theirs.
    return head.conflicted || (isNew && lines.length) ? [] : [hunkOf(head, { ...NOWHERE, old: [], whole })];
  }
  return body.map((run) => {
    // An earlier turn's lines cannot come back into a file that a later turn has deleted.
    if (now === undefined) return hunkOf(run, { whole: "deleted", conflicted: run.conflicted || !head });
    if (isNew && run.count === lines.length) return hunkOf(run, { whole: "created" });
    return hunkOf(run, { whole: isBlobLine(lines[0]) || isBlobLine(run.old[0]) ? "replaced" : undefined });
  });
}

/** Whether the file has hunks, or could have some again without a verdict being undone, as after `git stash pop`. */
export function isOpen(file: FileWeave): boolean {
  const isSetAside = (strand: (typeof STRANDS)[number]): boolean =>
    file[strand].edits.values().some((edit) => !edit.on && !edit.reverted && awaitsVerdict(edit, file[strand]));
  return hunksOf(file).length > 0 || STRANDS.some(isSetAside);
}

/** The turns of the edits that have had no verdict, whether or not the file has their lines now. */
export function unjudgedTurnsOf(file: FileWeave): number[] {
  const unjudged = STRANDS.flatMap((strand) =>
    [...file[strand].edits.values()].filter((edit) => !edit.reverted && awaitsVerdict(edit, file[strand])),
  );
  return [...new Set(unjudged.flatMap(({ claude }) => claude?.turn ?? []))];
}

const idsIn = (hunks: Hunk[]): string[] => hunks.flatMap(({ edits }) => edits.map(({ id }) => id));

/** A write that also made the file, or changed its mode, has no hunk for that. It goes along with the write's last hunk. */
function headEditsWith(file: FileWeave, hunks: Hunk[]): string[] {
  const judged = hunks.filter(({ whole }) => whole !== "moved");
  const ids = new Set(idsIn(judged));
  const left = runsOf(file.body).flatMap(({ edits }) => edits.filter(({ id }) => !ids.has(id)));
  const [done, open] = [judged.flatMap(({ edits }) => edits), left].map(
    (edits) => new Set(edits.map(({ born }) => born)),
  );
  const goesAlong = (born: number): boolean => !open?.has(born) && (done?.has(born) || !left.length);
  return judged.length
    ? [...unreviewedEdits(file.head)].filter((id) => goesAlong(file.head.edits.get(id)?.born ?? 0))
    : [];
}

/** The turns that a verdict on these hunks judges. One that only changed the mode has no hunk among them, and goes along. */
export function turnsJudgedWith(file: FileWeave, hunks: Hunk[], heads = headEditsWith(file, hunks)): number[] {
  const turns = turnsOf(hunks);
  const along = new Set(heads.flatMap((id) => file.head.edits.get(id)?.claude?.turn ?? []));
  const changedMode = (turn: number): boolean =>
    hunksOf(file, ({ claude }) => claude?.turn === turn).some(({ whole }) => whole === "mode");
  return [...turns, ...[...along].filter((turn) => !turns.includes(turn) && changedMode(turn))];
}

export function keepOf(file: FileWeave, hunks: Hunk[]): Verdict {
  const { range: split, lineEnds = [] } = hunks[0]?.split ?? {};
  const heads = headEditsWith(file, hunks);
  return { split, keep: [...idsIn(hunks), ...lineEnds, ...heads], turns: turnsJudgedWith(file, hunks, heads) };
}

/** If these hunks have an other half, such as the closing brace of an opening one: its row after their revert, 1-based. */
export function otherHalfOf({ body }: FileWeave, hunks: Hunk[]): number | undefined {
  const own = new Set<Run>(hunks.filter(({ whole }) => !whole || whole === "created"));
  const rest = restOfTurns(body, turnsOf(hunks), new Set(idsIn(hunks)));
  if (!rest.length) return undefined;
  const lines = visibleLines(body);
  let [end, shift] = [0, 0];
  const changes = [...own, ...rest]
    .sort((a, b) => a.start - b.start)
    .map((run) => {
      const { start, count, old } = run;
      const [row, isApart] = [start + shift + 1, lines.slice(end, start).some(shapeOf)];
      [end, shift] = [start + count, shift + (own.has(run) ? old.length - count : 0)];
      return { base: lines.slice(start, end), theirs: old, isApart, row, isOwn: own.has(run) };
    });
  const halved = bondsAmong(changes).filter((bond) => bond.some(({ isOwn }) => isOwn));
  return halved.flat().find(({ isOwn }) => !isOwn)?.row;
}

/** A conflicted hunk among them loses what was written over it. */
export function revertOf(file: FileWeave, hunks: Hunk[]): { verdict: Verdict; after: Version } {
  const [ids, heads, turns] = [idsIn(hunks), headEditsWith(file, hunks), turnsOf(hunks)];
  const split = hunks[0]?.split?.range;
  const after = presentOf(withReverted(file, [...ids, ...heads], 0));
  const lines = withLineEnds(after.lines);
  // A created file stays for the sake of the lines that are left in it, and a mode that was changed since stays too.
  const hasNewMode = after.head !== undefined && runsOf(file.head, ({ id }) => heads.includes(id))[0]?.conflicted;
  const head = visibleLines(file.head)[0];
  if (head !== undefined && (hasNewMode || (after.head === undefined && lines.length)))
    return { verdict: { split, revert: ids, keep: heads, turns }, after: { ...after, head, lines } };
  return { verdict: { split, revert: [...ids, ...heads], turns }, after: { ...after, lines } };
}

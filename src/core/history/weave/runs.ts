/** Groups a weave's unreviewed edits into runs of neighbouring lines: the hunks that the user sees. */
import { sameLines } from "../../../lib/diff/hunks";
import { Dependencies } from "./dependencies";
import {
  awaitsVerdict,
  type Edit,
  extentsOf,
  linesIn,
  offsetsOf,
  onIn,
  perWeave,
  type Weave,
  withEdits,
} from "./weave";

export interface Run {
  /** In the visible lines, 0-based. */
  start: number;
  count: number;
  /** What would stand there after a revert. */
  old: string[];
  /** Claude's edits in it, oldest first. */
  edits: Edit[];
  /** Its lines have been changed since: by the user, or by an edit that was not picked. */
  conflicted: boolean;
  /** The turn that changed them last, unless that was the user. */
  overwrittenBy?: number | undefined;
}

/** The edits that are on and wait for a verdict. One whose lines the user has all replaced has nothing left to revert. */
export function unreviewedEdits(weave: Weave): Set<string> {
  const isOn = onIn(weave);
  const isOpen = (id: string | undefined): id is string => {
    const edit = weave.edits.get(id ?? "");
    return edit?.on === true && awaitsVerdict(edit, weave);
  };
  const isStillClaudes = (id: string): boolean => !isOn(id) || isOpen(id) || weave.edits.get(id)?.cosmetic === true;
  const found = new Set<string>();
  for (const { added, removed } of weave.segments) {
    if (isOpen(added) && removed.every(isStillClaudes)) found.add(added);
    for (const id of removed) if (isOpen(id)) found.add(id);
  }
  return found;
}

function group(weave: Weave, chosen: Set<string>): (Run & { changesNothing: boolean })[] {
  if (!chosen.size) return [];
  const [isOn, offsets] = [onIn(weave), offsetsOf(weave)];
  const going = new Dependencies(weave.segments).withDependents(chosen, isOn);
  const groups: { from: number; to: number; edits: Edit[] }[] = [];
  for (const [id, { from, to }] of extentsOf(weave.segments)) {
    if (!going.has(id)) continue;
    const [last, edit] = [groups.at(-1), weave.edits.get(id) as Edit];
    if (!last || (offsets[from] ?? 0) > (offsets[last.to] ?? 0)) groups.push({ from, to, edits: [edit] });
    else {
      last.to = Math.max(last.to, to);
      last.edits.push(edit);
    }
  }
  return groups.map(({ from, to, edits }) => {
    const segments = weave.segments.slice(from, to);
    const [now, old] = [linesIn(segments, isOn), linesIn(segments, (id) => isOn(id) && !going.has(id))];
    const others = edits.filter(({ id, cosmetic }) => !chosen.has(id) && !cosmetic).sort((a, b) => a.born - b.born);
    return {
      start: offsets[from] ?? 0,
      count: now.length,
      old,
      edits: edits.filter(({ id }) => chosen.has(id)).sort((a, b) => a.born - b.born),
      conflicted: others.length > 0,
      overwrittenBy: others.at(-1)?.claude?.turn,
      changesNothing: sameLines(now, old),
    };
  });
}

/** An edit that can be reverted is not held up by a neighbour that cannot, so the two are hunks of their own. */
function runsAmong(weave: Weave, chosen: Set<string>, groups = group(weave, chosen)): Run[] {
  const runs = groups.filter(({ changesNothing }) => !changesNothing);
  const { free = [], conflicted = [] } = Object.groupBy(runs, (run) => (run.conflicted ? "conflicted" : "free"));
  if (!conflicted.length) return runs;
  const obstacles = [...weave.edits.values()].filter(({ id, on, cosmetic }) => on && !cosmetic && !chosen.has(id));
  const heldUp = new Dependencies(weave.segments).withFoundations(
    obstacles.map(({ id }) => id),
    onIn(weave),
  );
  const ids = new Set(conflicted.flatMap(({ edits }) => edits.map(({ id }) => id)));
  return [...free, ...group(weave, ids.intersection(heldUp)), ...group(weave, ids.difference(heldUp))]
    .filter(({ changesNothing }) => !changesNothing)
    .sort((a, b) => a.start - b.start);
}

const unreviewedOf = perWeave((weave) => {
  const ids = unreviewedEdits(weave);
  const groups = group(weave, ids);
  return { groups, runs: runsAmong(weave, ids, groups) };
});

/** The unreviewed hunks. With `pick`, each is cut down to the edits that it picks. */
export function runsOf(weave: Weave, pick?: (edit: Edit) => boolean): Run[] {
  const runs = weave.edits.size ? unreviewedOf(weave).runs : [];
  if (!pick || runs.every(({ edits }) => edits.every(pick))) return runs;
  return runsAmong(weave, new Set(runs.flatMap(({ edits }) => edits.filter(pick)).map(({ id }) => id)));
}

/** Where Claude has put the old lines back itself, its edits need no verdict. */
export function withCancelled(weave: Weave): Weave {
  // That takes two edits, of two writes.
  if (new Set(weave.edits.values().map(({ born }) => born)).size < 2) return weave;
  const cancellers = new Map<string, string | undefined>();
  for (const { edits, changesNothing } of unreviewedOf(weave).groups)
    for (const { id } of changesNothing ? edits : []) cancellers.set(id, edits.at(-1)?.id);
  return withEdits(weave, cancellers.keys(), ({ id }) => ({ cancelledBy: cancellers.get(id) }));
}

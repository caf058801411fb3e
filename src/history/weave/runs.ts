/** Groups a weave's unreviewed edits into runs of neighbouring lines: the hunks that the user sees. */
import { sameLines } from "../../lib/diff/hunks";
import { Dependencies } from "./dependencies";
import { tangledEdits } from "./regions";
import {
  awaitsVerdict,
  type Edit,
  extentsIn,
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
  /** It cannot be reverted by itself. Its lines have been changed since, by the user or by an edit that was not picked. */
  conflicted: boolean;
  /** It is conflicted though its lines are intact: later lines lean on them, or its other half is conflicted. */
  tangled?: boolean | undefined;
  /** The turn that changed them last, unless that was the user. */
  overwrittenBy?: number | undefined;
  /** When they were last changed, if it is conflicted by that. */
  overwrittenAt?: number | undefined;
}

/** The edits that are on and wait for a verdict. One whose lines the user has all replaced has nothing left to revert. */
export function unreviewedEdits(weave: Weave): Set<string> {
  const isOn = onIn(weave);
  const isOpen = (id: string | undefined): id is string => {
    const edit = weave.edits.get(id ?? "");
    return edit?.on === true && awaitsVerdict(edit, weave);
  };
  const isStillClaudes = (id: string): boolean => {
    const { cosmetic, retouches } = weave.edits.get(id) ?? {};
    return Boolean(!isOn(id) || isOpen(id) || cosmetic || retouches);
  };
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
  for (const [id, { from, to }] of extentsIn(weave)) {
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
    // Old lines that Claude puts back in place of the user's, or of kept ones, are a change: those lines are lost by it.
    const settled = others.find(({ claude, keptBy }) => !claude || keptBy !== undefined);
    const wipes = settled !== undefined && edits.some(({ id, born }) => chosen.has(id) && born > settled.born);
    return {
      start: offsets[from] ?? 0,
      count: now.length,
      old,
      edits: edits.filter(({ id }) => chosen.has(id)).sort((a, b) => a.born - b.born),
      conflicted: others.length > 0,
      overwrittenAt: others.at(-1)?.born,
      overwrittenBy: others.at(-1)?.claude?.turn,
      changesNothing: !wipes && sameLines(now, old),
    };
  });
}

/** An edit that can be reverted is not held up by a neighbour that cannot, so the two are hunks of their own. */
function partedByConflict(weave: Weave, chosen: Set<string>, groups: ReturnType<typeof group>): Run[] {
  const runs = groups.filter(({ changesNothing }) => !changesNothing);
  const { free = [], conflicted = [] } = Object.groupBy(runs, (run) => (run.conflicted ? "conflicted" : "free"));
  if (!conflicted.length) return runs;
  const obstacles = [...weave.edits.values()].filter(({ id, on, cosmetic }) => on && !cosmetic && !chosen.has(id));
  const [dependencies, isOn] = [new Dependencies(weave.segments), onIn(weave)];
  const inTheWay = new Set(obstacles.map(({ id }) => id));
  const [ids, heldUp] = [idsIn(conflicted), dependencies.withFoundations(inTheWay, isOn)];
  // Claude's edit of the user's edit of Claude's lines is a hunk of its own too, or the user's lines would be in none.
  const layersOf = (layer: Set<string>): ReturnType<typeof group> => {
    const between = dependencies.withDependents(layer, isOn).intersection(inTheWay);
    const above = dependencies.withDependents(between, isOn).intersection(layer);
    const isLayered = above.size > 0 && above.size < layer.size;
    return isLayered ? [...group(weave, layer.difference(above)), ...layersOf(above)] : group(weave, layer);
  };
  return [...free, ...layersOf(ids.intersection(heldUp)), ...group(weave, ids.difference(heldUp))]
    .filter(({ changesNothing }) => !changesNothing)
    .sort((a, b) => a.start - b.start);
}

const idsIn = (runs: Run[]): Set<string> => new Set(runs.flatMap(({ edits }) => edits.map(({ id }) => id)));

function runsAmong(weave: Weave, chosen: Set<string>, groups = group(weave, chosen)): Run[] {
  const runs = partedByConflict(weave, chosen, groups);
  const { free = [], conflicted = [] } = Object.groupBy(runs, (run) => (run.conflicted ? "conflicted" : "free"));
  // An edit that the user has rewritten is in no hunk, but its other half may be.
  const { ids: listed } = unreviewedOf(weave);
  const rewritten = weave.edits
    .values()
    .filter((edit) => edit.on && awaitsVerdict(edit, weave) && !listed.has(edit.id));
  const tangled = tangledEdits(weave, idsIn(free), idsIn(conflicted).union(new Set(rewritten.map(({ id }) => id))));
  const isTangled = ({ edits }: Run): boolean => edits.some(({ id }) => tangled.has(id));
  return tangled.size ? runs.map((run) => (isTangled(run) ? { ...run, conflicted: true, tangled: true } : run)) : runs;
}

/** The short way to the runs of most weaves: every edit waits for a verdict, and none touches another. Otherwise undefined. */
function runsApart(weave: Weave): Run[] | undefined {
  const runs: Run[] = [];
  const seen = new Set<Edit>();
  let open: { run: Run; edit: Edit; now: string[] } | undefined;
  let line = 0;
  for (const { lines, added, removed } of weave.segments) {
    const id = added ?? removed[0];
    if (!lines.length || removed.length > (added === undefined ? 1 : 0)) return undefined;
    if (id === undefined) {
      line += lines.length;
      open = undefined;
      continue;
    }
    const edit = weave.edits.get(id);
    if (!edit?.on || !awaitsVerdict(edit, weave) || (open ? open.edit !== edit : seen.has(edit))) return undefined;
    if (!open) {
      const run = { start: line, count: 0, old: [], edits: [edit], conflicted: false, changesNothing: false };
      open = { run, edit, now: [] };
      runs.push(open.run);
      seen.add(edit);
    }
    if (added === undefined) open.run.old = open.run.old.concat(lines);
    else {
      open.now = open.now.concat(lines);
      open.run.count += lines.length;
      line += lines.length;
    }
    if (sameLines(open.now, open.run.old)) return undefined;
  }
  return seen.size === weave.edits.size ? runs : undefined;
}

const unreviewedOf = perWeave((weave) => {
  const ids = unreviewedEdits(weave);
  return { ids, groups: group(weave, ids) };
});

const unreviewedRuns = perWeave(
  (weave) => runsApart(weave) ?? runsAmong(weave, unreviewedOf(weave).ids, unreviewedOf(weave).groups),
);

/** The unreviewed hunks. With `pick`, each is cut down to the edits that it picks. */
export function runsOf(weave: Weave, pick?: (edit: Edit) => boolean): Run[] {
  const runs = weave.edits.size ? unreviewedRuns(weave) : [];
  if (!pick || runs.every(({ edits }) => edits.every(pick))) return runs;
  return runsAmong(weave, new Set(runs.flatMap(({ edits }) => edits.filter(pick)).map(({ id }) => id)));
}

/** The rest of what these turns have written, kept or not. */
export function restOfTurns(weave: Weave, turns: number[], except: Set<string>): Run[] {
  const rest = weave.edits
    .values()
    .filter(({ id, on, claude }) => on && claude && turns.includes(claude.turn) && !except.has(id));
  return group(weave, new Set(rest.map(({ id }) => id)));
}

/** Where Claude has put the old lines back itself, its edits need no verdict. */
export function withCancelled(weave: Weave): Weave {
  // Cancelling takes two edits, from two writes.
  const [first] = weave.edits.values();
  if (weave.edits.values().every(({ born }) => born === first?.born)) return weave;
  const cancellers = new Map<string, string | undefined>();
  for (const { edits, changesNothing } of unreviewedOf(weave).groups)
    for (const { id } of changesNothing ? edits : []) cancellers.set(id, edits.at(-1)?.id);
  return withEdits(weave, cancellers.keys(), ({ id }) => ({ cancelledBy: cancellers.get(id) }));
}

/** What has become of a turn's changes. */
import { type FileWeave, STRANDS } from "../../../../history/fold";
import type { History } from "../../../../history/history";
import { hunksOf, turnsJudgedWith } from "../../../../history/hunks";
import type { FileChange } from "../../../../history/operations";
import type { TurnFile } from "../../../../history/turn-files";
import type { State } from "../../../../protocol/lua/timeline";

/** What has become of some of the lines. `left` are those that a revert could not take back. */
export type Fate = "unreviewed" | "kept" | "reverted" | "left";

export function stateOf(fates: Fate[]): State {
  const has = new Set(fates);
  if (has.has("reverted")) return has.size > 1 ? "partly reverted" : "reverted";
  if (has.has("kept")) return has.size > 1 ? "partly kept" : "kept";
  return has.has("unreviewed") ? "unreviewed" : "gone";
}

const revertedTurns = (weave: FileWeave): number[] =>
  STRANDS.flatMap((strand) =>
    [...weave[strand].edits.values()].flatMap(({ on, reverted, claude }) => (!on && reverted && claude?.turn) || []),
  );

/** Whether these later keeps have kept what the revert took back. Then the user had brought it back in between. */
function isKeptAgain({ verdict }: FileChange, keeps: FileChange[]): boolean {
  if (!verdict?.revert || verdict.whole !== undefined) return verdict?.whole === true && keeps.length > 0;
  const kept = new Set(keeps.flatMap((keep) => keep.verdict?.keep ?? []));
  return verdict.revert.every((id) => kept.has(id));
}

/** Gives the function that tells the fates of a turn's lines in one file, as they are at this moment. */
export function fatesIn(history: History, project: string): (turn: number, file: TurnFile) => Fate[] {
  const verdicts = Map.groupBy(history.operations.verdictsIn(project), ({ file }) => file);
  const open = new Map(history.files.open().map((file) => [file.id, file]));
  const seen = new Map<number, { unreviewed: number[]; reverted: number[] }>();
  const turnsIn = (id: number): { unreviewed: number[]; reverted: number[] } | undefined => {
    const file = open.get(id);
    if (file && !seen.has(id)) {
      const { weave } = history.files.look(file);
      seen.set(id, { unreviewed: turnsJudgedWith(weave, hunksOf(weave)), reverted: revertedTurns(weave) });
    }
    return seen.get(id);
  };

  return (turn, { file, changes }) => {
    const own = (verdicts.get(file) ?? []).filter(({ verdict }) => verdict?.turns.includes(turn));
    const { reverts = [], keeps = [] } = Object.groupBy(own, ({ kind }) => (kind === "revert" ? "reverts" : "keeps"));
    const after = (since: number, list: FileChange[]): FileChange[] =>
      list.filter(({ operation }) => operation > since);
    const wiped = reverts.findLast(({ verdict }) => verdict?.whole)?.operation ?? 0;
    const standing = reverts.filter((revert) => !isKeptAgain(revert, after(revert.operation, keeps)));
    const now = turnsIn(file);

    const fates: Fate[] = [];
    const isUnreviewed = now?.unreviewed.includes(turn);
    if (isUnreviewed) fates.push("unreviewed");
    if (after(wiped, [...keeps, ...changes.filter(({ kind }) => kind === "accepted")]).length) fates.push("kept");
    // `u` in the file's buffer brings a reverted hunk back, though the verdict stays in the log.
    if (!standing.length || (isUnreviewed && !now?.reverted.includes(turn))) return fates;
    return [...fates, "reverted", ...(standing.at(-1)?.verdict?.whole === false ? (["left"] as const) : [])];
  };
}

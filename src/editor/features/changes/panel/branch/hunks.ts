/** What a branch has changed in one file, as the panel's hunks. Pure. */
import { isBlobLine, isUnsaved, type Version } from "../../../../../history/version";
import type { Charset } from "../../../../../lib/diff/encoding";
import { diff, overlaps, sameLines } from "../../../../../lib/diff/hunks";
import { packLines, unpackLines } from "../../../../../protocol/lua/method";
import type { PanelHunk } from "../../../../../protocol/lua/panel";
import { readable } from "../../listing";
import { summaryOf } from "../hunks";

/** A file where the branch began, in the last commit, and as the user sees it. */
export interface Sides {
  base: Version;
  last: Version;
  now: Version;
  charset?: Charset | undefined;
}

export function wholeHunk(whole: string, summary: string, isCommitted: boolean, notice?: string): PanelHunk {
  const blank = { print: "", start: 0, count: 0, old: packLines([]), added: 0, removed: 0, row: 1 };
  return { ...blank, id: `branch ${whole}`, whole, summary, notice, state: isCommitted ? "committed" : "uncommitted" };
}

/** Why a version has no lines to show, if it has none. */
export function obstacleIn({ head, lines }: Version): string | undefined {
  return head === "link" ? "a link" : isUnsaved(head) || isBlobLine(lines[0]) ? "binary or very large" : undefined;
}

/** A hunk is named by its first line in the base, which later edits do not move. */
const idAt = (oldStart: number): string => `branch ${oldStart}`;
export const oldStartOf = (id: string): number => Number(id.split(" ")[1]);

export function contentHunks({ base, last, now, charset }: Sides): PanelHunk[] {
  const whole = base.head === undefined ? "created" : now.head === undefined ? "deleted" : undefined;
  const isAs = (other: Version): boolean =>
    sameLines(other.lines, now.lines) && (other.head === undefined) === (now.head === undefined);
  const [obstacle, summary] = [obstacleIn(now) ?? obstacleIn(base), `file ${whole ?? "changed"}`];
  if (isAs(base) && !isUnsaved(now.head) && obstacleIn(now) === obstacleIn(base)) return [];
  if (obstacle || !(base.lines.length + now.lines.length))
    return [wholeHunk(whole ?? "replaced", summary, isAs(last), `${summary}: ${obstacle ?? "empty"}`)];
  const [uncommitted, firstLine] = [diff(now.lines, last.lines), now.lines[0] ?? base.lines[0]];
  return diff(base.lines, now.lines).map(({ oldStart, oldCount, newStart: start, newCount: count }) => {
    const old = base.lines.slice(oldStart, oldStart + oldCount);
    const added = now.lines.slice(start, start + count);
    const isTouched = uncommitted.some(
      (edit) =>
        overlaps({ start, count }, edit) ||
        (!edit.oldCount && edit.oldStart >= start && edit.oldStart <= start + count),
    );
    return {
      id: idAt(oldStart),
      print: Bun.hash([...old, "\0", ...added].join("")).toString(36),
      start,
      count,
      old: packLines(readable(old, base.lines[0], charset)),
      added: count,
      removed: oldCount,
      row: start + 1,
      summary: whole ? summary : summaryOf(added, old, firstLine),
      whole,
      state: isTouched ? "uncommitted" : "committed",
    };
  });
}

/** Hunks that overlap or touch, in order. */
function clustersOf(hunks: PanelHunk[]): PanelHunk[][] {
  const clusters: PanelHunk[][] = [];
  let end = -1;
  for (const hunk of hunks) {
    if (hunk.start > end) clusters.push([]);
    clusters.at(-1)?.push(hunk);
    end = Math.max(end, hunk.start + hunk.count);
  }
  return clusters;
}

/** Whether the unreviewed hunks among these are the same change as the branch's. */
function isOneChange(hunks: PanelHunk[], { now, charset }: Sides): boolean {
  const end = hunks.reduce((most, { start, count }) => Math.max(most, start + count), 0);
  const between = (from: number, to: number): string[] => readable(now.lines.slice(from, to), now.lines[0], charset);
  const undone = (some: PanelHunk[]): string[] => {
    let at = hunks[0]?.start ?? 0;
    const lines = some.flatMap(({ start, count, old }) => {
      const before = between(at, start);
      at = start + count;
      return [...before, ...unpackLines(old)];
    });
    return [...lines, ...between(at, end)];
  };
  // The texts have no line ends, so a change of those shows only in the count.
  const removed = (some: PanelHunk[]): number => some.reduce((sum, hunk) => sum + hunk.removed, 0);
  const [own, open] = [hunks.filter(({ state }) => state), hunks.filter(({ state }) => !state)];
  return open.length > 0 && removed(own) <= removed(open) && sameLines(undone(own), undone(open));
}

/**
 * A verdict must do just what its hunk shows. So an unreviewed hunk is always listed as it is. It takes the place of the
 * branch's hunk where they are the same change, and else follows it as `inner`.
 */
export function withUnreviewed(own: PanelHunk[], open: PanelHunk[], sides: Sides): PanelHunk[] {
  if (!open.length) return own;
  const hasLines = ({ whole, notice }: PanelHunk): boolean => !notice && whole !== "moved" && whole !== "mode";
  const isSaid = (hunk: PanelHunk): boolean => open.some(({ summary }) => summary === hunk.summary);
  const wholes = [...own.filter((hunk) => !isSaid(hunk)), ...open].filter((hunk) => !hasLines(hunk));
  const lined = [...own, ...open].filter(hasLines).sort((a, b) => a.start - b.start);
  // Two diffs may put one change at different rows, so the file is first compared as a whole.
  const clusters = isOneChange(lined, sides) ? [lined] : clustersOf(lined);
  const merged = clusters.flatMap((cluster) => {
    if (isOneChange(cluster, sides)) return cluster.filter(({ state }) => !state);
    const isMixed = cluster.some(({ state }) => state);
    return cluster.map((hunk) => (isMixed && !hunk.state ? { ...hunk, inner: true } : hunk));
  });
  return [...wholes, ...merged];
}

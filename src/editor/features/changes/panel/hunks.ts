/** A file's hunks, in the form that the panel lists and shows. */
import type { Look } from "../../../../history/files";
import { presentOf } from "../../../../history/fold";
import { doubtOf, type Hunk, writtenAt } from "../../../../history/hunks";
import type { Write } from "../../../../history/take-back";
import { isBlobLine } from "../../../../history/version";
import { runsOf } from "../../../../history/weave/runs";
import { visibleLines } from "../../../../history/weave/weave";
import type { Charset } from "../../../../lib/diff/encoding";
import { diff, overlaps, sameLines } from "../../../../lib/diff/hunks";
import { hidesOtherEnds, invisibleChange } from "../../../../lib/diff/invisible";
import { isTelling } from "../../../../lib/diff/shape";
import { printable } from "../../../../lib/system/text";
import { packLines } from "../../../../protocol/lua/method";
import type { PanelFile, PanelHunk } from "../../../../protocol/lua/panel";
import { firstLineOf, readable } from "../listing";
import type { Placed } from "../placement";
import { nameOf } from "../verdicts/shown";

const MAX_SUMMARY = 120;
const CONTEXT_LINES = 5;
const NO_LINES = packLines([]);

/** The first line that says something, or the change that none of them shows. */
export function summaryOf(added: string[], removed: string[], firstLine: string | undefined): string {
  const invisible = invisibleChange(removed, added);
  if (invisible) return invisible;
  const sample = added.find(isTelling) ?? removed.find(isTelling) ?? added[0] ?? removed[0] ?? "";
  const [text = ""] = readable([sample.slice(0, 400)], firstLine);
  return (
    text
      .replace(/[\p{Cc}\s]+/gu, " ")
      .trim()
      .slice(0, MAX_SUMMARY)
      .toWellFormed() || "(blank)"
  );
}

/** Undefined unless the file has a mode that is Claude's, and unreviewed. */
function modeChangeOf({ weave }: Look): string | undefined {
  const [[head], [now]] = [runsOf(weave.head), visibleLines(weave.head)];
  return head?.old[0] && now && !head.conflicted ? `${head.old[0]} → ${now}` : undefined;
}

/** The words for a hunk that is about the whole file. With `notice`, the file itself is not shown. */
function wordsFor(look: Look, hunk: Hunk, short: (path: string) => string): { summary: string; notice?: string } {
  const { weave, state } = look;
  const size = "bytes" in state ? `${state.bytes.length.toLocaleString("en")} bytes` : "";
  const isBinary = isBlobLine(visibleLines(weave.body)[0]) || isBlobLine(hunk.old[0]);
  const worded = (summary: string): { summary: string; notice?: string } => {
    if (state.kind === "link") return { summary, notice: `${summary}: a link to ${printable(String(state.bytes))}` };
    return isBinary ? { summary, notice: `${summary}: binary or very large${size && `, ${size}`}` } : { summary };
  };
  switch (hunk.whole) {
    case "no undo":
      return { summary: "too large to undo", notice: "changed: the file is too large to show or to undo" };
    case "moved":
      return worded(`moved from ${printable(short(hunk.old[0] ?? ""))}`);
    case "mode":
      return worded(`mode ${runsOf(weave.head)[0]?.old[0]} → ${visibleLines(weave.head)[0]}`);
    case "deleted":
      return hunk.old.length
        ? worded("file deleted")
        : { summary: "file deleted", notice: "file deleted: it was empty" };
    default:
      return worded(hunk.whole === "created" ? "file created" : "file changed");
  }
}

export function unreviewedHunks(
  look: Look,
  placed: Placed[],
  short: (path: string) => string,
  buffer?: Charset,
): PanelHunk[] {
  const [lines, firstLine] = [visibleLines(look.weave.body), firstLineOf(look)];
  const modeChange = modeChangeOf(look);
  return placed.map(({ hunk, start, count, edited }) => {
    const { whole } = hunk;
    const added = whole ? [] : lines.slice(hunk.start, hunk.start + hunk.count);
    const { summary, notice } =
      whole || look.state.kind === "link"
        ? wordsFor(look, hunk, short)
        : { summary: summaryOf(added, hunk.old, firstLine) };
    const old = notice || whole === "moved" ? [] : readable(hunk.old, firstLine, buffer);
    const doubt = doubtOf(hunk);
    const mode = whole === "mode" || whole === "moved" || whole === "no undo" ? undefined : modeChange;
    const labels = [
      hidesOtherEnds(hunk.old, added) && "line ends changed",
      mode && `mode ${mode}`,
      doubt && `changed ${doubt}`,
      (hunk.conflicted || edited) && whole !== "no undo" && "edited since",
    ];
    return {
      ...nameOf(hunk),
      written: writtenAt(hunk),
      made_by: hunk.edits.at(-1)?.born,
      start,
      count,
      old: packLines(old),
      added: notice ? 0 : hunk.count,
      removed: old.length,
      row: start + 1,
      summary: summary + labels.map((label) => (label ? ` [${label}]` : "")).join(""),
      whole,
      mode,
      notice,
    };
  });
}

/** What a turn wrote to the file and needs no verdict any more. `open` is what still does. */
export function reviewedHunks(look: Look, { before, after }: Write, open: Hunk[]): PanelHunk[] {
  const now = presentOf(look.weave);
  const blank = { print: "", start: 0, count: 0, old: NO_LINES, added: 0, removed: 0, row: 1 };
  const fate = (isAsAfter: boolean, isAsBefore: boolean): PanelHunk["state"] =>
    isAsAfter ? "kept" : isAsBefore ? "reverted" : "changed since";
  const hunks: PanelHunk[] = [];
  const addWhole = (whole: string, summary: string, state: PanelHunk["state"]): number =>
    hunks.push({ ...blank, id: `past ${whole}`, whole, summary, state, notice: `${summary} (${state})` });

  if (before.path !== after.path && !open.some(({ whole }) => whole === "moved"))
    addWhole("moved", "file moved", fate(now.path === after.path, now.path === before.path));
  if (open.some(({ whole }) => whole && whole !== "moved")) return hunks;
  const whole = before.head === undefined ? "created" : after.head === undefined ? "deleted" : undefined;
  const parts = diff(before.lines, after.lines);
  if (!parts.length) {
    const state = fate(now.head === after.head, now.head === before.head);
    if (before.head !== after.head)
      addWhole(whole ?? "mode", whole ? `file ${whole}` : `mode ${before.head} → ${after.head}`, state);
    return hunks;
  }
  if (isBlobLine(before.lines[0]) || isBlobLine(after.lines[0]) || after.head === "link") {
    const state = fate(sameLines(now.lines, after.lines), sameLines(now.lines, before.lines));
    addWhole(whole ?? "replaced", `file ${whole ?? "changed"}`, state);
    return hunks;
  }

  const [since, fromBefore] = [diff(after.lines, now.lines), diff(before.lines, now.lines)];
  const firstLine = after.lines[0] ?? before.lines[0];
  for (const { oldStart, oldCount, newStart, newCount: count } of parts) {
    const start = since
      .filter((edit) => edit.oldStart + edit.oldCount <= newStart && !overlaps({ start: newStart, count }, edit))
      .reduce((row, edit) => row + edit.newCount - edit.oldCount, newStart);
    const isThere = !since.some((edit) => overlaps({ start: newStart, count }, edit));
    const state = fate(isThere, !fromBefore.some((edit) => overlaps({ start: oldStart, count: oldCount }, edit)));
    const isOpen = open.some((hunk) => !hunk.whole && hunk.start <= start + count && start <= hunk.start + hunk.count);
    if (isOpen && state !== "reverted") continue;
    const old = before.lines.slice(oldStart, oldStart + oldCount);
    const from = Math.max(newStart - CONTEXT_LINES, 0);
    const excerpt = after.lines.slice(from, newStart + count + CONTEXT_LINES);
    hunks.push({
      id: `past ${newStart}`,
      print: "",
      start: isThere ? start : newStart - from,
      count,
      old: packLines(readable(old, firstLine)),
      added: count,
      removed: oldCount,
      row: start + 1,
      summary: whole ? `file ${whole}` : summaryOf(after.lines.slice(newStart, newStart + count), old, firstLine),
      whole,
      state,
      text: isThere ? undefined : packLines(readable(excerpt, firstLine)),
    });
  }
  return hunks;
}

export function kindOf(hunks: PanelHunk[]): PanelFile["kind"] {
  const has = new Set(hunks.map(({ whole }) => whole));
  const kind = (["deleted", "created", "moved", "mode"] as const).find((whole) => has.has(whole));
  return kind ?? (has.has("replaced") || has.has("no undo") ? "binary" : "modified");
}

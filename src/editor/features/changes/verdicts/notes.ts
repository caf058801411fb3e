import type { PlannedChange } from "../../../../history/journal";
import type { Note } from "../../../../history/privacy/note";
import { isBlobLine, versionOf } from "../../../../history/version";
import { diff } from "../../../../lib/diff/hunks";
import { quoteHunks } from "../../../../lib/diff/quote";
import { readable } from "../listing";

/** For the model: what a revert did to a file. Without `mayQuote`, only where. `former` has its earlier paths. */
export function describeRevert(
  { from, path, before, after }: Omit<PlannedChange, "file" | "stamp">,
  mayQuote: boolean,
  former: string[],
): Note {
  const [old = [], lines = []] = [before, after].map((state) => versionOf(path, state).lines);
  const moved = from === path ? "" : `It is back at ${path}.\n`;
  if (after.kind === "absent") return ["The file is removed."];
  if (before.kind === "absent" || isBlobLine(old[0]) || isBlobLine(lines[0]))
    return [`${moved}The whole file is restored.`];
  const quoted = diff(old, lines).map(({ oldStart, oldCount, newStart, newCount }) => ({
    title: `Line ${oldStart + 1}:`,
    removed: mayQuote ? readable(old.slice(oldStart, oldStart + oldCount), old[0]) : [],
    added: mayQuote ? readable(lines.slice(newStart, newStart + newCount), lines[0]) : [],
  }));
  return quoted.length
    ? [moved, { path: from, other: path, former, text: `(- yours, + restored)\n${quoteHunks(quoted)}` }]
    : [moved];
}

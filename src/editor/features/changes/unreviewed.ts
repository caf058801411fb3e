/** The unreviewed hunks as text for the model: what `{changes}` in a prompt stands for. */

import type { FileRecord, Look } from "../../../history/files";
import type { History } from "../../../history/history";
import { type Hunk, hunksOf } from "../../../history/hunks";
import { withheld } from "../../../history/privacy/causes";
import type { Judge } from "../../../history/privacy/gate";
import { sparingIgnored } from "../../../history/privacy/ignored";
import { isBlobLine } from "../../../history/version";
import { visibleLines } from "../../../history/weave/weave";
import type { Unreviewed } from "../../../protocol/lua/gate";
import type { Coverage } from "./coverage";
import { firstLineOf, readable, WHOLE } from "./listing";

/** More than a prompt takes, so that Lua sees where to cut and marks that. */
const MAX_LENGTH = 60_000;

function diffOf(look: Look): string {
  const lines = visibleLines(look.weave.body);
  const side = (sign: string, some: string[]): string[] =>
    some.some(isBlobLine) ? [] : readable(some.slice(0, MAX_LENGTH), firstLineOf(look)).map((line) => sign + line);
  const hunks = hunksOf(look.weave).flatMap(({ whole, start, count, old }) =>
    whole === "moved"
      ? [`@@ ${WHOLE.moved} ${old[0]} @@`]
      : [
          `@@ ${whole ? WHOLE[whole] : `line ${start + 1}`} @@`,
          ...side("-", old),
          ...side("+", lines.slice(start, start + count)),
        ],
  );
  return hunks.join("\n").slice(0, MAX_LENGTH).toWellFormed();
}

export async function unreviewedIn(history: History, coverage: Coverage, sessionsJudge: Judge): Promise<Unreviewed> {
  // No look is kept, since all the files together may be large.
  const hunksIn = (file: FileRecord): Hunk[] => hunksOf(history.files.look(file).weave);
  const files = coverage
    .files()
    .toSorted((a, b) => a.path.localeCompare(b.path))
    .flatMap((file) => {
      const hunks = hunksIn(file);
      const names = [file.path, ...hunks.flatMap(({ whole, old }) => (whole === "moved" ? old : []))];
      const removed = (): string[] =>
        hunksIn(file).flatMap(({ whole, old }) => (whole === "moved" ? [] : readable(old, old[0])));
      return hunks.length ? { file, names, removed } : [];
    });
  const judge = await sparingIgnored(sessionsJudge, files);
  const found: Unreviewed = { files: [], withheld: [] };
  let length = 0;
  for (const { file, names } of files) {
    if (length >= MAX_LENGTH) break;
    // A deny rule follows a file that has moved, also when the move is no longer listed.
    const refusals = [
      ...names.map((path) => judge(path, "given")),
      ...history.operations.formerPathsOf(file.id).map((path) => sessionsJudge(path, "given")),
    ];
    const refusal = file.excluded ? withheld("excluded") : refusals.find(Boolean);
    if (refusal) found.withheld.push({ path: file.path, by: refusal.by });
    else {
      const diff = diffOf(history.files.look(file));
      found.files.push({ path: file.path, diff });
      length += diff.length;
    }
  }
  return found;
}

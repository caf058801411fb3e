/** Works out which part of what happened on disk while a tool ran is the tool's own. */
import type { History, NewChange } from "../../core/history/history";
import { isInPlace, readInPlace } from "../../core/history/in-place";
import { findMoves } from "../../core/history/moves";
import { projectOfFile } from "../../core/projects/projects";
import type { Workspace } from "../../core/workspace/workspace";
import { ABSENT, type FileState, lstatIfThere, readState, sameState, stampOf } from "../../lib/system/file-state";
import { CLOCK_TICK_MS, perFolder, realPath } from "../../lib/system/files";
import { fromReport, isReported } from "./original";
import { type Write, withOnly } from "./subtract";
import type { ToolRun } from "./tool-run";

/** By path: what other Neovims have logged since the tool began. */
function writesElsewhere(history: History, { since }: ToolRun): Map<string, (() => Write)[]> {
  const writes = new Map<string, (() => Write)[]>();
  const add = (path: string, write: () => Write): unknown => writes.set(path, [...(writes.get(path) ?? []), write]);
  for (const { before, after, time, withheld } of history.operations.ofOthers(history.editor, since)) {
    if (withheld) continue;
    const [old, next] = [() => history.blobs.state(before), () => history.blobs.state(after)];
    const isMove = before.path !== after.path;
    add(after.path, () => ({ before: isMove ? ABSENT : old(), after: next(), time }));
    if (isMove) add(before.path, () => ({ before: old(), after: ABSENT, time }));
  }
  return writes;
}

/** An edit's file as the tool found it. Another program may have written it while the edit waited for permission. */
function startOfEdit({ call: { original } }: ToolRun, start: FileState, writes: Write[], after: FileState): FileState {
  if (
    original === undefined ||
    [start, ...writes.map((write) => write.after)].some((state) => isReported(state, original))
  )
    return start;
  return fromReport(original, start.kind === "file" ? start : after) ?? start;
}

/** The tool's changes. `starts` gives what each file that may have changed was. Each is read as the result is iterated. */
export function* changesBy(
  run: ToolRun,
  starts: Map<string, () => FileState>,
  history: History,
  workspace: Workspace,
): Generator<NewChange> {
  const elsewhere = writesElsewhere(history, run);
  const beforeOf = (path: string, after: FileState): FileState => {
    const writes = [...(run.writes.get(path) ?? []), ...(elsewhere.get(path) ?? []).map((read) => read())];
    return withOnly(startOfEdit(run, starts.get(path)?.() ?? ABSENT, writes, after), writes);
  };
  const inPlace = perFolder(isInPlace);
  const stats = new Map(starts.keys().map((path) => [path, inPlace(path) ? lstatIfThere(path) : undefined]));
  const settledBefore = Date.now() - CLOCK_TICK_MS;
  const { gone = [], there = [] } = Object.groupBy(starts.keys(), (path) =>
    stats.get(path)?.isDirectory() === false ? "there" : "gone",
  );
  const vanished = gone.map((path) => ({ path, read: () => beforeOf(path, ABSENT) }));
  const appeared = (gone.length ? there : [])
    .filter((path) => beforeOf(path, ABSENT).kind === "absent")
    .map((path) => ({ path, read: () => readInPlace(path) }));
  const moves = findMoves(vanished, appeared);
  const origins = new Set(moves.values());

  const [folder, isExcluded] = [realPath(workspace.root), workspace.excluder()];
  const projectOf = perFolder((path) => projectOfFile(path, run.project));
  for (const path of [...gone.filter((one) => !origins.has(one)), ...there]) {
    const stat = stats.get(path);
    const [from, after] = [moves.get(path) ?? path, stat ? readState(path, stat) : ABSENT];
    const before = beforeOf(from, after);
    if (from === path && sameState(before, after)) continue;
    const excluded = [...new Set([from, path, run.call.path ?? path])].some(isExcluded);
    yield {
      from,
      path,
      before,
      after,
      excluded,
      // A second write within the same tick of the clock would leave the stamp as it is.
      stamp: stat && stat.ctimeMs < settledBefore ? stampOf(stat) : undefined,
      belongs: { project: projectOf(path), folder },
      doubt: run.doubt ?? (run.target ? undefined : "during a command"),
    };
  }
}

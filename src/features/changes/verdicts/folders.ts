import { dirname } from "node:path";
import type { FolderSteps } from "../../../core/history/disk";
import type { History } from "../../../core/history/history";
import type { PlannedChange } from "../../../core/history/journal";
import { lstatIfThere } from "../../../lib/system/file-state";
import { isInside } from "../../../lib/system/files";

/** The folders that were made for a file go with it, if they are empty then. `roots` always stay. */
export function folderStepsFor(history: History, changes: PlannedChange[], roots: string[]): FolderSteps {
  const remove = new Set<string>();
  for (const { file, from, path, after } of changes) {
    if (from === path && after.kind !== "absent") continue;
    const arrival = history.operations
      .ofFile(file)
      .findLast(({ before }) => before.head === null || before.path !== from);
    const since = history.turns.get(arrival?.turn ?? 0)?.time ?? arrival?.startedAt ?? Infinity;
    // A file that is older than that came with a moved folder.
    const cameWithFolder = (lstatIfThere(from)?.birthtimeMs ?? 0) < since;
    const mayGo = (folder: string): boolean =>
      (cameWithFolder || (lstatIfThere(folder)?.birthtimeMs ?? 0) >= since) &&
      !roots.some((root) => isInside(folder, root));
    for (let folder = dirname(from); folder !== dirname(folder) && mayGo(folder); folder = dirname(folder))
      remove.add(folder);
  }
  return { remove: [...remove], make: [] };
}

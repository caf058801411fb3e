import { chmodSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { History } from "../../../../history/history";
import { NOTE_PREFIX, REPOSITORIES_NOTE } from "../../../../history/trees/table";
import { gitFolderOf } from "../../../../lib/git/git-folder";
import { messageOf } from "../../../../lib/system/errors";
import { type FileState, lstatIfThere } from "../../../../lib/system/file-state";
import { pacer } from "../../../../lib/system/pace";

/** A link on the way may lead to the user's own files, so it gives way to a folder. */
function makeFolder(root: string, folder: string): void {
  if (folder === root) return;
  makeFolder(root, dirname(folder));
  if (lstatIfThere(folder)?.isDirectory()) return;
  rmSync(folder, { force: true });
  mkdirSync(folder);
}

const isInRealFolders = (root: string, path: string): boolean =>
  dirname(path) === root || (isInRealFolders(root, dirname(path)) && !!lstatIfThere(dirname(path))?.isDirectory());

function put(root: string, path: string, state: FileState): void {
  if (state.kind !== "absent") makeFolder(root, dirname(path));
  if (isInRealFolders(root, path)) rmSync(path, { force: true, recursive: true });
  if (state.kind === "link") symlinkSync(state.bytes, path);
  if (state.kind !== "file") return;
  writeFileSync(path, state.bytes, { mode: 0o600 });
  chmodSync(path, state.mode);
}

/** Writes a saved tree's files into a tree that has just been made. Gives what went wrong, by file. */
export async function writeSaved({ trees, blobs }: History, id: string, tree: string): Promise<string[]> {
  const [failures, pace] = [[] as string[], pacer()];
  // Deletions first, since a folder may have taken a file's place.
  for (const file of trees.filesOf(id).sort((a, b) => Number(a.head !== null) - Number(b.head !== null))) {
    if (file.path === REPOSITORIES_NOTE) continue;
    const isNote = file.path.startsWith(NOTE_PREFIX);
    const [root, name] = isNote ? [gitFolderOf(tree), file.path.slice(NOTE_PREFIX.length)] : [tree, file.path];
    try {
      put(root, join(root, name), blobs.state(file));
    } catch (error) {
      failures.push(`${file.path} (${messageOf(error)})`);
    }
    await pace();
  }
  return failures;
}

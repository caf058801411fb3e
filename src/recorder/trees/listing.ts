/** Finds the files that would be lost with a worktree. */
import type { Stats } from "node:fs";
import { join, resolve } from "node:path";
import { git } from "../../lib/git/git";
import { isInstalled, looksRemakeable } from "../../lib/git/remakeable";
import { lstatIfThere, MAX_UNDO_BYTES } from "../../lib/system/file-state";
import { MIB, namesIn } from "../../lib/system/files";

/** For the ignored files of one tree. */
const MAX_IGNORED = { files: 10_000, bytes: 256 * MIB };

export interface Listing {
  head: string;
  /** By absolute path. A tracked file that is deleted has no `stat`. */
  files: Map<string, { stat: Stats | undefined; isIgnored: boolean }>;
  /** Files and folders that are past a limit. */
  tooLarge: string[];
  /** Nested repositories, and submodules that have changed. */
  repositories: string[];
}

const STATUS = ["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"];
const ALL = ["--untracked-files=all", "--ignored=matching", "--ignore-submodules=none"];
const ENTRY = /^(?:1 .. (.)(?:\S+ ){6}|u .. (.)(?:\S+ ){8}|([?!]) )(.*)$/s;

/** `written` are files that the history knows. They count even where they look like something that a tool makes again. */
export async function listTree(root: string, written: string[]): Promise<Listing> {
  const listing: Listing = { head: "", files: new Map(), tooLarge: [], repositories: [] };
  const [room, ignored, known] = [{ ...MAX_IGNORED }, [] as string[], new Set(written)];
  const add = (path: string, isIgnored: boolean): void => {
    const stat = lstatIfThere(path);
    if (stat && !stat.isFile() && !stat.isSymbolicLink() && !stat.isDirectory()) return;
    if (stat && stat.size > MAX_UNDO_BYTES) listing.tooLarge.push(path);
    else listing.files.set(path, { stat: stat?.isDirectory() ? undefined : stat, isIgnored });
  };
  /** Gives false if it has run out of room. */
  const walk = (path: string): boolean => {
    const stat = lstatIfThere(path);
    if (!stat || known.has(path) || (!stat.isSymbolicLink() && looksRemakeable(root, path, stat.isDirectory())))
      return true;
    if (stat.isDirectory()) {
      const names = namesIn(path) ?? [];
      if (names.includes(".git")) listing.repositories.push(path);
      return names.every((name) => name === ".git" || walk(join(path, name)));
    }
    const size = stat.size > MAX_UNDO_BYTES ? 0 : stat.size;
    if (!room.files || size > room.bytes) return false;
    [room.files, room.bytes] = [room.files - 1, room.bytes - size];
    add(path, true);
    return true;
  };
  const look = async (repository: string): Promise<void> => {
    const entries = String(await git(repository, ["--no-optional-locks", ...STATUS, ...ALL])).split("\0");
    for (const entry of entries) {
      listing.head ||= /^# branch\.oid (\w+)$/.exec(entry)?.[1] ?? "";
      const [, changed, unmerged, other, name] = ENTRY.exec(entry) ?? [];
      if (!name) continue;
      const path = resolve(repository, name);
      if (other === "!" || name.endsWith("/")) ignored.push(path);
      else if ((changed ?? unmerged) !== "S") {
        if (!other || !isInstalled(root, path) || known.has(path)) add(path, false);
      } else if (lstatIfThere(join(path, ".git"))) {
        listing.repositories.push(path);
        await look(path);
      }
    }
  };
  await look(root);
  const isIgnored = (path: string): boolean => ignored.some((one) => path === one || path.startsWith(join(one, "/")));
  for (const path of written) if (isIgnored(path) && lstatIfThere(path)) add(path, false);
  // Single files first, so that a large folder does not take their room.
  const isFolder = (path: string): number => Number(lstatIfThere(path)?.isDirectory() ?? false);
  for (const path of ignored.sort((a, b) => isFolder(a) - isFolder(b))) if (!walk(path)) listing.tooLarge.push(path);
  return listing;
}

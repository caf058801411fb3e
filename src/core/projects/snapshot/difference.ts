import type { FileState } from "../../../lib/system/file-state";

/** How a project differs from its snapshot. */
export interface Difference {
  /** The files that may have changed, each with a reader of what it was. */
  files: Map<string, () => FileState>;
  /** The inode that each of those had, if it was there. A move keeps it. */
  inodes: Map<string, number>;
  /** The folders that are gone, with the modes that they had. */
  removedFolders: Map<string, number>;
  /** The folders that were not there. */
  newFolders: Set<string>;
}

export const differenceOf = (files: Difference["files"] = new Map()): Difference => ({
  files,
  inodes: new Map(),
  removedFolders: new Map(),
  newFolders: new Set(),
});

/** A mention, and what it means to a session that has a copy of the file in a worktree. */
import { copyIn, type Worktree } from "../../core/projects/worktrees";
import { diff, type Hunk } from "../../lib/diff/hunks";
import { bytesOf, readState } from "../../lib/system/file-state";
import { realPath } from "../../lib/system/files";

/** Lines are 0-based and inclusive. */
export interface Mention {
  path: string;
  first?: number | undefined;
  last?: number | undefined;
}

/** Where a line is in the other version. One that was rewritten keeps its place among the new lines. */
function rowAfter(hunks: Hunk[], row: number): number {
  const hunk = hunks.findLast(({ oldStart }) => oldStart <= row);
  if (!hunk) return row;
  const { oldStart, oldCount, newStart, newCount } = hunk;
  const offset = row - oldStart;
  return newStart + (offset < oldCount ? Math.min(offset, Math.max(newCount - 1, 0)) : offset - oldCount + newCount);
}

/** The same file in the tree, and the same lines, though the two copies may have them on other rows. */
export function inWorktree(mention: Mention, tree: Worktree): Mention {
  const path = copyIn(tree, mention.path);
  if (!path) return mention;
  const { first, last } = mention;
  if (first === undefined) return { ...mention, path };
  const [own, copy] = [realPath(mention.path), path].map((one) => {
    const state = readState(one);
    return state.kind === "file" ? bytesOf(state).toString("latin1").split(/\r?\n/) : undefined;
  });
  const hunks = own && copy ? diff(own, copy) : [];
  return { path, first: rowAfter(hunks, first), last: last === undefined ? last : rowAfter(hunks, last) };
}

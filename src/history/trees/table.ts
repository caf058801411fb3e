/** What it takes to make a worktree again: its commits, and each file in which it differs from them. */
import type { Store } from "../../lib/store/store";
import type { FileState } from "../../lib/system/file-state";
import type { Blobs, Stored } from "../blobs";
import { removeIfUnused } from "../expiry/unused-blobs";

export interface SavedTree {
  /** Tells it from other trees of the same name. */
  id: string;
  name: string;
  path: string;
  main: string;
  /** What was checked out. The branch is empty where HEAD was detached. */
  branch: string;
  head: string;
  /** The last commit of the tree's own branch, which goes with it, and the commit that it started from. */
  tip: string;
  start: string;
  /** 1 if anything would be lost with it. */
  has_work: number;
  /** Some of what could not be saved, as a phrase. */
  lacks: string;
  /** Null while the tree is there. */
  removed_at: number | null;
}

/** Among a tree's files, the notes in its git folder have this before their names. */
export const NOTE_PREFIX = ".git/";

/** The tree itself, or a repository inside it. Paths are relative, so empty for the top. */
export interface SavedRepository {
  name: string;
  /** The repository where `commit` is pinned, from the user's checkout. All of the ids below can be reached from that. */
  pinnedIn: string;
  commit: string;
  /** Lines for `git update-index --index-info`, in Latin-1. */
  staged: string[];
  /** The rest is empty for the tree itself. `branch` is a whole ref, or empty where HEAD is detached. */
  head: string;
  branch: string;
  /** Each is a commit, a space, and the ref or the stash's message. */
  branches: string[];
  stashes: string[];
}

/** Among a tree's files, its `SavedRepository`s as JSON. It is never on disk. */
export const REPOSITORIES_NOTE = `${NOTE_PREFIX}repositories`;

export class SavedTrees {
  constructor(
    private readonly store: Store,
    private readonly blobs: Blobs,
  ) {}

  all(): SavedTree[] {
    return this.store.exists ? this.store.all("SELECT * FROM trees ORDER BY name") : [];
  }

  get(id: string): SavedTree | undefined {
    return this.store.all<SavedTree>("SELECT * FROM trees WHERE id = ?", id)[0];
  }

  removed(): SavedTree[] {
    return this.all().filter(({ removed_at }) => removed_at !== null);
  }

  add({ id, name, path, main }: Pick<SavedTree, "id" | "name" | "path" | "main">): void {
    const insert = "INSERT OR IGNORE INTO trees VALUES (?, ?, ?, ?, '', '', '', '', 0, '', NULL)";
    this.store.write((db) => db.query(insert).run(id, name, path, main));
  }

  update(id: string, fields: Partial<SavedTree>): void {
    const columns = Object.keys(fields).map((name) => `${name} = ?`);
    this.store.write((db) => db.query(`UPDATE trees SET ${columns} WHERE id = ?`).run(...Object.values(fields), id));
  }

  /** Their paths are relative to the tree. One with no head is a file that the tree has deleted. */
  filesOf(id: string): Stored[] {
    return this.store.all("SELECT path, head, blob FROM tree_files WHERE tree = ? ORDER BY path", id);
  }

  /** Without a state, the file is as the commit has it. */
  setFile(id: string, path: string, state: FileState | undefined): void {
    this.store.write((db) => {
      if (this.get(id)?.removed_at !== null) return;
      const [old] = this.store.all<Stored>(
        "DELETE FROM tree_files WHERE tree = ? AND path = ? RETURNING blob",
        id,
        path,
      );
      const now = state && this.blobs.put(path, state);
      if (now) db.query("INSERT INTO tree_files VALUES (?, ?, ?, ?)").run(id, path, now.head, now.blob);
      removeIfUnused(this.store, [old?.blob]);
    });
  }

  delete(id: string): void {
    this.store.write((db) => {
      const blobs = this.filesOf(id).map(({ blob }) => blob);
      db.query("DELETE FROM tree_files WHERE tree = ?").run(id);
      db.query("DELETE FROM trees WHERE id = ?").run(id);
      removeIfUnused(this.store, blobs);
    });
  }
}

/** What the log holds, and how its rows are read. */
import type { Store } from "../lib/store/store";
import type { Stored } from "./blobs";
import type { Verdict } from "./fold";
import type { Doubt } from "./weave/weave";

/**
 * Claude's: `edit` (its edit tools), `accepted` (an edit that the user accepted as a proposal), `command` and `apply`
 * (the work of a worktree, brought into the user's project).
 * The user's: `write` (a save, a rename), `keep`, `revert` and `undo`. `commit` is a keep that git's history gave.
 */
export type Kind = "edit" | "accepted" | "command" | "apply" | "write" | "commit" | "keep" | "revert" | "undo";

/** How many of the last keeps, and of the last reverts, can be undone. */
export const MAX_UNDOS = 100;

/** What one operation did to one file. */
export interface FileChange {
  file: number;
  operation: number;
  kind: Kind;
  /** Set where the change is Claude's. */
  turn: number | null;
  undoes: number | null;
  /** Names the Neovim that logged it, for as long as that runs. */
  editor: string;
  startedAt: number;
  time: number;
  project: string;
  before: Stored;
  after: Stored;
  added: number;
  removed: number;
  doubt: Doubt | undefined;
  verdict: Verdict | undefined;
  /** The file matches `exclude`, and its text has been dropped. */
  withheld: boolean;
}

type Row = Omit<FileChange, "before" | "after" | "doubt" | "verdict" | "withheld"> &
  Stored & {
    path_before: string;
    head_before: string | null;
    blob_before: string | null;
    doubt: Doubt | null;
    verdict: string | null;
    withheld: number;
  };

function toChange({ path_before, head_before, blob_before, path, head, blob, ...row }: Row): FileChange {
  return {
    ...row,
    before: { path: path_before, head: head_before, blob: blob_before },
    after: { path, head, blob },
    doubt: row.doubt ?? undefined,
    verdict: row.verdict ? JSON.parse(row.verdict) : undefined,
    withheld: row.withheld !== 0,
  };
}

/** True for a row of `changes` that no undo has taken back. */
const STANDS = `NOT EXISTS (SELECT 1 FROM operations AS undo JOIN changes AS undone ON undone.operation = undo.id
  WHERE undo.undoes = changes.operation AND undone.file = changes.file)`;

/** Reads the log. Each list of changes has the oldest first. */
export class Operations {
  constructor(private readonly store: Store) {}

  /** The newest operation's id. */
  get last(): number {
    return this.store.all<{ id: number }>("SELECT id FROM operations ORDER BY id DESC LIMIT 1")[0]?.id ?? 0;
  }

  kindOf(operation: number): Kind | undefined {
    return this.store.all<{ kind: Kind }>("SELECT kind FROM operations WHERE id = ?", operation)[0]?.kind;
  }

  of(operation: number): FileChange[] {
    return this.#changes("operation = ?", operation);
  }

  ofFile(file: number, after = 0): FileChange[] {
    return this.#changes("file = ? AND operation > ?", file, after);
  }

  one(file: number, operation: number): FileChange | undefined {
    return this.#changes("file = ? AND operation = ?", file, operation)[0];
  }

  /** The ids of `ofFile`'s operations, which are far quicker to read. */
  idsOfFile(file: number): number[] {
    const query = "SELECT operation FROM changes WHERE file = ? ORDER BY operation";
    return this.store.all<{ operation: number }>(query, file).map(({ operation }) => operation);
  }

  /** The paths that the file has been moved away from. */
  formerPathsOf(file: number): string[] {
    const query = "SELECT DISTINCT path_before AS former FROM changes WHERE file = ? AND path_before != path";
    return this.store.all<{ former: string }>(query, file).map(({ former }) => former);
  }

  /** How many lines all of Claude's changes have added to the file. */
  linesAddedTo(file: number): number {
    return this.store.all<{ sum: number }>("SELECT total(added) AS sum FROM changes WHERE file = ?", file)[0]?.sum ?? 0;
  }

  ofTurn(turn: number, project: string): FileChange[] {
    return this.#changes("turn = ? AND project = ?", turn, project);
  }

  ofFileInTurn(file: number, turn: number, project: string): FileChange[] {
    return this.#changes("file = ? AND turn = ? AND project = ?", file, turn, project);
  }

  /** What other Neovims have logged since that operation. */
  ofOthers(editor: string, after: number): FileChange[] {
    return this.#changes("operations.id > ? AND editor != ?", after, editor);
  }

  /** The verdicts on a project's files that have not been undone. */
  verdictsIn(project: string): FileChange[] {
    return this.#changes(`kind IN ('keep', 'revert', 'commit') AND project = ? AND ${STANDS}`, project);
  }

  /** The keeps or the reverts that an undo can still reach, newest first. */
  undoable(kind: "keep" | "revert"): { id: number; editor: string }[] {
    return this.store.all("SELECT id, editor FROM operations WHERE kind = ? ORDER BY id DESC LIMIT ?", kind, MAX_UNDOS);
  }

  /** What is left to undo of a verdict. */
  standing(verdict: number): FileChange[] {
    return this.#changes(`operation = ? AND ${STANDS}`, verdict);
  }

  #changes(condition: string, ...values: (string | number)[]): FileChange[] {
    const query = `SELECT changes.*, kind, turn, undoes, editor, started_at AS startedAt, time
      FROM changes JOIN operations ON operations.id = operation WHERE ${condition} ORDER BY operation, path`;
    return this.store.all<Row>(query, ...values).map(toChange);
  }
}

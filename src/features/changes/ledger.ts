import type { Database } from "bun:sqlite";
import { sep } from "node:path";
import { z } from "zod";
import type { Store } from "../../lib/store/store";
import { MIB } from "../../lib/system/files";
import { EMPTY, type History, hunksOf } from "./history";
import type { Cell } from "./weave";

export const MAX_AGE_MS = 30 * 24 * 3600 * 1000;
export const MAX_STORED_BYTES = 512 * MIB;
const MAX_UNDOS = 20;

/** A run of cells with the same marks. Their texts lie one after another in the row's `bytes`. */
const Span = z.object({
  lengths: z.array(z.int()),
  added: z.int().optional(),
  removed: z.int().optional(),
  user: z.enum(["gone", "instead"]).optional(),
});
const Layout = z.object({
  changes: z.array(z.object({ session: z.string(), turn: z.number(), startedAt: z.number(), byCommand: z.boolean() })),
  head: z.array(Span),
  body: z.array(Span),
  lost: z.int().optional(),
  commit: z.string().optional(),
  owner: z.int(),
});

export interface Entry {
  path: string;
  history: History;
  /** What git had checked out when the entry was last known to be unreviewed. */
  commit?: string | undefined;
  /** The pid of the Neovim that last recorded a change. */
  owner: number;
  updatedAt: number;
}

interface Row {
  path: string;
  updated_at: number;
  layout: string;
  bytes: Uint8Array;
}

function spansOf(cells: Cell[]): z.infer<typeof Span>[] {
  const spans: z.infer<typeof Span>[] = [];
  for (const { text, added, removed, user } of cells) {
    const last = spans.at(-1);
    if (last && last.added === added && last.removed === removed && last.user === user) last.lengths.push(text.length);
    else spans.push({ lengths: [text.length], added, removed, user });
  }
  return spans;
}

function toRow({ path, history, commit, owner, updatedAt }: Entry): Row {
  const { head, body, ...rest } = history;
  const layout = JSON.stringify({ ...rest, commit, owner, head: spansOf(head), body: spansOf(body) });
  return {
    path,
    updated_at: updatedAt,
    layout,
    bytes: Buffer.from([...head, ...body].map(({ text }) => text).join(""), "latin1"),
  };
}

function toEntry(row: Row): Entry {
  const { head, body, commit, owner, ...rest } = Layout.parse(JSON.parse(row.layout));
  const text = Buffer.from(row.bytes).toString("latin1");
  let at = 0;
  const take = (length: number): string => {
    at += length;
    return text.slice(at - length, at);
  };
  const cells = (spans: typeof head): Cell[] =>
    spans.flatMap(({ lengths, added, removed, user }) =>
      lengths.map((length) => ({ text: take(length), added, removed, user })),
    );
  return {
    path: row.path,
    commit,
    owner,
    updatedAt: row.updated_at,
    history: { ...rest, head: cells(head), body: cells(body) },
  };
}

/** The unreviewed changes in the store. It is read at each use, since another Neovim may have written it. */
export class Ledger {
  constructor(
    private readonly store: Store,
    /** Neovim's pid, and its folder: a file outside every workspace is listed where its Claude ran. */
    private readonly here: { pid: number; root(): string },
  ) {}

  get(path: string): Entry | undefined {
    return this.store.exists ? this.store.read((db) => this.#get(db, path)) : undefined;
  }

  paths(folders: string[]): string[] {
    if (!this.store.exists) return [];
    const prefixes = folders.map((folder) => (folder.endsWith(sep) ? folder : folder + sep));
    const rows = this.store.read((db) =>
      db.query<{ path: string; root: string }, []>("SELECT path, root FROM changes ORDER BY path").all(),
    );
    return rows
      .filter(({ path, root }) => folders.includes(root) || prefixes.some((prefix) => path.startsWith(prefix)))
      .map(({ path }) => path);
  }

  /** Changes one file's entry in a transaction. An entry with no hunk left is removed. */
  update(path: string, change: (entry: Entry) => Partial<Entry>): Entry {
    return this.store.write((db) => {
      const before = this.#get(db, path) ?? { path, history: EMPTY, owner: this.here.pid, updatedAt: Date.now() };
      const entry = { ...before, ...change(before) };
      if (!hunksOf(entry.history).length) db.query("DELETE FROM changes WHERE path = ?").run(path);
      else {
        db.query(
          `INSERT INTO changes VALUES ($path, $root, $updated_at, $layout, $bytes)
           ON CONFLICT DO UPDATE SET updated_at = $updated_at, layout = $layout, bytes = $bytes`,
        ).run({ ...toRow(entry), root: this.here.root() });
      }
      return entry;
    });
  }

  /** The last turn that changed anything from this folder: this Neovim's own, if it has had one. */
  get lastTurn(): number | undefined {
    const query = "SELECT turn FROM turns WHERE root = ? ORDER BY neovim = ? DESC, updated_at DESC";
    return this.store.exists
      ? this.store.read(
          (db) => db.query<{ turn: number }, [string, number]>(query).get(this.here.root(), this.here.pid)?.turn,
        )
      : undefined;
  }

  set lastTurn(turn: number) {
    this.store.write((db) =>
      db.query("REPLACE INTO turns VALUES (?, ?, ?, ?)").run(this.here.root(), this.here.pid, turn, Date.now()),
    );
  }

  /** Saves an entry as it was before a revert. `result` names the state in which the revert leaves the file. */
  saveUndo(batch: number, entry: Entry, result: string): void {
    const row = {
      ...toRow({ ...entry, updatedAt: Date.now() }),
      batch,
      result,
      root: this.here.root(),
      neovim: this.here.pid,
    };
    this.store.write((db) =>
      db
        .query("REPLACE INTO reverts VALUES ($batch, $path, $root, $updated_at, $result, $layout, $bytes, $neovim)")
        .run(row),
    );
  }

  /** The files of the last revert made from this folder, this Neovim's own first. */
  lastUndo(): { batch: number; entry: Entry; result: string }[] {
    const query = `SELECT * FROM reverts WHERE root = ?1 AND batch =
      (SELECT batch FROM reverts WHERE root = ?1 ORDER BY neovim = ?2 DESC, batch DESC)`;
    const rows = this.store.read((db) =>
      db.query<Row & { batch: number; result: string }, [string, number]>(query).all(this.here.root(), this.here.pid),
    );
    return rows.map((row) => ({ batch: row.batch, result: row.result, entry: toEntry(row) }));
  }

  dropUndo(batch: number, path: string): void {
    this.store.write((db) => db.query("DELETE FROM reverts WHERE batch = ? AND path = ?").run(batch, path));
  }

  /** Keeps the store within its age and size, oldest out first. Gives how many files the size cost their undo. */
  prune(now: number, maxBytes = MAX_STORED_BYTES): number {
    return this.store.write((db) => {
      for (const table of ["changes", "reverts", "turns", "commands"])
        db.query(`DELETE FROM ${table} WHERE updated_at < ?`).run(now - MAX_AGE_MS);
      db.query(
        "DELETE FROM reverts WHERE batch < (SELECT DISTINCT batch FROM reverts ORDER BY batch DESC LIMIT 1 OFFSET ?)",
      ).run(MAX_UNDOS - 1);
      const trim = (table: string, bytes: number): number =>
        db
          .query(
            `DELETE FROM ${table} WHERE rowid IN (SELECT id FROM
             (SELECT rowid AS id, sum(length(bytes)) OVER (ORDER BY updated_at DESC, rowid DESC) AS total FROM ${table})
           WHERE total > ?)`,
          )
          .run(bytes).changes;
      trim("reverts", maxBytes / 4);
      return trim("changes", (maxBytes * 3) / 4);
    });
  }

  #get(db: Database, path: string): Entry | undefined {
    const row = db.query<Row, [string]>("SELECT * FROM changes WHERE path = ?").get(path);
    return row ? toEntry(row) : undefined;
  }
}

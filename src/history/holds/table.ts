import type { Database } from "bun:sqlite";
import { sep } from "node:path";
import type { Store } from "../../lib/store/store";
import { isRunning } from "../../lib/system/process";
import * as rules from "./rules";

interface Row extends Omit<rules.Hold, "holder" | "landed">, rules.Holder {
  landed: number;
}

const SELECT = `SELECT key, path, taken_at AS takenAt, landed, in_flight AS inFlight, content,
  id, name, pid, started, neovim, expires_at AS expiresAt FROM holds JOIN holders ON holder = id`;
const AMONG = `${SELECT} WHERE key IN (SELECT value FROM json_each(?))`;

function toHold({ id, name, pid, started, neovim, expiresAt, landed, ...hold }: Row): rules.Hold {
  return { ...hold, landed: landed !== 0, holder: { id, name, pid, started, neovim, expiresAt } };
}

/** The holds in the store. Each method is one transaction. */
export class HoldTable {
  constructor(
    private readonly store: Store,
    private readonly clock: () => number = Date.now,
  ) {}

  /** Gives the hold as it is afterwards: the claimant's, or the one that refuses it. */
  claim(file: Pick<rules.Hold, "key" | "path">, claimant: rules.Holder, settled?: rules.Hold): rules.Hold {
    return this.store.write((db) => {
      const hold = rules.claim(this.#get(db, file.key), file, claimant, this.#facts(settled, claimant));
      if (hold.holder.id !== claimant.id) return hold;
      this.#wake(db, claimant);
      this.#put(db, hold);
      return hold;
    });
  }

  /**
   * Call it when a tool has ended. It ends the tool's claims, and holds each written file that nobody else holds. Gives
   * the hold on each written file.
   */
  land(
    written: { file: Pick<rules.Hold, "key" | "path">; content: string }[],
    claimed: string[],
    holder: rules.Holder,
  ): { hold: rules.Hold; content: string }[] {
    if (!written.length && !claimed.length) return [];
    return this.store.write((db) => {
      const unclaimed = written.some(({ file }) => !claimed.includes(file.key));
      if (unclaimed) this.#wake(db, holder);
      const facts = this.#facts(undefined, holder);
      const rows = db.query<Row, [string]>(AMONG).all(JSON.stringify(written.map(({ file }) => file.key)));
      const before = new Map(rows.map((row) => [row.key, toHold(row)]));
      const holds = written.map(({ file, content }) => {
        const known = before.get(file.key);
        const hold = known && claimed.includes(file.key) ? known : rules.claim(known, file, holder, facts);
        const next = hold.holder.id === holder.id && rules.finish(hold, content);
        if (next) this.#put(db, next);
        return { hold, content };
      });
      const landed = new Set(written.map(({ file }) => file.key));
      for (const key of new Set(claimed).difference(landed)) this.finish(key, holder.id, undefined);
      return holds;
    });
  }

  /** One of the holder's edits has ended: with the file's digest if it landed. */
  finish(key: string, holder: string, content: string | undefined): void {
    this.store.write((db) => {
      const hold = this.#get(db, key);
      if (hold?.holder.id !== holder) return;
      const next = rules.finish(hold, content);
      if (next) this.#put(db, next);
      else db.query("DELETE FROM holds WHERE key = ?").run(key);
    });
  }

  /** The holds that have not lapsed: all, or those of one file or folder. */
  live(under?: string): rules.Hold[] {
    if (!this.store.exists) return [];
    const folder = under?.endsWith(sep) ? under : `${under}${sep}`;
    const rows = this.store.read((db) => {
      if (under === undefined) return db.query<Row, []>(`${SELECT} ORDER BY key`).all();
      const query = db.query<Row, string[]>(`${SELECT} WHERE key = ? OR (key >= ? AND key < ?) ORDER BY key`);
      return query.all(under, folder, `${folder}\u{10ffff}`);
    });
    return this.#unlapsed(rows);
  }

  /** As `live`, for these files. */
  liveAmong(keys: string[]): rules.Hold[] {
    return this.#unlapsed(this.store.all<Row>(AMONG, JSON.stringify(keys)));
  }

  #unlapsed(rows: Row[]): rules.Hold[] {
    if (!rows.length) return [];
    const facts = this.#facts(undefined);
    return rows.map(toHold).filter(({ holder }) => !rules.hasLapsed(holder, facts.now, facts.isAlive(holder)));
  }

  /** The holder's holds that were written last. */
  latestOf(holder: string, count: number): rules.Hold[] {
    return this.store
      .all<Row>(`${SELECT} WHERE holder = ? ORDER BY holds.rowid DESC LIMIT ?`, holder, count)
      .map(toHold);
  }

  /** Removes the holds that git has ended, unless their holders have written again since it said so. */
  settle(settled: rules.Hold[]): void {
    if (!settled.length) return;
    this.store.write((db) => {
      const facts = this.#facts(undefined);
      for (const seen of settled) {
        const hold = this.#get(db, seen.key);
        if (hold && rules.hasEnded(hold, { ...facts, settled: seen }))
          db.query("DELETE FROM holds WHERE key = ?").run(hold.key);
      }
    });
  }

  release(key: string): void {
    this.store.write((db) => db.query("DELETE FROM holds WHERE key = ?").run(key));
  }

  releaseAll(holder: string): void {
    if (this.store.exists) this.store.write((db) => this.#dropHolder(db, holder));
  }

  /**
   * A prompt stops the idle clock, though not for holds that have already lapsed. This also opens the store, so that the
   * turn's first tool does not wait for that.
   */
  wake(holder: rules.Holder): void {
    this.store.write((db) => this.#wake(db, holder));
  }

  /** The turn is over: edits that have not landed never will, and the idle clock starts, if it is not running. */
  rest(holder: string, idleMs: number): void {
    if (this.store.exists) this.store.write((db) => this.#rest(db, holder, idleMs));
  }

  /** Removes dead and idle holders. One that is not among those that are `heard` counts as idle from now. */
  sweep(idleMs: number, heard: string[]): void {
    if (!this.store.exists) return;
    this.store.write((db) => {
      for (const holder of db.query<rules.Holder, []>("SELECT *, expires_at AS expiresAt FROM holders").all()) {
        if (rules.hasLapsed(holder, this.clock(), isRunning(holder.pid, holder.started)))
          this.#dropHolder(db, holder.id);
        else if (!heard.includes(holder.id)) this.#rest(db, holder.id, idleMs);
      }
    });
  }

  /** The system need not be asked whether `caller` is running. */
  #facts(settled: rules.Hold | undefined, caller?: rules.Holder): rules.Facts {
    const running = new Map<string, boolean>(caller ? [[caller.id, true]] : []);
    const isAlive = (holder: rules.Holder): boolean => {
      if (!running.has(holder.id)) running.set(holder.id, isRunning(holder.pid, holder.started));
      return running.get(holder.id) === true;
    };
    return { now: this.clock(), isAlive, settled };
  }

  #get(db: Database, key: string): rules.Hold | undefined {
    const row = db.query<Row, [string]>(`${SELECT} WHERE key = ?`).get(key);
    return row ? toHold(row) : undefined;
  }

  #put(db: Database, { key, path, holder, takenAt, landed, inFlight, content }: rules.Hold): void {
    db.query("REPLACE INTO holds VALUES (?, ?, ?, ?, ?, ?, ?)").run(
      key,
      path,
      holder.id,
      takenAt,
      Number(landed),
      inFlight,
      content,
    );
  }

  #wake(db: Database, { id, name, pid, started, neovim }: rules.Holder): void {
    if (db.query("SELECT 1 FROM holders WHERE id = ? AND expires_at <= ?").get(id, this.clock()))
      this.#dropHolder(db, id);
    db.query("REPLACE INTO holders VALUES (?, ?, ?, ?, ?, NULL)").run(id, name, pid, started, neovim);
  }

  #rest(db: Database, holder: string, idleMs: number): void {
    // Spelled as in the index `unfinished_holds`.
    const unfinished = "holder = ? AND (in_flight OR NOT landed)";
    db.query(`DELETE FROM holds WHERE ${unfinished} AND NOT landed`).run(holder);
    db.query(`UPDATE holds SET in_flight = 0 WHERE ${unfinished}`).run(holder);
    db.query("UPDATE holders SET expires_at = ? WHERE id = ? AND expires_at IS NULL").run(
      Math.round(this.clock() + idleMs),
      holder,
    );
  }

  #dropHolder(db: Database, holder: string): void {
    db.query("DELETE FROM holds WHERE holder = ?").run(holder);
    db.query("DELETE FROM holders WHERE id = ?").run(holder);
  }
}

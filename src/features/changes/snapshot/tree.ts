import { readdirSync, type Stats } from "node:fs";
import { join } from "node:path";
import {
  ABSENT,
  type FileState,
  lstatIfThere,
  MAX_UNDO_BYTES,
  readState,
  stampOf,
} from "../../../lib/system/file-state";
import { MIB } from "../../../lib/system/files";
import { FolderWatcher } from "./folder-watcher";
import { Ignores } from "./ignores";
import { Pack, type Packed } from "./pack";

export const LIMITS = {
  /** Files and folders. */
  entries: 100_000,
  /** For files up to 1 MiB, and for larger ones, so that a few videos cannot crowd out the source. */
  smallBytes: 256 * MIB,
  largeBytes: 128 * MIB,
};
/** From this size on, looking at every file for each command would be slow, so folders are watched. */
const WATCH_FROM_ENTRIES = 1500;
const SLICE_MS = 10;

/** A file as it was last seen. Without `saved`, it was past a limit or unreadable. */
export interface Seen {
  stamp: string;
  saved?: (Packed & { mode: number | undefined }) | undefined;
}

interface Folder {
  identity: number;
  /** A name is judged once: a file that an edit of .gitignore uncovers must not look newly created. */
  entries: Map<string, Seen | "folder" | "left out">;
}

/** A copy of the files under one folder, kept up to date by `refresh`, to tell what a shell command changed. */
export class Tree {
  /** Whether a limit has left something out. */
  incomplete = false;
  readonly #folders = new Map<string, Folder>();
  readonly #pack: Pack;
  readonly #used = { entries: 0, smallBytes: 0, largeBytes: 0 };
  #ignores: Ignores | undefined;
  #watcher: FolderWatcher | undefined;
  #closed = false;

  constructor(
    readonly root: string,
    private readonly tempFolder: string,
    private readonly isExcluded: (path: string) => boolean,
    private readonly limits = LIMITS,
  ) {
    this.#pack = new Pack(tempFolder);
  }

  /** Old copies are never reclaimed, so a tree that has seen much change is best made anew. */
  get isBloated(): boolean {
    return this.#pack.size > 2 * (this.limits.smallBytes + this.limits.largeBytes);
  }

  /** Gives each file that has changed since the last call, as it was then (undefined: it was not there). One call at a time. */
  async refresh(): Promise<Map<string, Seen | undefined>> {
    const isFirst = !this.#ignores;
    const ignores = this.#ignores ?? (await Ignores.of(this.root));
    this.#ignores = ignores;
    const changed = new Map<string, Seen | undefined>();
    const queue = new Set(isFirst ? [this.root] : [...((await this.#watcher?.take()) ?? this.#folders.keys())].sort());
    if (isFirst) this.#folders.set(this.root, { identity: 0, entries: new Map() });
    ignores.forget();
    let pauseAt = performance.now() + SLICE_MS;
    for (const folder of queue) {
      if (performance.now() > pauseAt) {
        await new Promise(setImmediate);
        pauseAt = performance.now() + SLICE_MS;
      }
      if (this.#closed) return new Map();
      queue.delete(folder);
      this.#scan(folder, ignores, changed, queue);
      if (!this.#watcher && process.platform === "linux" && this.#used.entries >= WATCH_FROM_ENTRIES)
        this.#startWatching(queue);
    }
    return isFirst ? new Map() : changed;
  }

  stateOf(seen: Seen | undefined): FileState {
    if (!seen?.saved) return seen ? { kind: "unsaved", stamp: seen.stamp } : ABSENT;
    const [bytes, mode] = [this.#pack.get(seen.saved), seen.saved.mode];
    return mode === undefined ? { kind: "link", bytes } : { kind: "file", mode, bytes };
  }

  close(): void {
    this.#closed = true;
    this.#watcher?.close();
    this.#pack.close();
  }

  /** What changed before a folder was watched is found by one more look at it. */
  #startWatching(queue: Set<string>): void {
    this.#watcher = new FolderWatcher(this.tempFolder);
    for (const folder of this.#folders.keys()) {
      this.#watcher.watch(folder);
      queue.add(folder);
    }
  }

  #scan(path: string, ignores: Ignores, changed: Map<string, Seen | undefined>, queue: Set<string>): void {
    const entries = this.#folders.get(path)?.entries;
    const names = entries && attempt(() => readdirSync(path));
    if (!entries || !names) return;
    if (!entries.size && this.#used.entries + names.length > this.limits.entries) {
      this.incomplete = true;
      this.#folders.delete(path); // for good: files that were never seen must not look created later
      this.#watcher?.unwatch(path);
      return;
    }
    for (const name of new Set([...entries.keys(), ...names])) {
      const [child, known] = [join(path, name), entries.get(name)];
      const stat = attempt(() => lstatIfThere(child) ?? null);
      if (stat === undefined || (stat && this.#isUnchanged(child, known, stat))) continue;
      if (known) this.#drop(child, known, changed);
      if (!stat) entries.delete(name);
      else if (!known && (ignores.has(path, name, stat.isDirectory()) || this.isExcluded(child)))
        entries.set(name, "left out");
      else entries.set(name, this.#take(child, stat, changed, queue));
    }
  }

  #isUnchanged(path: string, known: Seen | "folder" | "left out" | undefined, stat: Stats): boolean {
    if (known !== "folder") return known === "left out" || known?.stamp === stampOf(stat);
    const folder = this.#folders.get(path);
    return stat.isDirectory() && (!folder || folder.identity === identityOf(stat));
  }

  #take(
    path: string,
    stat: Stats,
    changed: Map<string, Seen | undefined>,
    queue: Set<string>,
  ): Seen | "folder" | "left out" {
    if (!stat.isDirectory() && !stat.isFile() && !stat.isSymbolicLink()) return "left out";
    this.#used.entries++;
    if (stat.isDirectory()) {
      this.#folders.set(path, { identity: identityOf(stat), entries: new Map() });
      this.#watcher?.watch(path);
      queue.add(path);
      return "folder";
    }
    if (!changed.has(path)) changed.set(path, undefined);
    const budget = budgetOf(stat.size);
    const fits = stat.size <= MAX_UNDO_BYTES && this.#used[budget] + stat.size <= this.limits[budget];
    const state = fits ? readState(path, stat) : undefined;
    const packed = state && "bytes" in state ? this.#pack.add(state.bytes) : undefined;
    if (packed) this.#used[budgetOf(packed.length)] += packed.length;
    else if (stat.size <= MAX_UNDO_BYTES && state?.kind !== "unsaved") this.incomplete = true;
    return {
      stamp: stampOf(stat),
      saved: packed && { ...packed, mode: state?.kind === "file" ? state.mode : undefined },
    };
  }

  #drop(path: string, known: Seen | "folder" | "left out", changed: Map<string, Seen | undefined>): void {
    if (known === "left out") return;
    this.#used.entries--;
    if (known !== "folder") {
      if (!changed.has(path)) changed.set(path, known);
      if (known.saved) this.#used[budgetOf(known.saved.length)] -= known.saved.length;
      return;
    }
    for (const [name, entry] of this.#folders.get(path)?.entries ?? []) this.#drop(join(path, name), entry, changed);
    this.#folders.delete(path);
    this.#watcher?.unwatch(path);
  }
}

const budgetOf = (size: number): "smallBytes" | "largeBytes" => (size > MIB ? "largeBytes" : "smallBytes");

/** A folder that is removed and made again often gets the same inode, but it needs a new watch. */
const identityOf = ({ ino, birthtimeMs }: Stats): number => ino + birthtimeMs;

/** Undefined where the system refuses, which leaves what is known of that path as it is. */
function attempt<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

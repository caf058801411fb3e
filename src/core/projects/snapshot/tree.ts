import { readdirSync, type Stats } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { lstatIfThere, stampOf } from "../../../lib/system/file-state";
import { hasInotify } from "../../../lib/system/platform";
import { CleanFiles, Rows } from "./clean-files";
import { Contents, isRecent, type Seen } from "./contents";
import { Delta } from "./delta";
import { FolderWatcher } from "./folder-watcher";
import { Ignores } from "./ignores";
import type { Limits } from "./limits";
import { Pack } from "./pack";
import { Pauses } from "./pauses";
import { Repositories, type Source } from "./repositories";
import { folderKey } from "./repository";

/** With so many files to copy, as after a switch of branch, it is quicker to ask git anew which it has. */
const MAX_UNCOPIED = 5000;

type Entry = Seen | "folder" | "left out";

interface Folder {
  identity: number;
  mode: number;
  /** Changes when a name in it does. Undefined if that cannot be relied on. */
  stamp?: string | undefined;
  /** The files that git has. */
  clean?: CleanFiles;
  /** All other names. Each is judged once: a file that an edit of .gitignore uncovers must not look newly created. */
  entries: Map<string, Entry>;
}

/** One pass over the folders that may have changed. */
interface Look {
  ignores: Ignores;
  queue: Set<string>;
  changed: Delta;
  /** In the first look: the repository of each folder in the queue. */
  sources?: Map<string, Source | undefined>;
  /** Which clean files must be copied after all. */
  isConverted?: (path: string) => boolean;
}

/** What the files under one folder are, kept up to date by `refresh`, to tell what a shell command changed. */
export class Tree {
  readonly contents: Contents;
  readonly repositories: Repositories;
  readonly #folders = new Map<string, Folder>();
  readonly #pack: Pack;
  #entries = 0;
  #hasSkipped = false;
  #ignores: Ignores | undefined;
  #watcher: FolderWatcher | undefined;
  #closed = false;

  constructor(
    readonly root: string,
    private readonly tempFolder: string,
    private readonly isExcluded: (path: string) => boolean,
    private readonly limits: Limits,
  ) {
    this.#pack = new Pack(tempFolder);
    this.contents = new Contents(this.#pack, limits);
    this.repositories = new Repositories(root, tempFolder, isExcluded, limits);
  }

  /** Whether a limit has left something out. */
  get incomplete(): boolean {
    return this.#hasSkipped || this.contents.incomplete;
  }

  /** Old copies are never reclaimed, so a tree that has seen much change is best made anew. */
  get isStale(): boolean {
    if (this.repositories.giveFiles && this.contents.uncopied > MAX_UNCOPIED) return true;
    return this.#pack.size > 2 * (this.limits.smallBytes + this.limits.largeBytes);
  }

  hasFolder(path: string): boolean {
    return path === this.root ? !!statOf(path) : this.#folders.has(path);
  }

  /** Gives what has changed since the last call. One call at a time. */
  async refresh(): Promise<Delta> {
    const ignores = this.#ignores;
    if (!ignores) return this.#lookFirst().then(() => new Delta());
    const suspects = (await this.#watcher?.take()) ?? (await this.#poll());
    const [root, stat] = [this.#folders.get(this.root), statOf(this.root)];
    const changed = new Delta();
    // The root has no folder above it to notice that it was replaced.
    if (root && root.identity !== (stat ? identityOf(stat) : 0)) {
      changed.addFolder(this.root, root.identity ? root.mode : undefined);
      root.identity = stat ? identityOf(stat) : 0;
      if (stat) this.#watcher?.watch(this.root);
      suspects.add(this.root);
    }
    const look: Look = { ignores, queue: new Set([...suspects].sort()), changed };
    ignores.forget();
    await this.#look(look);
    return look.changed;
  }

  close(): void {
    this.#closed = true;
    this.#watcher?.close();
    this.repositories.close();
    this.contents.close();
    this.#pack.close();
  }

  async #lookFirst(): Promise<void> {
    const stat = statOf(this.root);
    const [ignores, source] = await Promise.all([
      Ignores.of(this.root),
      statOf(join(this.root, ".git")) && this.repositories.open(this.root),
    ]);
    this.#ignores = ignores;
    this.#folders.set(this.root, { identity: stat ? identityOf(stat) : 0, mode: stat?.mode ?? 0, entries: new Map() });
    const sources = new Map([[this.root, source ?? undefined]]);
    await this.#look({ ignores, queue: new Set([this.root]), changed: new Delta(), sources });
    for (const { ignored, folders, isConverted } of await this.repositories.findings()) {
      for (const path of ignored) ignores.track(path);
      await this.#look({ ignores, queue: new Set(folders), changed: new Delta(), isConverted });
    }
  }

  /** The folders that may have changed, without a watcher. Git checks the clean files several times faster than we can. */
  async #poll(): Promise<Set<string>> {
    const [touching, suspects, pauses] = [this.repositories.touchedFiles(), new Set<string>(), new Pauses()];
    for (const [path, folder] of this.#folders) {
      if (pauses.isDue) await pauses.take();
      if (!this.#looksSame(path, folder)) suspects.add(path);
    }
    const touched = await touching;
    for (const path of touched ?? [])
      if (!this.#folders.get(dirname(path))?.entries.has(basename(path))) suspects.add(dirname(path));
    return touched ? suspects : new Set(this.#folders.keys());
  }

  #looksSame(path: string, { stamp, entries }: Folder): boolean {
    const stat = statOf(path);
    if (!stat || stampOf(stat) !== stamp) return false;
    for (const [name, known] of entries) {
      if (typeof known === "string") continue;
      const file = statOf(join(path, name));
      if (!file || known.isRacy || stampOf(file) !== known.stamp) return false;
    }
    return true;
  }

  async #look(look: Look): Promise<void> {
    const pauses = new Pauses();
    for (const path of look.queue) {
      if (pauses.isDue) await pauses.take();
      if (this.#closed) return;
      look.queue.delete(path);
      const folder = this.#folders.get(path);
      const names = folder && this.#list(path, folder);
      if (!folder || !names) continue;
      if (look.sources?.has(path) && path !== this.root && names.has(".git"))
        look.sources.set(path, (await this.repositories.open(path)) ?? look.sources.get(path));
      if (this.#closed) return;
      this.#scan(path, folder, names, look);
      if (!this.#watcher && this.#entries >= this.limits.watchFromEntries && hasInotify()) this.#startWatching(look);
    }
  }

  /** What changed before a folder was watched is found by one more look at it. */
  #startWatching({ queue }: Look): void {
    this.#watcher = new FolderWatcher(this.tempFolder);
    for (const folder of this.#folders.keys()) {
      this.#watcher.watch(folder);
      queue.add(folder);
    }
  }

  /** The names in a folder. Undefined where it is unreadable, or past the limit. */
  #list(path: string, folder: Folder): Set<string> | undefined {
    const stat = statOf(path);
    const stamp = stat && !isRecent(stat.ctimeMs) ? stampOf(stat) : undefined;
    const names = stat === null ? [] : namesIn(path);
    folder.stamp = names ? stamp : undefined;
    if (stat?.isDirectory() && identityOf(stat) === folder.identity) folder.mode = stat.mode;
    if (!names) return undefined;
    if (folder.clean || folder.entries.size || this.#entries + names.length <= this.limits.entries)
      return new Set(names);
    this.#hasSkipped = true;
    this.#folders.delete(path); // for good: files that were never seen must not look created later
    this.#watcher?.unwatch(path);
    return undefined;
  }

  #scan(path: string, folder: Folder, names: Set<string>, look: Look): void {
    const { entries } = folder;
    const source = look.sources?.get(path);
    look.sources?.delete(path);
    const tracked = source && this.#findClean(path, folder, names, source);
    if (!source) this.#checkClean(path, folder, names, look);

    for (const name of new Set([...entries.keys(), ...names])) {
      const [child, known] = [join(path, name), entries.get(name)];
      const stat = names.has(name) ? statOf(child) : null;
      if (stat === undefined || (stat && known && this.#isUnchanged(child, known, stat))) continue;
      if (known) this.#drop(child, known, look);
      if (!stat) {
        entries.delete(name);
        continue;
      }
      const isTracked =
        tracked?.has(name) || (stat.isDirectory() && source?.index.hasFolder(folderKey(source.repository, child)));
      const isLeftOut =
        !known && ((!isTracked && look.ignores.has(path, name, stat.isDirectory())) || this.isExcluded(child));
      const entry = isLeftOut ? "left out" : this.#take(child, stat, look);
      entries.set(name, entry);
      if (entry === "folder") look.sources?.set(child, source);
    }
  }

  /** Takes the files that git has out of `names`, and gives the other names that it tracks. */
  #findClean(path: string, folder: Folder, names: Set<string>, { repository, index, givesFiles }: Source): Set<string> {
    const entries = index.entriesIn(folderKey(repository, path));
    const [rows, prefix, others] = [Rows.withRoomFor(entries.length, repository), join(path, sep), new Set<string>()];
    for (const entry of entries) {
      const name = index.nameOf(entry);
      const stat = givesFiles && names.has(name) && statOf(prefix + name);
      if (stat && index.isClean(entry, stat)) {
        rows.add(name, stat, index, entry);
        names.delete(name);
      } else others.add(name);
    }
    this.#entries += rows.names.length;
    if (rows.names.length) {
      folder.clean = new CleanFiles(path, rows, this.#pack);
      this.repositories.add(folder.clean);
    }
    return others;
  }

  /** Takes the files that are still clean out of `names`. Those that are not become ordinary entries. */
  #checkClean(path: string, { clean, entries }: Folder, names: Set<string>, { isConverted }: Look): void {
    const [rows, prefix] = [clean?.load(), join(path, sep)];
    rows?.names.forEach((name, row) => {
      if (clean?.isDropped(name)) return;
      const child = prefix + name;
      const stat = names.has(name) ? statOf(child) : null;
      const mustCopy = isConverted?.(child);
      if (!mustCopy && (stat === undefined || (stat && rows.matches(row, stat)))) {
        names.delete(name);
        return;
      }
      clean?.drop(name);
      // Matching every clean file against `exclude` would slow the first look, so that is done only now.
      if (this.isExcluded(child)) {
        entries.set(name, "left out");
        this.#entries--;
      } else entries.set(name, mustCopy && stat ? this.contents.add(child, stat) : rows.seenOf(row));
    });
  }

  #isUnchanged(path: string, known: Entry, stat: Stats): boolean {
    if (known !== "folder") return known === "left out" || this.contents.isUnchanged(path, known, stat);
    const folder = this.#folders.get(path);
    return stat.isDirectory() && (!folder || folder.identity === identityOf(stat));
  }

  #take(path: string, stat: Stats, { changed, queue }: Look): Entry {
    if (!stat.isDirectory() && !stat.isFile() && !stat.isSymbolicLink()) return "left out";
    this.#entries++;
    if (stat.isDirectory()) {
      this.#folders.set(path, { identity: identityOf(stat), mode: stat.mode, entries: new Map() });
      changed.addFolder(path, undefined);
      this.#watcher?.watch(path);
      queue.add(path);
      return "folder";
    }
    changed.addFile(path, undefined);
    return this.contents.add(path, stat);
  }

  #drop(path: string, known: Entry, look: Look): void {
    if (known === "left out") return;
    this.#entries--;
    if (known !== "folder") {
      look.changed.addFile(path, known);
      this.contents.remove(known);
      return;
    }
    const folder = this.#folders.get(path);
    if (folder) look.changed.addFolder(path, folder.mode);
    if (folder) this.#scan(path, folder, new Set(), look);
    this.#folders.delete(path);
    this.#watcher?.unwatch(path);
  }
}

/** A folder that is removed and made again often gets the same inode, but it needs a new watch. */
const identityOf = ({ ino, birthtimeMs }: Stats): number => ino + birthtimeMs;

/** Null where there is nothing, and undefined where the system refuses. */
function statOf(path: string): Stats | null | undefined {
  try {
    return lstatIfThere(path) ?? null;
  } catch {
    return undefined;
  }
}

/** Undefined where the system refuses, which leaves what is known of the folder as it is. */
function namesIn(path: string): string[] | undefined {
  try {
    return readdirSync(path);
  } catch {
    return undefined;
  }
}

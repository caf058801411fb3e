import { readdirSync, type Stats } from "node:fs";
import { basename, join, sep } from "node:path";
import { stampOf } from "../../../lib/system/file-state";
import { hasInotify } from "../../../lib/system/platform";
import { CleanFiles, Rows } from "./clean-files";
import { Contents, isRecent } from "./contents";
import { Delta } from "./delta";
import { type Entry, type Folder, identityOf, isLeftOut, type LeftOut, leftOut, statOf } from "./folder";
import { FolderWatcher } from "./folder-watcher";
import { Ignores } from "./ignores";
import type { Limits } from "./limits";
import { Pack } from "./pack";
import { Pauses } from "./pauses";
import { poll } from "./poll";
import { Repositories, type Source } from "./repositories";
import { folderKey } from "./repository";
import { type Bookmark, readFolders, Spool } from "./spool";

/** With so many files to copy, as after a switch of branch, it is quicker to ask git anew which it has. */
const MAX_UNCOPIED = 5000;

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
  readonly #spool: Spool | undefined;
  /** The folders that the spool does not have as they are now. */
  readonly #unsaved = new Set<string>();
  #hasNewRules = false;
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
    /** Makes it the tree that another process had. Its first `refresh` gives all that has changed since. */
    private readonly from?: Bookmark,
  ) {
    this.#spool = from ? undefined : Spool.create(root);
    this.#pack = from ? Pack.at(join(from.spool, "pack")) : (this.#spool?.pack ?? Pack.nameless(tempFolder));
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
    if (this.#spool?.isRemoved) return true;
    return this.#pack.size + (this.#spool?.size ?? 0) > 2 * (this.limits.smallBytes + this.limits.largeBytes);
  }

  hasFolder(path: string): boolean {
    return path === this.root ? !!statOf(path) : this.#folders.has(path);
  }

  /** Gives what has changed since the last call. One call at a time. */
  async refresh(): Promise<Delta> {
    const ignores = this.#ignores ?? (this.from && (await this.#restore(this.from)));
    if (!ignores) return this.#lookFirst().then(() => new Delta());
    const suspects = (await this.#watcher?.take()) ?? (await poll(this.#folders, this.repositories));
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
    for (const paths of [changed.files.keys(), changed.written, changed.went.keys()])
      for (const path of paths) this.#hasNewRules ||= basename(path) === ".gitignore";
    return changed;
  }

  /** Takes in, as they are now, the files that are no longer ignored. */
  async uncover(): Promise<void> {
    const ignores = this.#ignores;
    if (!ignores || !(ignores.reload() || this.#hasNewRules)) return;
    this.#hasNewRules = false;
    const look: Look = { ignores, queue: new Set(), changed: new Delta() };
    for (const [path, { entries }] of [...this.#folders])
      for (const [name, known] of entries) {
        const child = join(path, name);
        const stat = isLeftOut(known) && statOf(child);
        if (!stat || ignores.has(path, name, stat.isDirectory()) || this.isExcluded(child)) continue;
        entries.set(name, this.#take(child, stat, look));
        this.#unsaved.add(path);
      }
    await this.#look(look);
  }

  /** Puts the tree on disk as it is now. Call it when every file has been copied. */
  save(): Bookmark | undefined {
    const bookmark = this.#spool?.save(this.#unsaved, this.#folders);
    this.#unsaved.clear();
    return bookmark;
  }

  close(): void {
    this.#closed = true;
    this.#watcher?.close();
    this.repositories.close();
    this.contents.close();
    this.#pack.close();
    this.#spool?.close();
  }

  async #restore(from: Bookmark): Promise<Ignores> {
    for (const [path, folder] of readFolders(from, this.#pack, (saved) => this.repositories.reopen(saved)))
      this.#folders.set(path, folder);
    this.#ignores = await Ignores.of(this.root);
    return this.#ignores;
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
    this.#unsaved.add(path);
    if (names.has(".git") && path !== this.root && !folder.clean && !entries.size) look.changed.repositories.add(path);
    const source = look.sources?.get(path);
    look.sources?.delete(path);
    const tracked = source && this.#findClean(path, folder, names, source);
    if (!source) this.#checkClean(path, folder, names, look);

    for (const name of new Set([...entries.keys(), ...names])) {
      const [child, known] = [join(path, name), entries.get(name)];
      const stat = names.has(name) ? statOf(child) : null;
      if (stat && isLeftOut(known)) entries.set(name, this.#recheck(child, known, stat, look));
      if (stat === undefined || (stat && known && this.#isUnchanged(child, known, stat))) continue;
      if (known) this.#drop(child, known, look);
      if (!stat) {
        entries.delete(name);
        continue;
      }
      const isTracked =
        tracked?.has(name) || (stat.isDirectory() && source?.index.hasFolder(folderKey(source.repository, child)));
      const isUnwanted =
        !known && ((!isTracked && look.ignores.has(path, name, stat.isDirectory())) || this.isExcluded(child));
      const entry = isUnwanted ? leftOut(stat) : this.#take(child, stat, look);
      if (isLeftOut(entry)) look.changed.came.set(child, entry.identity);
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
      folder.clean = CleanFiles.of(path, rows, this.#pack);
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
        entries.set(name, stat && rows.matches(row, stat) ? leftOut(stat) : { identity: 0, written: "" });
        this.#entries--;
      } else entries.set(name, mustCopy && stat ? this.contents.add(child, stat) : rows.seenOf(row));
    });
  }

  #recheck(path: string, known: LeftOut, stat: Stats, { changed }: Look): LeftOut {
    const now = leftOut(stat);
    if (now.written !== known.written) changed.written.add(path);
    return now;
  }

  #isUnchanged(path: string, known: Entry, stat: Stats): boolean {
    if (known !== "folder") return isLeftOut(known) || this.contents.isUnchanged(path, known, stat);
    const folder = this.#folders.get(path);
    return stat.isDirectory() && (!folder || folder.identity === identityOf(stat));
  }

  #take(path: string, stat: Stats, { changed, queue }: Look): Entry {
    if (!stat.isDirectory() && !stat.isFile() && !stat.isSymbolicLink()) return leftOut(stat);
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
    if (isLeftOut(known)) return void look.changed.went.set(path, known.identity);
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

/** Undefined where the system refuses, which leaves what is known of the folder as it is. */
function namesIn(path: string): string[] | undefined {
  try {
    return readdirSync(path);
  } catch {
    return undefined;
  }
}

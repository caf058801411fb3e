import type { Stats } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { isInstalled } from "../../lib/git/remakeable";
import { statOf } from "../../lib/system/file-state";
import { CleanFiles } from "./clean-files";
import type { Contents } from "./contents";
import type { Delta } from "./delta";
import { type Entry, type Folder, identityOf, isLeftOut, type LeftOut, leftOut } from "./folder";
import type { FolderWatcher } from "./folder-watcher";
import type { Candidate, Ignores } from "./ignores";
import type { Limits, Worth } from "./limits";
import type { Pack } from "./pack";
import type { Repositories, Source } from "./repositories";
import { folderKey } from "./repository";
import { listingOf, type Sorted, type Survey, sortOut } from "./survey";

/** A name that is left out until git has been asked about it. */
interface Pending extends Candidate {
  source?: Source | undefined;
}

/** One pass over the folders that may have changed. */
export interface Look {
  queue: Set<string>;
  pending: Pending[];
  changed: Delta;
  /** In the first look: the repository of each folder in the queue. */
  sources?: Map<string, Source | undefined>;
  /** In the first look at a large repository: what a surveyor has found in the folder that is next. */
  surveyOf?: (path: string) => Promise<Survey | undefined> | undefined;
  /** Which clean files must be copied after all. */
  isConverted?: (path: string) => boolean;
}

/** Compares one folder of a tree with what is known of it, and takes in the difference. */
export class Scanner {
  readonly folders = new Map<string, Folder>();
  /** The folders that the spool does not have as they are now. */
  readonly unsaved = new Set<string>();
  /** The folders that have had a `.git`. */
  readonly workTrees = new Set<string>();
  /** How many files and folders are known. */
  entries = 0;
  /** Whether a folder was past the limit. */
  hasSkipped = false;
  /** The first path whose name is not UTF-8. It is read with U+FFFD in it, and nothing can be opened by that. */
  misnamed: string | undefined;
  watcher: FolderWatcher | undefined;
  /** How many names are in ignored folders. They have a limit of their own, so that they cannot crowd out the source. */
  #ignoredEntries = 0;

  constructor(
    private readonly root: string,
    private readonly contents: Contents,
    private readonly repositories: Repositories,
    private readonly pack: Pack,
    private readonly ignores: Ignores,
    private readonly limits: Limits,
  ) {}

  /** The names in a folder. Undefined where it is unreadable, or past the limit. */
  list(path: string, folder: Folder, survey?: Survey): Set<string> | undefined {
    const stat = statOf(path);
    const listing = survey ?? listingOf(path, stat);
    folder.stamp = listing?.stamp;
    if (stat?.isDirectory() && identityOf(stat) === folder.identity) folder.mode = stat.mode;
    if (!listing) return undefined;
    const count = listing.names.size + (survey?.clean.count ?? 0);
    const room = folder.isIgnored
      ? this.limits.ignoredEntries - this.#ignoredEntries
      : this.limits.entries + this.#ignoredEntries - this.entries;
    if (folder.clean || folder.entries.size || count <= Math.max(room, 0)) return listing.names;
    this.hasSkipped = true;
    this.folders.delete(path); // for good: files that were never seen must not look created later
    this.watcher?.unwatch(path);
    return undefined;
  }

  scan(path: string, folder: Folder, names: Set<string>, look: Look, sorted?: Sorted): void {
    const { entries } = folder;
    const sizeBefore = entries.size;
    this.unsaved.add(path);
    if (names.has(".git")) this.workTrees.add(path);
    if (names.has(".git") && path !== this.root && !folder.clean && !entries.size) look.changed.repositories.add(path);
    const source = look.sources?.get(path);
    look.sources?.delete(path);
    const tracked = source && this.#findClean(path, folder, names, source, sorted);
    const stats = source ? undefined : this.#checkClean(path, folder, names, look);

    const prefix = join(path, sep);
    for (const name of new Set([...entries.keys(), ...names])) {
      const [child, known] = [prefix + name, entries.get(name)];
      const stat = stats?.get(name) ?? (names.has(name) ? statOf(child) : null);
      if (stat && isLeftOut(known)) entries.set(name, this.#recheck(child, known, stat, look));
      if (stat === undefined || (stat && known && this.#isUnchanged(child, known, stat))) continue;
      if (known) this.#drop(child, known, look);
      if (!stat) {
        if (names.has(name) && name.includes("\ufffd")) this.misnamed ??= child;
        entries.delete(name);
        continue;
      }
      const isTracked =
        tracked?.has(name) || (stat.isDirectory() && source?.index.hasFolder(folderKey(source.repository, child)));
      const candidate = { path: child, isFolder: stat.isDirectory() };
      const standing = known && !candidate.isFolder ? "covered" : this.ignores.standingOf(candidate, isTracked);
      const entry = standing === "covered" ? this.#take(child, stat, look, { isTracked }) : leftOut(stat);
      if (!standing) look.pending.push({ ...candidate, source });
      if (isLeftOut(entry)) look.changed.came.set(child, entry.identity);
      entries.set(name, entry);
      if (entry === "folder") look.sources?.set(child, source);
    }
    if (folder.isIgnored) this.#ignoredEntries += entries.size - sizeBefore;
  }

  /** Asks git about all the pending names at once, and takes in those that are covered. */
  async settle(look: Look): Promise<void> {
    const pending = look.pending.splice(0);
    const standings = await this.ignores.ask(pending);
    for (const { path, source } of pending) {
      const [standing, entries] = [standings.get(path), this.folders.get(dirname(path))?.entries];
      const stat = standing !== "left out" && isLeftOut(entries?.get(basename(path))) && statOf(path);
      if (!stat) continue;
      const entry = this.#take(path, stat, look, { isIgnored: standing === "ignored" });
      entries?.set(basename(path), entry);
      this.unsaved.add(dirname(path));
      if (!isLeftOut(entry)) look.changed.came.delete(path);
      if (entry === "folder") look.sources?.set(path, source);
    }
  }

  /** Takes the files that git has out of `names`, and gives the other names that it tracks. */
  #findClean(path: string, folder: Folder, names: Set<string>, source: Source, sorted?: Sorted): Set<string> {
    const { repository, index, givesFiles } = source;
    const entries = () => index.entriesIn(folderKey(repository, path));
    if (!givesFiles) return new Set(entries().map((entry) => index.nameOf(entry)));
    const { clean, tracked } = sorted ?? sortOut(join(path, sep), names, index, entries());
    this.entries += clean.count;
    if (clean.count) {
      folder.clean = CleanFiles.of(path, repository, clean, this.pack);
      this.repositories.add(folder.clean);
    }
    return tracked;
  }

  /** Takes the files that are still clean out of `names`. Those that are not become ordinary entries, and it gives their stats. */
  #checkClean(path: string, { clean, entries }: Folder, names: Set<string>, { isConverted }: Look): Map<string, Stats> {
    const [rows, prefix, stats] = [clean?.load(), join(path, sep), new Map<string, Stats>()];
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
      entries.set(name, mustCopy && stat ? this.contents.add(child, stat, "worked") : rows.seenOf(row));
      if (stat) stats.set(name, stat);
    });
    return stats;
  }

  #recheck(path: string, known: LeftOut, stat: Stats, { changed }: Look): LeftOut {
    const now = leftOut(stat);
    if (now.written !== known.written) changed.written.add(path);
    return now;
  }

  #isUnchanged(path: string, known: Entry, stat: Stats): boolean {
    if (known !== "folder") return isLeftOut(known) || this.contents.isUnchanged(path, known, stat);
    const folder = this.folders.get(path);
    return stat.isDirectory() && (!folder || folder.identity === identityOf(stat));
  }

  #take(path: string, stat: Stats, look: Look, { isTracked = false, isIgnored = false }): Entry {
    const { changed, queue } = look;
    if (!stat.isDirectory() && !stat.isFile() && !stat.isSymbolicLink()) return leftOut(stat);
    this.entries++;
    if (stat.isDirectory()) {
      this.folders.set(path, { identity: identityOf(stat), mode: stat.mode, isIgnored, entries: new Map() });
      changed.addFolder(path, undefined);
      this.watcher?.watch(path);
      queue.add(path);
      return "folder";
    }
    changed.addFile(path, undefined);
    return this.contents.add(path, stat, isTracked ? "worked" : this.#worthOf(path, look));
  }

  #worthOf(path: string, { sources }: Look): Worth {
    if (isInstalled(this.root, path)) return "installed";
    return sources || this.folders.get(dirname(path))?.isIgnored ? "found" : "worked";
  }

  #drop(path: string, known: Entry, look: Look): void {
    if (isLeftOut(known)) return void look.changed.went.set(path, known.identity);
    this.entries--;
    if (known !== "folder") {
      look.changed.addFile(path, known);
      this.contents.remove(known);
      return;
    }
    const folder = this.folders.get(path);
    if (folder) look.changed.addFolder(path, folder.mode);
    if (folder) this.scan(path, folder, new Set(), look);
    else look.changed.went.set(path, 0); // it was past the limit
    this.folders.delete(path);
    this.watcher?.unwatch(path);
  }
}

import { basename, join } from "node:path";
import { repositoryOf } from "../../lib/git/git";
import { statOf } from "../../lib/system/file-state";
import { startCompiling } from "../../lib/system/memory";
import { hasInotify } from "../../lib/system/platform";
import { Contents } from "./contents";
import { Delta } from "./delta";
import { identityOf, isLeftOut } from "./folder";
import { FolderWatcher } from "./folder-watcher";
import { Ignores, type Scope } from "./ignores";
import type { Limits } from "./limits";
import { Pack } from "./pack";
import { Pauses } from "./pauses";
import { poll } from "./poll";
import { Repositories } from "./repositories";
import { roughSizeOf } from "./repository";
import { type Look, Scanner } from "./scanner";
import { IndexCopies } from "./sparse";
import { type Bookmark, readFolders, Spool } from "./spool";
import { Surveyors } from "./surveyors";

/** With so many files to copy, as after a switch of branch, it is quicker to ask git anew which it has. */
const MAX_UNCOPIED = 5000;

/** Large repositories take turns for their first look. This is the end of that queue, while there is one. */
let largeLook: Promise<void> | undefined;

/** What the files under one folder are, kept up to date by `refresh`, to tell what a shell command changed. */
export class Tree {
  readonly contents: Contents;
  readonly repositories: Repositories;
  readonly indexCopies: IndexCopies;
  readonly #scanner: Scanner;
  readonly #pack: Pack;
  readonly #spool: Spool | undefined;
  #hasNewRules = false;
  readonly #ignores: Ignores;
  #hasLooked = false;
  #closed = false;

  constructor(
    readonly root: string,
    tempFolder: string,
    scope: Scope,
    private readonly limits: Limits,
    /** Makes it the tree that another process had. Its first `refresh` gives all that has changed since. */
    private readonly from?: Bookmark,
  ) {
    this.#spool = from ? undefined : Spool.create(root);
    this.#pack = from ? Pack.at(join(from.spool, "pack")) : (this.#spool?.pack ?? Pack.nameless(tempFolder));
    this.indexCopies = new IndexCopies(from?.spool ?? this.#spool?.path ?? tempFolder);
    this.contents = new Contents(this.#pack, limits);
    this.repositories = new Repositories(root, tempFolder, scope.isSecret, limits);
    this.#ignores = new Ignores(root, tempFolder, scope);
    this.#scanner = new Scanner(root, this.contents, this.repositories, this.#pack, this.#ignores, limits);
  }

  /** Whether a limit has left something out. */
  get incomplete(): boolean {
    return this.#scanner.hasSkipped || this.contents.incomplete;
  }

  /** A file or folder that is left out since its name is not UTF-8, if there is any. */
  get misnamed(): string | undefined {
    return this.#scanner.misnamed;
  }

  /** Old copies are never reclaimed, so a tree that has seen much change is best made anew. */
  get isStale(): boolean {
    if (this.repositories.giveFiles && this.contents.uncopied > MAX_UNCOPIED) return true;
    if (this.#spool?.isRemoved || this.repositories.haveLostIndex) return true;
    return this.#pack.size + (this.#spool?.size ?? 0) > 2 * (this.limits.smallBytes + this.limits.largeBytes);
  }

  /** How many things it keeps in memory. The files that git has are not among them. */
  get weight(): number {
    return this.#scanner.folders.values().reduce((sum, { entries }) => sum + 1 + entries.size, 0);
  }

  /** The work tree around it, and those in it. */
  get workTrees(): string[] {
    return [...new Set([repositoryOf(this.root) ?? [], ...this.#scanner.workTrees].flat())];
  }

  hasFolder(path: string): boolean {
    return path === this.root ? !!statOf(path) : this.#scanner.folders.has(path);
  }

  /** Gives what has changed since the last call. One call at a time. */
  async refresh(): Promise<Delta> {
    if (!this.#hasLooked && this.from) this.#restore(this.from);
    if (!this.#hasLooked) return this.#lookFirstInTurn().then(() => new Delta());
    const suspects = this.#scanner.watcher?.take() ?? (await poll(this.#scanner.folders, this.repositories));
    const [root, stat] = [this.#scanner.folders.get(this.root), statOf(this.root)];
    const changed = new Delta();
    // The root has no folder above it to notice that it was replaced.
    if (root && root.identity !== (stat ? identityOf(stat) : 0)) {
      changed.addFolder(this.root, root.identity ? root.mode : undefined);
      root.identity = stat ? identityOf(stat) : 0;
      if (stat) this.#scanner.watcher?.watch(this.root);
      suspects.add(this.root);
    }
    const look: Look = { queue: new Set([...suspects].sort()), pending: [], changed };
    await this.#look(look);
    for (const paths of [changed.files.keys(), changed.written, changed.went.keys()])
      for (const path of paths) this.#hasNewRules ||= basename(path) === ".gitignore";
    return changed;
  }

  /** Takes in, as they are now, the files that are no longer ignored. */
  async uncover(): Promise<void> {
    if (!(this.#ignores.reload() || this.#hasNewRules)) return;
    this.#hasNewRules = false;
    const look: Look = { queue: new Set(), pending: [], changed: new Delta() };
    for (const [path, { entries }] of [...this.#scanner.folders])
      for (const [name, known] of entries) {
        if (!isLeftOut(known)) continue;
        const candidate = { path: join(path, name), isFolder: !known.written };
        if (!this.#ignores.standingOf(candidate)) look.pending.push(candidate);
      }
    await this.#look(look);
  }

  /** Puts the tree on disk as it is now. Call it when every file has been copied. */
  save(): Bookmark | undefined {
    const bookmark = this.#spool?.save(this.#scanner.unsaved, this.#scanner.folders);
    this.#scanner.unsaved.clear();
    return bookmark;
  }

  /** It cannot be refreshed after this. */
  forgetFiles(): void {
    this.#scanner.watcher?.close();
    this.#scanner.folders.clear();
    this.contents.close();
  }

  close(): void {
    this.#closed = true;
    this.#scanner.watcher?.close();
    this.repositories.close();
    this.#ignores.close();
    this.contents.close();
    this.#pack.close();
    if (!this.#spool) this.indexCopies.keepOnly([]);
    this.#spool?.close();
  }

  #restore(from: Bookmark): void {
    for (const [path, folder] of readFolders(from, this.#pack, (saved) => this.repositories.reopen(saved)))
      this.#scanner.folders.set(path, folder);
    for (const [path, { entries }] of this.#scanner.folders) if (entries.has(".git")) this.#scanner.workTrees.add(path);
    this.#hasLooked = true;
  }

  async #lookFirstInTurn(): Promise<void> {
    if (roughSizeOf(this.root) < this.limits.aloneFromFiles) return this.#lookFirst();
    const [earlier, own] = [largeLook, Promise.withResolvers<void>()];
    largeLook = own.promise;
    try {
      await earlier;
      // Each look leaves tens of MiB of garbage, which would add up.
      if (earlier) Bun.gc(true);
      if (!this.#closed) await this.#lookFirst();
    } finally {
      if (largeLook === own.promise) largeLook = undefined;
      own.resolve();
    }
  }

  async #lookFirst(): Promise<void> {
    const stat = statOf(this.root);
    // They start while the index is read.
    using surveyors =
      roughSizeOf(this.root) < this.limits.surveyors.fromFiles ? undefined : new Surveyors(this.limits.surveyors);
    if (surveyors) startCompiling();
    const [, source] = await Promise.all([
      this.#ignores.load(),
      statOf(join(this.root, ".git")) && this.repositories.open(this.root),
    ]);
    this.#hasLooked = true;
    this.#scanner.folders.set(this.root, {
      identity: stat ? identityOf(stat) : 0,
      mode: stat?.mode ?? 0,
      entries: new Map(),
    });
    const sources = new Map([[this.root, source ?? undefined]]);
    const look: Look = { queue: new Set([this.root]), pending: [], changed: new Delta(), sources };
    if (surveyors && source?.givesFiles) {
      if (hasInotify()) this.#startWatching(look);
      const isOwn = (path: string): boolean => sources.get(path) === source;
      const waiting = (): string[] => [...look.queue].filter(isOwn);
      look.surveyOf = (path) => (isOwn(path) ? surveyors.take(path, source, waiting) : undefined);
    }
    await this.#look(look);
    for (const { folders, isConverted } of await this.repositories.findings())
      await this.#look({ queue: new Set(folders), pending: [], changed: new Delta(), isConverted });
  }

  async #look(look: Look): Promise<void> {
    while (!this.#closed && (look.queue.size || look.pending.length)) {
      await this.#scanQueue(look);
      await this.#scanner.settle(look);
    }
  }

  async #scanQueue(look: Look): Promise<void> {
    const pauses = new Pauses();
    for (const path of look.queue) {
      if (pauses.isDue) await pauses.take();
      if (this.#closed) return;
      look.queue.delete(path);
      const folder = this.#scanner.folders.get(path);
      const survey = look.surveyOf && (await look.surveyOf(path));
      if (this.#closed) return;
      const names = folder && this.#scanner.list(path, folder, survey);
      if (!folder || !names) continue;
      if (look.sources?.has(path) && path !== this.root && names.has(".git"))
        look.sources.set(path, (await this.repositories.open(path)) ?? look.sources.get(path));
      if (this.#closed) return;
      this.#scanner.scan(path, folder, names, look, survey);
      if (!this.#scanner.watcher && this.#scanner.entries >= this.limits.watchFromEntries && hasInotify())
        this.#startWatching(look);
    }
  }

  /** What changed before a folder was watched is found by one more look at it. */
  #startWatching({ queue }: Look): void {
    this.#scanner.watcher = new FolderWatcher(this.root);
    for (const folder of this.#scanner.folders.keys()) {
      this.#scanner.watcher.watch(folder);
      queue.add(folder);
    }
  }
}

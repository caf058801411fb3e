/**
 * A snapshot tells what a shell command changed. It calls `lstat` once on each file. If the result matches git's index,
 * and no filter or line-end conversion applies, the file is "clean": its mode and object are noted, and git is asked
 * for the bytes only if a command changes it. Every other file is copied, and so is all of a small repository. The
 * clean files' objects are "secured" in the state folder in the background, in case a command removes `.git`
 * (`securing.ts`).
 *
 * In a large tree on Linux, inotify then tells which folders to look at (`folder-watcher.ts`). Elsewhere, and whenever
 * events may have been lost, `git diff-files` checks the clean files against our own copy of the index (`poll.ts`).
 *
 * Ignored files are copied too, unless they can be made again. So a new folder, or a file named like build output,
 * waits until git has said whether it is ignored, which takes one call for each level of folders (`ignores.ts`).
 *
 * Each work tree has a snapshot of its own, and those of one repository share the secured objects. First looks at large
 * repositories take turns, which bounds their memory. A snapshot is also on disk (`spool.ts`), so that the next
 * recorder can finish the work of a killed one.
 */
import { messageOf } from "../../lib/system/errors";
import { isInside, MIB } from "../../lib/system/files";
import { startCompiling } from "../../lib/system/memory";
import { printable } from "../../lib/system/text";
import { within } from "../../lib/system/time";
import { Delta } from "./delta";
import { type Difference, differenceOf } from "./difference";
import type { Scope } from "./ignores";
import { LIMITS } from "./limits";
import { msUntilTrusted, roughSizeOf } from "./repository";
import { forgetSecured, pruneSecured } from "./secured";
import { leaveOutViews, type Views } from "./sparse";
import { type Bookmark, forgetSpools, rootOf } from "./spool";
import { Tree } from "./tree";

const MANY_FILES = 100;

/** This many snapshots are kept whatever they weigh. */
const MIN_TREES = 4;
/** How long after a command its files are copied for the next one. Recording the command comes first. */
const COPY_AFTER_MS = 1000;
/**
 * How long a command that may remove `.git` waits for the objects to be secured. After that, any loss of undo is
 * reported.
 */
const SECURE_MS = 20_000;
const MAY_REMOVE_GIT = /\.git\b|\brm\b.* --?\w*r|\b(delete|trash|gc|prune|deinit)\b/i;

type Topic = "limits" | "securing" | "names";

interface Kept {
  tree: Tree;
  /** For each command that is running: the files changed since its start, as they were then, and what was in view. */
  commands: Map<Delta, Views>;
  /** Steps that are queued or under way, and differences that are still being read. */
  steps: number;
  queue: Promise<unknown>;
  copying?: Timer;
  /** No session needs it any more, so it goes as soon as it is idle. */
  isReleased?: boolean;
  told: Set<Topic>;
}

/** Gives what may have changed since the start. Call it once. The old files stay readable until `until` has settled. */
export type Finish = (until?: Promise<unknown>) => Promise<Difference>;

function differenceIn(tree: Tree, delta: Delta): Difference {
  const { files, folders, written } = delta;
  const { lost, created } = delta.withoutMoves();
  const difference = { ...differenceOf(), newRepositories: created };
  for (const path of written) difference.uncovered.set(path, "changed");
  for (const path of lost) difference.uncovered.set(path, "removed");
  for (const [path, seen] of files) {
    if (!seen && created.some((repository) => isInside(repository, path))) continue;
    difference.files.set(path, () => tree.contents.stateOf(seen));
    if (seen) difference.inodes.set(path, seen.ino);
  }
  for (const [path, mode] of folders)
    if (mode !== undefined && !tree.hasFolder(path)) difference.removedFolders.set(path, mode & 0o7777);
    else if (mode === undefined) difference.newFolders.add(path);
  return difference;
}

/** Removes all that is on disk of a project's snapshots. */
export function forgetSnapshots(project: string): void {
  forgetSecured(project);
  forgetSpools(project);
}

const isIdle = ({ commands, steps }: Kept): boolean => !commands.size && !steps;

/** The snapshots of the projects in which Claude runs shell commands. */
export class Snapshots {
  readonly #kept = new Map<string, Kept>();
  /** The roots whose first snapshot has not begun yet. */
  readonly #awaited = new Set<string>();
  #hasPruned = false;
  #isClosed = false;

  constructor(
    private readonly tempFolder: string,
    private readonly scopeOf: (root: string) => Scope,
    private readonly warn: (text: string, root: string) => void,
    private readonly limits = LIMITS,
  ) {}

  /** Takes a project's first snapshot ahead of its first command. Settles once git's objects are secured too. */
  async prepare(root: string): Promise<void> {
    // In a worktree that was made this second, thousands of files would be copied, though git has them.
    const wait = roughSizeOf(root) < this.limits.waitFromFiles ? 0 : msUntilTrusted(root);
    this.#awaited.add(root);
    if (wait) await Bun.sleep(wait);
    const known = this.#kept.get(root);
    if (!this.#awaited.delete(root) || this.#isClosed) return;
    if (known) {
      known.isReleased = false;
      return;
    }
    const kept = this.#keep(root);
    await this.#step(kept, async () => {
      await kept.tree.contents.copyAll();
      kept.tree.save();
    });
    await this.#secure(kept);
    if (this.#hasPruned) return;
    this.#hasPruned = true;
    pruneSecured();
  }

  /** Whether the snapshot of `root` has this folder's files. */
  covers(root: string, folder: string): boolean {
    return this.#kept.get(root)?.tree.hasFolder(folder) ?? false;
  }

  /** Gives `use` what has changed since a process that has died made this bookmark. */
  async recover(bookmark: Bookmark, use: (difference: Difference) => unknown): Promise<void> {
    const root = rootOf(bookmark.spool);
    const tree = new Tree(
      root,
      this.tempFolder,
      this.scopeOf(root),
      { ...this.limits, watchFromEntries: Infinity },
      bookmark,
    );
    try {
      const delta = await tree.refresh();
      await tree.contents.fetch(delta.files.values());
      await use(await leaveOutViews(tree.indexCopies.left(tree.workTrees), delta.files, differenceIn(tree, delta)));
    } finally {
      tree.close();
    }
  }

  /** `command` is only a hint, of whether to wait for git's objects to be secured. `onSaved` gets what `recover` needs. */
  async begin(root: string, command = "", onSaved?: (bookmark: Bookmark) => void): Promise<Finish> {
    const kept = this.#keep(root);
    const { contents } = kept.tree;
    const changed = new Delta();
    await this.#step(kept, async () => {
      await kept.tree.uncover();
      await contents.copyAll();
      kept.commands.set(changed, kept.tree.indexCopies.take(kept.tree.workTrees, kept.commands.values()));
      const bookmark = kept.tree.save();
      if (bookmark) onSaved?.(bookmark);
    });
    if (kept.tree.incomplete) {
      const { entries, ignoredEntries, smallBytes, largeBytes } = this.limits;
      const limits = `${entries} files, ${ignoredEntries} in ignored folders, ${(smallBytes + largeBytes) / MIB} MiB`;
      this.#tell(
        kept,
        "limits",
        `${root} is past the limits of what is saved before a shell command (${limits}, free disk). Changes to the rest are not covered.`,
      );
    }
    const secured = this.#secure(kept);
    if (MAY_REMOVE_GIT.test(command)) await within(SECURE_MS, secured);
    return async (until) => {
      kept.steps++;
      void Promise.allSettled([until]).then(() => this.#endStep(kept));
      const difference = await this.#step(kept, async () => {
        if (changed.files.size >= MANY_FILES) startCompiling();
        await contents.fetch(changed.files.values());
        return leaveOutViews(kept.commands.get(changed) ?? new Map(), changed.files, differenceIn(kept.tree, changed));
      }).finally(() => kept.commands.delete(changed));
      this.#tellOfNames(kept);
      const isOnlyReader = until && kept.steps === 1 && !kept.commands.size && this.#kept.get(root) === kept;
      if (isOnlyReader && kept.tree.isStale) this.#retire(kept.tree, until);
      else this.#copyLater(kept);
      return difference;
    };
  }

  /** Frees every snapshot that is not to stay, once no command needs it. Its copies may hold secrets. */
  release(stays: (root: string) => boolean = () => false): void {
    for (const root of this.#awaited) if (!stays(root)) this.#awaited.delete(root);
    for (const [root, kept] of this.#kept) {
      kept.isReleased = !stays(root);
      if (kept.isReleased && isIdle(kept)) this.#close(root);
    }
  }

  /** The next command would replace this tree, so its memory is freed now. Its old files stay readable until `until`. */
  #retire(tree: Tree, until: Promise<unknown>): void {
    this.#kept.delete(tree.root);
    tree.forgetFiles();
    void Promise.allSettled([until]).then(() => setImmediate(() => tree.close()));
  }

  #endStep(kept: Kept): void {
    kept.steps--;
    const { root } = kept.tree;
    // The caller of `finish` reads the difference first.
    if (kept.isReleased)
      setImmediate(() => kept.isReleased && isIdle(kept) && this.#kept.get(root) === kept && this.#close(root));
  }

  close(): void {
    this.#isClosed = true;
    for (const root of this.#kept.keys()) this.#close(root);
  }

  #close(root: string): void {
    clearTimeout(this.#kept.get(root)?.copying);
    this.#kept.get(root)?.tree.close();
    this.#kept.delete(root);
  }

  #keep(root: string): Kept {
    const known = this.#kept.get(root);
    if (known && !(isIdle(known) && known.tree.isStale)) {
      this.#kept.delete(root); // the least recently used stays first
      this.#kept.set(root, known);
      known.isReleased = false;
      return known;
    }
    this.#close(root);
    for (const [other, kept] of this.#kept) if (isIdle(kept) && this.#isFull()) this.#close(other);
    const kept: Kept = {
      tree: new Tree(root, this.tempFolder, this.scopeOf(root), this.limits),
      commands: new Map(),
      steps: 0,
      queue: Promise.resolve(),
      told: known?.told ?? new Set(),
    };
    this.#kept.set(root, kept);
    return kept;
  }

  #isFull(): boolean {
    const { size } = this.#kept;
    const weight = this.#kept.values().reduce((sum, { tree }) => sum + tree.weight, 0);
    return size >= this.limits.trees || (size >= MIN_TREES && weight > this.limits.weight);
  }

  /** Brings the tree up to date, and then does `work`. Steps run one at a time. */
  #step<Result>(kept: Kept, work: () => Promise<Result>): Promise<Result> {
    clearTimeout(kept.copying);
    kept.steps++;
    const done = kept.queue
      .then(async () => {
        const delta = await kept.tree.refresh();
        for (const changed of kept.commands.keys()) changed.extend(delta);
        return work();
      })
      .finally(() => this.#endStep(kept));
    // The queue must not hold on to the result, which can name every file.
    kept.queue = Promise.allSettled([done]).then(() => {});
    return done;
  }

  #copyLater(kept: Kept): void {
    const { tree } = kept;
    if (!tree.contents.uncopied || tree.isStale) return;
    kept.copying = setTimeout(() => {
      kept.queue = kept.queue.then(() => tree.contents.copyAll()).catch(() => {});
    }, COPY_AFTER_MS).unref();
  }

  #secure(kept: Kept): Promise<void> {
    return kept.tree.repositories.secure().catch((error) => {
      const risk = `If a command removes the .git folder of ${kept.tree.root}, its changes may have no undo`;
      this.#tell(kept, "securing", `${risk}: git's files could not be copied (${messageOf(error)}).`);
    });
  }

  #tellOfNames(kept: Kept): void {
    const { misnamed } = kept.tree;
    if (!misnamed) return;
    const risk = "What a command does to such a file or folder is not listed, and has no undo";
    this.#tell(kept, "names", `The name of ${printable(misnamed)} is not UTF-8. ${risk}.`);
  }

  #tell({ told, tree }: Kept, topic: Topic, text: string): void {
    if (!told.has(topic)) this.warn(text, tree.root);
    told.add(topic);
  }
}

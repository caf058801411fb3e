import { repositoryOf } from "../../../lib/git/git";
import type { FileState } from "../../../lib/system/file-state";
import { isInside, MIB, realPath } from "../../../lib/system/files";
import { LIMITS, type Seen, Tree } from "./tree";

const MAX_TREES = 3;

interface Kept {
  tree: Tree;
  /** For each command that is running: the files changed since its start, as they were then. */
  commands: Set<Map<string, Seen | undefined>>;
  queue: Promise<unknown>;
  told: boolean;
}

/** Gives the files that changed since the start, each with a reader of what it was. Call it once. */
export type Finish = () => Promise<Map<string, () => FileState>>;

/** The copies of the folders in which Claude runs shell commands. */
export class Snapshots {
  readonly #kept = new Map<string, Kept>();

  constructor(
    private readonly tempFolder: string,
    private readonly excluder: () => (path: string) => boolean,
    private readonly warn: (text: string) => void,
  ) {}

  /** The folder that is covered for a command in `cwd`, of a session that started in `home`. */
  static rootOf(cwd: string, home: string): string {
    const [folder, start] = [realPath(cwd), realPath(home)];
    const anchor = isInside(start, folder) ? start : folder;
    return repositoryOf(anchor) ?? anchor;
  }

  /** The first copy of a large folder takes longer than a hook may, so it is begun when a session starts. */
  prepare(root: string): Promise<unknown> {
    return this.#kept.has(root) ? Promise.resolve() : this.#refresh(this.#keep(root), () => {});
  }

  async begin(root: string): Promise<Finish> {
    const kept = this.#keep(root);
    const changed = new Map<string, Seen | undefined>();
    await this.#refresh(kept, () => kept.commands.add(changed));
    if (kept.tree.incomplete && !kept.told) {
      kept.told = true;
      const limits = `${LIMITS.entries} files, ${(LIMITS.smallBytes + LIMITS.largeBytes) / MIB} MiB`;
      this.warn(
        `${root} is past the limits of what is saved before a shell command (${limits}, free disk). Changes to the rest are not covered.`,
      );
    }
    return async () => {
      await this.#refresh(kept, () => kept.commands.delete(changed));
      return new Map([...changed].map(([path, seen]) => [path, () => kept.tree.stateOf(seen)]));
    };
  }

  /** Frees every copy that no command needs. */
  release(): void {
    for (const [root, kept] of this.#kept) if (!kept.commands.size) this.#close(root);
  }

  close(): void {
    for (const root of this.#kept.keys()) this.#close(root);
  }

  #close(root: string): void {
    this.#kept.get(root)?.tree.close();
    this.#kept.delete(root);
  }

  #keep(root: string): Kept {
    const known = this.#kept.get(root);
    if (known && (known.commands.size || !known.tree.isBloated)) return known;
    this.#close(root);
    if (this.#kept.size >= MAX_TREES) this.release();
    const kept: Kept = {
      tree: new Tree(root, this.tempFolder, this.excluder()),
      commands: new Set(),
      queue: Promise.resolve(),
      told: false,
    };
    this.#kept.set(root, kept);
    return kept;
  }

  #refresh(kept: Kept, then: () => unknown): Promise<unknown> {
    const done = kept.queue.then(async () => {
      for (const [path, seen] of await kept.tree.refresh()) {
        for (const changed of kept.commands) if (!changed.has(path)) changed.set(path, seen);
      }
      then();
    });
    kept.queue = done.catch(() => {});
    return done;
  }
}

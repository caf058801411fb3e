import { EventEmitter } from "node:events";
import { resolve } from "node:path";
import { diff } from "../../lib/diff/hunks";
import { checkedOut, dirtyFiles, filesBetween, git, gitPath, repositoryOf } from "../../lib/git/git";
import { linesOf } from "../../lib/system/file-state";
import { isAlive } from "../../lib/system/process";
import { watchFile } from "../../lib/system/watcher";
import type { SharedCommands } from "./commands";
import { EMPTY, type History, hunksOf, keep, rebase } from "./history";
import { readInPlace } from "./in-place";
import type { Entry, Ledger } from "./ledger";
import { overlaps } from "./placement";
import { visible } from "./weave";

/** A commit by the user keeps the changes in it. One made while a command of Claude's runs is Claude's, and does not. */
export class Commits extends EventEmitter<{ moved: [repository: string] }> {
  /** By repository: how many of Claude's commands are running in it. */
  readonly #busy = new Map<string, number>();
  /** By repository: the commit that every entry in it is known to have been checked against. */
  readonly #checked = new Map<string, string>();
  readonly #watched = new Map<string, Promise<() => void>>();
  #queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly ledger: Ledger,
    private readonly shared: SharedCommands,
    private readonly pid: number,
    /** The paths that are listed here. */
    private readonly listed: () => string[],
    private readonly onKept: (paths: string[]) => void,
  ) {
    super();
  }

  /** Takes in the user's commits, and gives what is checked out. Undefined outside git, or where git fails. */
  check(repository: string | undefined): Promise<string | undefined> {
    return repository ? this.#enqueue(repository, !this.#busy.get(repository)) : Promise.resolve(undefined);
  }

  async checkAll(): Promise<void> {
    await Promise.all([...new Set(this.listed().map(repositoryOf))].map((repository) => this.check(repository)));
  }

  /** Gives the function to call when the command has ended. */
  async duringCommand(repository: string | undefined): Promise<() => Promise<string | undefined>> {
    if (!repository) return async () => undefined;
    const checking = this.check(repository);
    this.#busy.set(repository, (this.#busy.get(repository) ?? 0) + 1);
    const start = await checking;
    this.shared.note(repository, true);
    return async () => {
      const head = await this.#enqueue(repository, false);
      const left = (this.#busy.get(repository) ?? 1) - 1;
      this.#busy.set(repository, left);
      this.shared.note(repository, left > 0, head === start ? undefined : head);
      return head;
    };
  }

  #enqueue(repository: string, byUser: boolean): Promise<string | undefined> {
    const done = this.#queue.then(() => this.#advance(repository, byUser)).catch(() => undefined);
    this.#queue = done;
    return done;
  }

  async #advance(repository: string, mayBeByUser: boolean): Promise<string> {
    const head = await checkedOut(repository);
    if (!this.#watched.has(repository)) this.#watched.set(repository, this.#watch(repository));
    if (this.#checked.get(repository) === head) return head;
    if (this.#checked.has(repository)) this.emit("moved", repository);
    const byUser = mayBeByUser && !this.shared.explain(repository, head);
    const entries = this.listed()
      .filter((path) => repositoryOf(path) === repository)
      .flatMap((path) => this.ledger.get(path) ?? [])
      // Another running Neovim alone knows whether its Claude made the commit.
      .filter(({ commit, owner }) => commit !== head && (owner === this.pid || !isAlive(owner)));
    for (const [commit, group] of Map.groupBy(entries, (entry) => entry.commit ?? "")) {
      const touched = new Set(byUser ? await filesBetween(repository, commit, head).catch(() => []) : []);
      await this.#keepCommitted(
        repository,
        group.filter(({ path }) => touched.has(path)),
      );
      for (const { path } of group) this.ledger.update(path, () => ({ commit: head }));
    }
    this.#checked.set(repository, head);
    return head;
  }

  async #keepCommitted(repository: string, entries: Entry[]): Promise<void> {
    if (!entries.length) return;
    const paths = entries.map(({ path }) => path);
    const dirty = await dirtyFiles(repository, paths);
    for (const path of paths) {
      const committed =
        dirty.has(path) &&
        (await git(repository, ["cat-file", "blob", `HEAD:${gitPath(repository, path)}`], { allow: 128 }));
      this.ledger.update(path, ({ history }) => {
        const current = rebase(history, readInPlace(path));
        // Changes that are stashed, or on another branch, are not in the commit and may come back.
        if (!hunksOf(current).length) return {};
        return { history: committed ? withoutCommitted(current, committed) : EMPTY };
      });
    }
    this.onKept(paths);
  }

  /** Git appends to this log at each commit. */
  async #watch(repository: string): Promise<() => void> {
    const log = String(
      await git(repository, ["rev-parse", "--git-path", "logs/HEAD"]).catch(() => ".git/logs/HEAD"),
    ).trim();
    // The log is written just before the branch moves.
    return watchFile(resolve(repository, log), () => setTimeout(() => void this.check(repository), 50));
  }
}

/** After a commit of part of a file, the hunks that it left out are still to review. */
function withoutCommitted(history: History, committed: Buffer): History {
  const bare = (lines: string[]): string[] => lines.map((line) => line.replace(/\r?\n$/, ""));
  const uncommitted = diff(bare(visible(history.body)), bare(linesOf(committed)));
  return keep(
    history,
    hunksOf(history).filter((hunk) => hunk.conflicted || !uncommitted.some((edit) => overlaps(hunk, edit))),
  );
}

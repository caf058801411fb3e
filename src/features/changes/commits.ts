import { EventEmitter } from "node:events";
import type { History } from "../../core/history/history";
import { checkedOut, repositoryFinder } from "../../lib/git/git";
import { stampOfCommits, watchGit } from "../../lib/git/git-folder";
import { commitsMade } from "../../lib/git/made-commits";
import { isInside } from "../../lib/system/files";
import type { SharedCommands } from "./commands";
import { keepsOfCommit } from "./git/committed";

/**
 * A commit by the user keeps the changes in it. One made while a command of Claude's runs is Claude's, and does not.
 * Nor does any other move of HEAD.
 */
export class Commits extends EventEmitter<{
  /** Another commit is checked out. */
  moved: [repository: string];
  /** Git has been at work, and may have changed files. */
  worked: [];
}> {
  /** By repository: how many of Claude's commands are running in it. */
  readonly #busy = new Map<string, number>();
  /** By repository: how it was at our last look. */
  readonly #checked = new Map<string, { head: string; stamp: string }>();
  readonly #watched = new Map<string, () => void>();
  #queue: Promise<unknown> = Promise.resolve();
  /** A commit may have a file under a name that the history has yet to learn. */
  beforeKeeping: () => Promise<void> = async () => {};

  constructor(
    private readonly history: History,
    private readonly shared: SharedCommands,
    /** The paths that are listed here. */
    private readonly listed: () => string[],
  ) {
    super();
  }

  /** Takes in the user's commits, and gives what is checked out. Undefined outside git, or where git fails. */
  check(repository: string | undefined): Promise<string | undefined> {
    return repository ? this.#enqueue(repository, !this.#isBusy(repository)) : Promise.resolve(undefined);
  }

  async checkAll(): Promise<void> {
    await Promise.all([...repositoriesOf(this.listed())].map((repository) => this.check(repository)));
  }

  /** Begins to watch these files' repositories. A command may have been the first to change a submodule. */
  watch(paths: string[]): void {
    for (const repository of repositoriesOf(paths))
      if (repository && !this.#watched.has(repository)) void this.check(repository);
  }

  /** Stops watching the repositories, which would keep the process alive. */
  close(): void {
    for (const stop of this.#watched.values()) stop();
  }

  /** Gives the function to call when the command has ended. */
  async duringCommand(repository: string | undefined): Promise<() => Promise<string | undefined>> {
    if (!repository) return async () => undefined;
    const nested = (): string[] =>
      [...this.#watched.keys()].filter((one) => one !== repository && isInside(repository, one));
    for (const one of nested()) void this.check(one);
    const checking = this.check(repository);
    this.#busy.set(repository, (this.#busy.get(repository) ?? 0) + 1);
    const start = await checking;
    this.shared.note(repository, true);
    return async () => {
      for (const one of nested()) void this.#enqueue(one, false);
      const head = await this.#enqueue(repository, false);
      const left = (this.#busy.get(repository) ?? 1) - 1;
      this.#busy.set(repository, left);
      this.shared.note(repository, left > 0, head === start ? undefined : head);
      return head;
    };
  }

  #isBusy(repository: string): boolean {
    return this.#busy.entries().some(([root, commands]) => commands > 0 && isInside(root, repository));
  }

  #enqueue(repository: string, byUser: boolean): Promise<string | undefined> {
    const done = this.#queue.then(() => this.#advance(repository, byUser)).catch(() => undefined);
    this.#queue = done;
    return done;
  }

  async #advance(repository: string, mayBeByUser: boolean): Promise<string> {
    if (!this.#watched.has(repository))
      this.#watched.set(
        repository,
        watchGit(repository, () => void this.check(repository).then(() => this.emit("worked"))),
      );
    const [stamp, checked] = [stampOfCommits(repository), this.#checked.get(repository)];
    const head = await checkedOut(repository);
    if (checked?.head === head && checked.stamp === stamp) return head;
    if (checked && checked.head !== head) this.emit("moved", repository);
    const { store } = this.history;
    const query = "SELECT id, bookmark FROM checked_commits WHERE repository = ?";
    const [row] = store.all<{ id: string; bookmark: string | null }>(query, repository);
    const last = row && { id: row.id, bookmark: row.bookmark ? JSON.parse(row.bookmark) : undefined };
    const { made, bookmark } = await commitsMade(repository, last, head);
    if (mayBeByUser && made.length) await this.beforeKeeping();
    for (const commit of mayBeByUser ? made : [])
      if (!this.shared.explain(repository, commit))
        this.history.append({ kind: "commit" }, await keepsOfCommit(this.history, repository, commit));
    store.write((db) =>
      db.query("REPLACE INTO checked_commits VALUES (?, ?, ?)").run(repository, head, JSON.stringify(bookmark)),
    );
    this.#checked.set(repository, { head, stamp });
    return head;
  }
}

const repositoriesOf = (paths: string[]): Set<string | undefined> => new Set(paths.map(repositoryFinder()));

import { EventEmitter } from "node:events";
import { dirname, resolve } from "node:path";
import type { Look } from "../../core/history/files";
import type { History, NewChange } from "../../core/history/history";
import { type Hunk, hunksOf, keepOf } from "../../core/history/hunks";
import { visibleLines } from "../../core/history/weave/weave";
import { diff } from "../../lib/diff/hunks";
import { checkedOut, dirtyFiles, filesBetween, git, gitPath, repositoryOf } from "../../lib/git/git";
import { linesOf } from "../../lib/system/file-state";
import { watchFile } from "../../lib/system/watcher";
import type { SharedCommands } from "./commands";
import { overlaps } from "./placement";

/** A commit by the user keeps the changes in it. One made while a command of Claude's runs is Claude's, and does not. */
export class Commits extends EventEmitter<{ moved: [repository: string] }> {
  /** By repository: how many of Claude's commands are running in it. */
  readonly #busy = new Map<string, number>();
  /** By repository: the commit that was checked out at our last look. */
  readonly #checked = new Map<string, string>();
  readonly #watched = new Map<string, Promise<() => void>>();
  #queue: Promise<unknown> = Promise.resolve();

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
    return repository ? this.#enqueue(repository, !this.#busy.get(repository)) : Promise.resolve(undefined);
  }

  async checkAll(): Promise<void> {
    await Promise.all(
      [...new Set([...new Set(this.listed().map(dirname))].map(repositoryOf))].map((repository) =>
        this.check(repository),
      ),
    );
  }

  /** Stops watching the repositories, which would keep the process alive. */
  async close(): Promise<void> {
    for (const watching of this.#watched.values()) (await watching)();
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
    const { store } = this.history;
    const [last] = store.all<{ id: string }>("SELECT id FROM checked_commits WHERE repository = ?", repository);
    if (last && last.id !== head && mayBeByUser && !this.shared.explain(repository, head))
      await this.#keepCommitted(repository, await filesBetween(repository, last.id, head).catch(() => []));
    if (last?.id !== head)
      store.write((db) => db.query("REPLACE INTO checked_commits VALUES (?, ?)").run(repository, head));
    this.#checked.set(repository, head);
    return head;
  }

  async #keepCommitted(repository: string, touched: string[]): Promise<void> {
    const { files } = this.history;
    const inCommit = new Set(touched);
    const open = files.open().filter(({ path }) => inCommit.has(path));
    const dirty = open.length
      ? await dirtyFiles(
          repository,
          open.map(({ path }) => path),
        )
      : [];
    const committed = new Map<string, Buffer>();
    for (const path of dirty)
      committed.set(
        path,
        await git(repository, ["cat-file", "blob", `HEAD:${gitPath(repository, path)}`], { allow: 128 }),
      );
    const changes = open.flatMap((file): NewChange[] => {
      const look = files.look(file);
      const hunks = hunksIn(look, committed.get(file.path));
      const verdict = keepOf(look.weave, hunks);
      return hunks.length ? [{ file: file.id, path: file.path, before: look.state, after: look.state, verdict }] : [];
    });
    this.history.append({ kind: "commit" }, changes);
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

/** The hunks that a commit has. `committed` is its text of the file, where that differs from the disk's. */
function hunksIn({ weave }: Look, committed: Buffer | undefined): Hunk[] {
  if (!committed) return hunksOf(weave);
  const bare = (lines: string[]): string[] => lines.map((line) => line.replace(/\r?\n$/, ""));
  const uncommitted = diff(bare(visibleLines(weave.body)), bare(linesOf(committed)));
  return hunksOf(weave).filter((hunk) => hunk.conflicted || !uncommitted.some((edit) => overlaps(hunk, edit)));
}

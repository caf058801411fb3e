/** Keeps the history's copy of one worktree up to date. */
import { dirname, join, relative, resolve } from "node:path";
import type { History } from "../../history/history";
import { type SetupChange, setupChangesOf } from "../../history/projects/setup-changes";
import { branchFor, originalOf, startOf, type Worktree, worktreeAt } from "../../history/projects/worktrees";
import { describeGitOf, ID_NOTE, idAt, pin, RESTORED_NOTE, unpin } from "../../history/trees/removal";
import { NOTE_PREFIX, REPOSITORIES_NOTE, type SavedTree } from "../../history/trees/table";
import { git } from "../../lib/git/git";
import { gitFolderOf } from "../../lib/git/git-folder";
import { looksRemakeable } from "../../lib/git/remakeable";
import { type FileState, isRecent, lstatIfThere, readState, sameState, stampOf } from "../../lib/system/file-state";
import { isInside, namesIn, realPath } from "../../lib/system/files";
import { pacer } from "../../lib/system/pace";
import { nameSome } from "../../lib/system/text";
import { type Listing, listTree } from "./listing";
import { RepositorySaver } from "./repositories";

const OF_ONE_TREE = [ID_NOTE, "claudecode-sessions", "claudecode-checkout", "claudecode-making"];

interface Entry {
  path: string;
  /** Empty for a deleted file. Undefined where it may not tell of the next write. */
  stamp: string | undefined;
  /** For what is not on disk. */
  state?: FileState;
}

function entryOf(path: string, stat = lstatIfThere(path)): Entry {
  return { path, stamp: !stat ? "" : isRecent(stat.ctimeMs) ? undefined : stampOf(stat) };
}

type BySetup = (path: string) => SetupChange[];

/** Nothing is lost with what set-up has made, a copy of the user's own file, or a link to that. */
function countsAsWork(tree: Worktree, path: string, isIgnored: boolean, bySetup: BySetup): boolean {
  const [state, original] = [readState(path), originalOf(tree, path)];
  if (state.kind === "link" && realPath(resolve(dirname(path), String(state.bytes))) === realPath(original))
    return false;
  const last = bySetup(path).at(-1);
  if (last || !isIgnored) return !last || !sameState(state, last.after);
  // Set-up keeps no list of ignored files, so their age must tell.
  const noted = (...names: string[]) => lstatIfThere(join(gitFolderOf(tree.path), ...names));
  const setupEnd = noted(RESTORED_NOTE) ? 0 : (noted("claudecode-setup", "changes")?.mtimeMs ?? 0);
  return (lstatIfThere(path)?.ctimeMs ?? 0) > setupEnd && !sameState(state, readState(original));
}

/** Our notes in a git folder, such as what set-up did and what the history knows the tree by. */
function notesIn(folder: string): string[] {
  const below = (path: string): string[] => namesIn(path)?.flatMap((name) => below(join(path, name))) ?? [path];
  const names = (namesIn(folder) ?? []).filter((name) => name.startsWith("claudecode-") && !OF_ONE_TREE.includes(name));
  return names.flatMap((name) => below(join(folder, name))).filter((path) => lstatIfThere(path)?.isFile());
}

export class TreeSaver {
  /** The files that the user has saved in Neovim. */
  readonly savedByUser = new Set<string>();
  /** By name in the tree: the stamp of what the history has. */
  readonly #stored: Map<string, string | undefined>;
  /** By path and stamp. */
  #isWork = new Map<string, boolean>();
  /** The files that the last look missed, if it could not be believed. */
  #missed = "";
  readonly #repositories: RepositorySaver;

  constructor(
    private readonly history: History,
    private readonly id: string,
    private readonly isExcluded: (path: string) => boolean,
  ) {
    this.#repositories = new RepositorySaver(id);
    this.#stored = new Map(history.trees.filesOf(id).map(({ path, head }) => [path, head === null ? "" : undefined]));
  }

  /**
   * A tree that is being removed loses its files one by one. So a look that misses a file counts only if the CLI is still
   * waiting for us, or if the look before it missed the same.
   */
  async save(isAwaited: () => boolean): Promise<void> {
    const { trees, files } = this.history;
    const saved = trees.get(this.id);
    const tree = saved && idAt(saved.path) === this.id && worktreeAt(saved.path);
    if (!tree) return;
    const written = files.pathsIn(tree.path, Number.MAX_SAFE_INTEGER).filter((path) => isInside(tree.path, path));
    const listing = await listTree(tree.path, [...written, ...this.#byHand(tree.path)]);
    const commits = await this.#commitsOf(tree, saved, listing.head);
    const inGit = await this.#repositories.look(tree, listing.repositories);
    const bySetup = await setupChangesOf(tree.path, this.history);
    if (!listing.head || idAt(tree.path) !== this.id) return;

    const { entries, hasWork } = this.#wanted(tree, listing, commits, bySetup, inGit.length > 0);
    const markers = this.#repositories.names.map((name) => join(name, ".git"));
    const missed = [...new Set([...entries.keys(), ...this.#stored.keys(), ...markers])].filter(
      (name) => this.#stored.get(name) !== "" && !name.startsWith(NOTE_PREFIX) && !lstatIfThere(join(tree.path, name)),
    );
    const isBelieved = isAwaited() || !missed.length || missed.join("\0") === this.#missed;
    this.#missed = isBelieved ? "" : missed.join("\0");
    if (!isBelieved) return;

    const repositories = await this.#repositories.save(tree, inGit);
    const unsaved = [
      ...repositories.unsaved.map(describeGitOf),
      ...listing.tooLarge.map((path) => relative(tree.path, path)),
    ];
    const lacks = unsaved.length ? nameSome(unsaved) : "";
    const note = JSON.stringify(repositories.saved);
    const state: FileState = { kind: "file", mode: 0o600, bytes: Buffer.from(note) };
    if (repositories.saved.length) entries.set(REPOSITORIES_NOTE, { path: "", stamp: note, state });
    const facts = {
      ...commits,
      name: tree.name,
      main: tree.main,
      branch: tree.branch,
      has_work: Number(hasWork),
      lacks,
    };
    const isNews = !Bun.deepEquals({ ...saved, ...facts }, saved);
    if (isNews && hasWork) await pin({ ...saved, ...facts });
    if (saved.has_work && !hasWork) await unpin(saved);
    if (isNews) trees.update(this.id, facts);
    await this.#store(entries);
  }

  /** Files that look like logs or build output, but that the user has saved, or that are in the history already. */
  #byHand(root: string): string[] {
    const stored = [...this.#stored.keys()]
      .filter((name) => !name.startsWith(NOTE_PREFIX))
      .map((name) => join(root, name));
    return [...this.savedByUser, ...stored].filter(
      (path) => looksRemakeable(root, path, false) && lstatIfThere(path)?.isFile(),
    );
  }

  async #commitsOf(tree: Worktree, saved: SavedTree, head: string): Promise<Pick<SavedTree, "head" | "tip" | "start">> {
    const own = `refs/heads/${branchFor(tree.name)}`;
    const isOnOwn = tree.branch === branchFor(tree.name);
    const tip = isOnOwn ? "" : String(await git(tree.main, ["rev-parse", "-q", "--verify", own], { allow: 1 })).trim();
    return { head, tip: tip || head, start: saved.start || (await startOf(tree)) };
  }

  /** Nothing is stored of a tree that has no work. */
  #wanted(
    tree: Worktree,
    { files, tooLarge }: Listing,
    { head, tip, start }: Pick<SavedTree, "head" | "tip" | "start">,
    bySetup: BySetup,
    hasWorkInGit: boolean,
  ) {
    const [entries, isWork] = [new Map<string, Entry>(), new Map<string, boolean>()];
    const folder = gitFolderOf(tree.path);
    let hasWork = hasWorkInGit || head !== start || tip !== start;
    for (const [path, { stat, isIgnored }] of files) {
      const entry = stat ? entryOf(path, stat) : { path, stamp: "" };
      const key = `${path}\0${entry.stamp}`;
      const counts = this.#isWork.get(key) ?? countsAsWork(tree, path, isIgnored, bySetup);
      if (entry.stamp !== undefined) isWork.set(key, counts);
      hasWork ||= counts;
      if (counts || !this.isExcluded(path)) entries.set(relative(tree.path, path), entry);
    }
    this.#isWork = isWork;
    hasWork ||= tooLarge.some((path) => lstatIfThere(path)?.size !== lstatIfThere(originalOf(tree, path))?.size);
    if (!hasWork) return { entries: new Map<string, Entry>(), hasWork };
    for (const path of notesIn(folder)) entries.set(NOTE_PREFIX + relative(folder, path), entryOf(path));
    return { entries, hasWork };
  }

  async #store(entries: Map<string, Entry>): Promise<void> {
    const [{ trees }, pace] = [this.history, pacer()];
    for (const [name, { path, stamp, state: given }] of entries) {
      if (stamp !== undefined && this.#stored.get(name) === stamp) continue;
      const state = given ?? readState(path);
      if (state.kind === "unsaved" || (state.kind === "absent") !== (stamp === "")) continue;
      trees.setFile(this.id, name, state);
      this.#stored.set(name, stamp);
      await pace();
    }
    for (const name of this.#stored.keys()) {
      if (entries.has(name)) continue;
      trees.setFile(this.id, name, undefined);
      this.#stored.delete(name);
    }
  }
}

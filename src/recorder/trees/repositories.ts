/**
 * Saves what git deletes with a tree: its index, and the index, branches and stashes of each repository inside it.
 *
 * One commit for each repository has the staged files as its tree, and the rest as its parents. It is pinned in the user's
 * checkout or their copy of a submodule, or else in a new repository inside their git folder. So git keeps the text, and
 * the history gets only a note of names and ids.
 */
import { join, relative } from "node:path";
import { originalOf, type Worktree } from "../../history/projects/worktrees";
import { ask, type Found, innerRepositoriesOf, onlyInGit, tipsOf } from "../../history/trees/only-in-git";
import { copiesFolderOf, FETCH, initArguments, refOf } from "../../history/trees/removal";
import type { SavedRepository } from "../../history/trees/table";
import { git } from "../../lib/git/git";
import { gitFolderOf, stampOfCommits } from "../../lib/git/git-folder";
import { submodulesOf } from "../../lib/git/submodules";
import { isRecent, lstatIfThere, MAX_UNDO_BYTES, stampOf } from "../../lib/system/file-state";

/** Undefined where it may not tell of the next write. */
function stampOfRepository(path: string): string | undefined {
  const names = ["index", "HEAD", "refs/heads", "logs/refs/stash"];
  const stats = names.flatMap((name) => lstatIfThere(join(gitFolderOf(path), name)) ?? []);
  return stats.some(({ ctimeMs }) => isRecent(ctimeMs)) ? undefined : stampOfCommits(path) + stats.map(stampOf);
}

/** Gives nothing for a repository that cannot be pinned. */
async function pin(tree: Worktree, id: string, found: Found): Promise<SavedRepository | undefined> {
  const path = join(tree.path, found.name);
  const blobs = new Set(found.staged.flatMap((line) => /^1[02]\d+ (\w+)/.exec(line)?.[1] ?? []));
  const files = await ask(path, ["mktree"], [...blobs].map((blob) => `100644 blob ${blob}\t${blob}\n`).join(""));
  // `git commit-tree` would need the user's name, and might ask for their key.
  const people = ["author", "committer"].map((role) => `${role} claudecode-nvim <> 0 +0000`);
  const text = [`tree ${files}`, ...tipsOf(found).map((tip) => `parent ${tip}`), ...people, "", "Saved worktree", ""];
  const commit = await ask(path, ["hash-object", "-t", "commit", "-w", "--stdin"], text.join("\n"));
  const key = Bun.hash(found.name).toString(16);
  const hasCopy = !found.name || (await submodulesOf(tree.main)).includes(originalOf(tree, path));
  const [at, ref] = [hasCopy ? join(tree.main, found.name) : join(copiesFolderOf(tree.main, id), key), refOf(id, key)];
  if (!hasCopy) {
    const bytes = await ask(path, ["rev-list", "--objects", "--missing=allow-any", "--disk-usage", commit]);
    if (Number(bytes) > MAX_UNDO_BYTES) return undefined;
    await git(tree.main, [...initArguments(commit), "--template=", "--", at]);
  }
  const fetch = [...FETCH, ...(hasCopy ? [] : ["--update-shallow"]), "--", path, `+${commit}:${ref}`];
  await git(at, found.name ? fetch : ["update-ref", ref, commit]);
  const pinnedIn = relative(tree.main, at);
  // Git only warns of a ref that it refuses for a shallow history.
  return (await ask(at, ["rev-parse", ref])) === commit ? { ...found, pinnedIn, commit } : undefined;
}

export class RepositorySaver {
  /** By path. Git is asked again only once it has written something. */
  readonly #read = new Map<string, { stamp: string | undefined; found: Found | undefined }>();
  /** By what was found, as JSON. */
  #pinned = new Map<string, SavedRepository | undefined>();
  /** Of those that the last save had. */
  names: string[] = [];

  constructor(private readonly id: string) {}

  /** Those with something to lose, outer ones first. `inner` are the repositories that were seen among its files. */
  async look(tree: Worktree, inner: string[]): Promise<Found[]> {
    const paths = [tree.path, ...(await innerRepositoriesOf(tree, inner))];
    for (const path of paths) {
      const [stamp, last] = [stampOfRepository(path), this.#read.get(path)];
      if (stamp && stamp === last?.stamp) continue;
      // A broken repository must not keep the tree's files from being saved.
      await onlyInGit(tree, path).then(
        (found) => this.#read.set(path, { stamp, found }),
        () => {},
      );
    }
    return paths.flatMap((path) => this.#read.get(path)?.found ?? []);
  }

  async save(tree: Worktree, all: Found[]): Promise<{ saved: SavedRepository[]; unsaved: string[] }> {
    const pinned = new Map<string, SavedRepository | undefined>();
    for (const found of all) {
      const key = JSON.stringify(found);
      const isKnown = this.#pinned.has(key);
      pinned.set(key, isKnown ? this.#pinned.get(key) : await pin(tree, this.id, found).catch(() => undefined));
    }
    [this.#pinned, this.names] = [pinned, all.map(({ name }) => name)];
    const saved = [...pinned.values()].flatMap((one) => one ?? []);
    return { saved, unsaved: this.names.filter((name) => !saved.some((one) => one.name === name)) };
  }
}

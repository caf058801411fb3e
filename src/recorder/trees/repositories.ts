/**
 * Saves what git deletes with a tree: its index, and the index, branches and stashes of each repository inside it.
 *
 * One commit for each repository has the staged files as its tree, and the rest as its parents. It is pinned in the user's
 * copy of a submodule, or else in their checkout. So git keeps the text, and the history gets only a note of names and ids.
 */
import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { originalOf, type Worktree } from "../../history/projects/worktrees";
import { FETCH, refOf } from "../../history/trees/removal";
import type { SavedRepository } from "../../history/trees/table";
import { baseOfIndex, git, isWorkTree } from "../../lib/git/git";
import { commonFolderOf, gitFolderOf, stampOfCommits } from "../../lib/git/git-folder";
import { submodulesOf } from "../../lib/git/submodules";
import { isRecent, lstatIfThere, MAX_UNDO_BYTES, stampOf } from "../../lib/system/file-state";
import { isInside, realPath } from "../../lib/system/files";

type Found = Omit<SavedRepository, "holder" | "commit">;

/** With its git folder named, git does not take a broken repository for the one around it. */
const ask = async (path: string, args: string[], input = "", allow = 0): Promise<string> =>
  String(await git(path, ["--git-dir=.git", ...args], { input, allow })).trim();
const linesOf = (text: string): string[] => text.split("\n").filter(Boolean);
const tipsOf = ({ head, branches, stashes }: Found): string[] =>
  [...new Set([head, ...branches, ...stashes].map((line) => line.split(" ")[0] ?? ""))].filter(Boolean);

/** Undefined where it may not tell of the next write. */
function stampOfRepository(path: string): string | undefined {
  const names = ["index", "HEAD", "refs/heads", "logs/refs/stash"];
  const stats = names.flatMap((name) => lstatIfThere(join(gitFolderOf(path), name)) ?? []);
  return stats.some(({ ctimeMs }) => isRecent(ctimeMs)) ? undefined : stampOfCommits(path) + stats.map(stampOf);
}

/** Undefined if nothing is staged, and its remotes or the user's copy have all of its commits. */
async function read(tree: Worktree, path: string): Promise<Found | undefined> {
  const diff = ["diff-index", "-z", "--cached", "--ita-invisible-in-index", await baseOfIndex(path), "--"];
  const changes = (await git(path, diff)).toString("latin1").matchAll(/:\d+ (\d+) \w+ (\w+) (\w)\0([^\0]+)\0/g);
  const staged = [...changes].flatMap(([, mode, id, how, file]) => (how === "U" ? [] : `${mode} ${id}\t${file}`));
  const found: Found = { name: relative(tree.path, path), staged, head: "", branch: "", branches: [], stashes: [] };
  if (path === tree.path) return staged.length ? found : undefined;
  found.head = await ask(path, ["rev-parse", "-q", "--verify", "HEAD"], "", 1);
  found.branch = await ask(path, ["symbolic-ref", "-q", "HEAD"], "", 1);
  found.branches = linesOf(await ask(path, ["for-each-ref", "--format=%(objectname) %(refname)", "refs/heads"]));
  found.stashes = linesOf(await ask(path, ["log", "-g", "--ignore-missing", "--format=%H %gs", "refs/stash", "--"]));
  if (staged.length) return found;
  const beyond = (at: string, tips: string, ...refs: string[]): Promise<string> =>
    ask(at, ["rev-list", "--stdin", "--not", ...refs], `${tips}\n`);
  const unpushed = await beyond(path, tipsOf(found).join("\n"), "--remotes");
  // It fails where the user has no copy, or that lacks one of the commits.
  const isOwn = () =>
    beyond(originalOf(tree, path), unpushed, "--exclude=refs/claudecode/*", "--all").catch(() => true);
  return unpushed && (await isOwn()) ? found : undefined;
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
  const hasCopy = !found.name || (await submodulesOf(tree.main)).includes(originalOf(tree, path));
  if (!hasCopy) {
    // All of its history goes into the user's repository, so that must be whole and small.
    if (existsSync(join(commonFolderOf(path), "shallow"))) return undefined;
    const bytes = await ask(path, ["rev-list", "--objects", "--missing=allow-any", "--disk-usage", commit]);
    if (Number(bytes) > MAX_UNDO_BYTES) return undefined;
  }
  const holder = hasCopy ? found.name : "";
  const [at, ref] = [join(tree.main, holder), refOf(id, Bun.hash(found.name).toString(16))];
  await git(at, found.name ? [...FETCH, "--", path, `+${commit}:${ref}`] : ["update-ref", ref, commit]);
  // Git only warns of a ref that it refuses for a shallow history.
  return (await ask(at, ["rev-parse", ref])) === commit ? { ...found, holder, commit } : undefined;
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
    const goesWithTree = (path: string): boolean =>
      isWorkTree(path) &&
      [tree.path, realPath(gitFolderOf(tree.path))].some((folder) => isInside(folder, realPath(commonFolderOf(path))));
    const paths = [tree.path, ...new Set([...inner, ...(await submodulesOf(tree.path))].filter(goesWithTree).sort())];
    for (const path of paths) {
      const [stamp, last] = [stampOfRepository(path), this.#read.get(path)];
      if (stamp && stamp === last?.stamp) continue;
      // A broken repository must not keep the tree's files from being saved.
      await read(tree, path).then(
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

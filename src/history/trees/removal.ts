/** What becomes of a saved tree: it is found to be gone, gives way to a new one of its name, and is let go. */
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { git, isWorkTree } from "../../lib/git/git";
import { commonFolderOf, gitFolderOf } from "../../lib/git/git-folder";
import { submodulesOf } from "../../lib/git/submodules";
import { projectFolder, writeStateFile } from "../../lib/store/project-folders";
import { lstatIfThere } from "../../lib/system/file-state";
import type { History } from "../history";
import { relocateFiles, relocateRows } from "../projects/relocate";
import { worktreeFolderOf, worktreesOf } from "../projects/worktrees";
import type { SavedTree } from "./table";

/** In the tree's git folder, which goes with it. */
export const ID_NOTE = "claudecode-saved";

/** A file that marks a restored tree. All of such a tree's saved files predate its set-up. */
export const RESTORED_NOTE = "claudecode-restored";

/** Empty where there is no tree, or one that was never saved. */
export function idAt(path: string): string {
  try {
    return readFileSync(join(gitFolderOf(path), ID_NOTE), "utf8");
  } catch {
    return "";
  }
}

export function giveId(path: string): string {
  const id = crypto.randomUUID();
  writeFileSync(join(gitFolderOf(path), ID_NOTE), id);
  return id;
}

const COMMITS = ["head", "tip", "start"] as const;
export const refOf = (id: string, which: string): string => `refs/claudecode/trees/${id}/${which}`;

/** Has a copy of each nested repository. Under the user's own refs, `git push --mirror` would publish its history. */
export const copiesFolderOf = (main: string, id: string): string => join(commonFolderOf(main), "claudecode-trees", id);

/** Copies a commit from another repository on this disk, and does nothing else. */
export const FETCH = ["fetch", "-q", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc"];

/** For a new repository that can hold this commit. */
export const initArguments = (commit: string): string[] => [
  "init",
  "--quiet",
  `--object-format=${commit.length > 40 ? "sha256" : "sha1"}`,
];

/** Keeps its commits from git's garbage collection, by refs that are no branches. */
export async function pin(tree: Pick<SavedTree, "id" | "main" | (typeof COMMITS)[number]>): Promise<void> {
  const input = COMMITS.map((which) => `update ${refOf(tree.id, which)} ${tree[which]}\n`).join("");
  await git(tree.main, ["update-ref", "--stdin"], { input });
}

export async function unpin({ id, main }: SavedTree): Promise<void> {
  if (!isWorkTree(main)) return;
  rmSync(copiesFolderOf(main, id), { recursive: true, force: true });
  for (const repository of [main, ...(await submodulesOf(main))]) {
    // It fails in a submodule whose git folder is gone.
    const input = await git(repository, ["for-each-ref", "--format=delete %(refname)", refOf(id, "")], { allow: 128 });
    if (input.length) await git(repository, ["update-ref", "--stdin"], { input });
  }
}

/** Lua completes the names from this file, also while the binary is down. */
function publishNames({ trees }: History, main: string): void {
  const names = trees.removed().flatMap((tree) => (tree.main === main ? tree.name : []));
  const folder = projectFolder("removed-trees", main);
  if (names.length) writeStateFile(join(folder, "names.json"), names);
  else rmSync(folder, { recursive: true, force: true });
}

/** Deletes a saved tree and its refs. The rows are deleted before the first `await`. */
export async function letGo(history: History, tree: SavedTree): Promise<void> {
  history.trees.delete(tree.id);
  if (tree.removed_at !== null) publishNames(history, tree.main);
  if (!tree.has_work) return;
  history.store.scrub();
  await unpin(tree);
}

export async function letGoWhere(history: History, test: (tree: SavedTree) => boolean): Promise<number> {
  const trees = history.trees.all().filter(test);
  await Promise.all(trees.map((tree) => letGo(history, tree)));
  return trees.length;
}

/** Gives a removed tree another name or place. Its turns and hunks go along. */
export function moveSaved(history: History, tree: SavedTree, to: { name: string; path: string }): SavedTree {
  const moves = tree.path === to.path ? [] : [{ from: tree.path, to: to.path }];
  history.store.write((db) => {
    if (moves.length) relocateRows(db, moves);
    history.trees.update(tree.id, to);
  });
  if (moves.length) relocateFiles(moves);
  publishNames(history, tree.main);
  return { ...tree, ...to };
}

/** Renames a removed tree `zebra` to `zebra-2`, or the next that is free. */
export function stepAside(history: History, tree: SavedTree): SavedTree {
  const taken = new Set(history.trees.all().map(({ path }) => path));
  for (let number = 2; ; number++) {
    const name = `${basename(tree.name).slice(0, 60)}-${number}`;
    const path = join(worktreeFolderOf(tree.main), name);
    if (!taken.has(path) && !lstatIfThere(path)) return moveSaved(history, tree, { name, path });
  }
}

/** What a `SavedRepository` of this name is to the user. */
export const describeGitOf = (name: string): string => (name ? `the commits in ${name}` : "what was staged");

export const lackOf = ({ lacks }: SavedTree): string[] => (lacks ? [`Could not be saved, and is gone: ${lacks}.`] : []);

const remedyFor = ({ name }: SavedTree): string => `:ClaudeCodeWorktree ${name} brings its work back.`;

/** A disk that is not mounted, or a project that has moved, takes the tree's checkout along. */
const isGone = ({ id, path, main }: SavedTree): boolean => idAt(path) !== id && isWorkTree(main);

const isReplaced = ({ path, main, name }: SavedTree): boolean =>
  isWorkTree(path) || worktreesOf(main).some((tree) => tree.name === name);

/** Compares the saved trees, or those of one name, with the disk. Of several processes that do so, one gets to `tell` each piece of news. */
export function noticeRemovals(history: History, tell: (tree: SavedTree, text: string) => void, name?: string): void {
  const { trees, store } = history;
  const isDue = (tree: SavedTree): boolean => (tree.removed_at === null ? isGone(tree) : isReplaced(tree));
  for (const { id } of trees.all().filter((tree) => (name ?? tree.name) === tree.name && isDue(tree))) {
    const news = store.write(() => {
      const found = trees.get(id);
      if (!found || !isDue(found)) return undefined;
      if (!found.has_work) return void trees.delete(id);
      trees.update(id, { removed_at: found.removed_at ?? Date.now() });
      const isTaken =
        isReplaced(found) ||
        trees.removed().some((one) => one.id !== id && one.main === found.main && one.name === found.name);
      return { found, tree: isTaken ? stepAside(history, found) : found };
    });
    if (!news) continue;
    const { found, tree } = news;
    publishNames(history, tree.main);
    const event =
      found.removed_at === null
        ? `The worktree ${found.name} was removed.`
        : `There is a new worktree ${found.name}, so the removed one is now called ${tree.name}.`;
    tell(tree, [event, remedyFor(tree), ...lackOf(tree)].join(" "));
  }
}

/** Finds what git deletes with a tree, and no file on disk shows. */
import { relative } from "node:path";
import { baseOfIndex, git, isWorkTree } from "../../lib/git/git";
import { commonFolderOf, gitFolderOf } from "../../lib/git/git-folder";
import { stashesIn } from "../../lib/git/off-disk";
import { submodulesOf } from "../../lib/git/submodules";
import { isInside, realPath } from "../../lib/system/files";
import { originalOf, type Worktree } from "../projects/worktrees";
import type { SavedRepository } from "./table";

export type Found = Omit<SavedRepository, "pinnedIn" | "commit">;

/** With its git folder named, git does not take a broken repository for the one around it. */
export const ask = async (path: string, args: string[], input = "", allow = 0): Promise<string> =>
  String(await git(path, ["--git-dir=.git", ...args], { input, allow })).trim();
const linesOf = (text: string): string[] => text.split("\n").filter(Boolean);
export const tipsOf = ({ head, branches, stashes }: Found): string[] =>
  [...new Set([head, ...branches, ...stashes].map((line) => line.split(" ")[0] ?? ""))].filter(Boolean);

/** Its submodules and those of `seen` whose git folders go with it, outer ones first. */
export async function innerRepositoriesOf(tree: Worktree, seen: string[] = []): Promise<string[]> {
  const goesWithTree = (path: string): boolean =>
    isWorkTree(path) &&
    [tree.path, realPath(gitFolderOf(tree.path))].some((folder) => isInside(folder, realPath(commonFolderOf(path))));
  return [...new Set([...seen, ...(await submodulesOf(tree.path))])].filter(goesWithTree).sort();
}

/** As `SavedRepository.staged`. Unlike `stagedDifferences`, it keeps each name's bytes, and has submodules too. */
async function indexLinesOf(repository: string): Promise<string[]> {
  const args = ["diff-index", "-z", "--cached", "--ita-invisible-in-index", await baseOfIndex(repository), "--"];
  const changes = (await git(repository, args)).toString("latin1").matchAll(/:\d+ (\d+) \w+ (\w+) (\w)\0([^\0]+)\0/g);
  return [...changes].flatMap(([, mode, id, how, name]) => (how === "U" ? [] : `${mode} ${id}\t${name}`));
}

/** Undefined if nothing is staged, and its remotes or the user's copy have all of its commits. */
export async function onlyInGit(tree: Worktree, path: string): Promise<Found | undefined> {
  const staged = await indexLinesOf(path);
  const found: Found = { name: relative(tree.path, path), staged, head: "", branch: "", branches: [], stashes: [] };
  if (path === tree.path) return staged.length ? found : undefined;
  found.head = await ask(path, ["rev-parse", "-q", "--verify", "HEAD"], "", 1);
  found.branch = await ask(path, ["symbolic-ref", "-q", "HEAD"], "", 1);
  found.branches = linesOf(await ask(path, ["for-each-ref", "--format=%(objectname) %(refname)", "refs/heads"]));
  found.stashes = await stashesIn(path);
  if (staged.length) return found;
  const beyond = (at: string, tips: string, ...refs: string[]): Promise<string> =>
    ask(at, ["rev-list", "--stdin", "--not", ...refs], `${tips}\n`);
  const unpushed = await beyond(path, tipsOf(found).join("\n"), "--remotes");
  // It fails where the user has no copy, or that lacks one of the commits.
  const isOwn = () =>
    beyond(originalOf(tree, path), unpushed, "--exclude=refs/claudecode/*", "--all").catch(() => true);
  return unpushed && (await isOwn()) ? found : undefined;
}

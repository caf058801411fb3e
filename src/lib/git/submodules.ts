import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { isInside, realPath } from "../system/files";
import { git, isWorkTree } from "./git";

/** Those that are checked out, at any depth. `git status` omits one whose commit the repository around it has recorded. */
export async function submodulesOf(repository: string): Promise<string[]> {
  if (!existsSync(join(repository, ".gitmodules"))) return [];
  const args = ["config", "-z", "--file=.gitmodules", "--get-regexp", "^submodule\\..*\\.path$"];
  // It fails if the file names none, or is in the middle of a merge.
  const settings = String(await git(repository, args).catch(() => ""));
  const own = [...settings.matchAll(/\n([^\0]+)/g)]
    .map(([, name = ""]) => resolve(repository, name))
    .filter((path) => path !== repository && isInside(repository, path) && realPath(path) === path && isWorkTree(path));
  return [...own, ...(await Promise.all(own.map(submodulesOf))).flat()];
}

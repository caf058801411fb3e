/** Uncommitted text that git has, and the files on disk may not. */
import { join } from "node:path";
import { stagedDifferences, type TreeFile } from "./differences";
import { git } from "./git";

/** The staged texts that their files on disk no longer have. */
export async function onlyStagedIn(repository: string): Promise<TreeFile[]> {
  const staged = [...(await stagedDifferences(repository)).values()].flatMap(({ after }) =>
    after?.mode.startsWith("100") ? after : [],
  );
  if (!staged.length) return [];
  // With counts of lines, git compares the texts, and not only the files' times.
  const counts = String(await git(repository, ["diff-files", "-z", "--numstat"])).split("\0");
  const names = counts.flatMap((entry) => /^(?!0\t0\t)\S+\t\S+\t(.*)$/s.exec(entry)?.[1] ?? []);
  const differing = new Set(names.map((name) => join(repository, name)));
  return staged.filter(({ path }) => differing.has(path));
}

/** Each is a commit, a space, and its message. The newest comes first. */
export async function stashesIn(repository: string): Promise<string[]> {
  const args = ["--git-dir=.git", "log", "-g", "--ignore-missing", "--format=%H %gs", "refs/stash", "--"];
  return String(await git(repository, args))
    .split("\n")
    .filter(Boolean);
}

/** Uncommitted text that git has, and the files on disk may not. */
import { baseOfIndex, git } from "./git";

export interface Staged {
  mode: string;
  /** All zeros for a deletion. */
  id: string;
  /** Relative, with a character for each byte. */
  name: string;
}

/** Where the index differs from HEAD, except in a merge's conflicts. */
export async function stagedIn(repository: string): Promise<Staged[]> {
  const args = ["diff-index", "-z", "--cached", "--ita-invisible-in-index", await baseOfIndex(repository), "--"];
  const changes = (await git(repository, args)).toString("latin1").matchAll(/:\d+ (\d+) \w+ (\w+) (\w)\0([^\0]+)\0/g);
  return [...changes].flatMap(([, mode = "", id = "", how, name = ""]) => (how === "U" ? [] : { mode, id, name }));
}

/** The staged texts that their files on disk no longer have. */
export async function onlyStagedIn(repository: string): Promise<Staged[]> {
  const staged = (await stagedIn(repository)).filter(({ mode }) => mode.startsWith("100"));
  if (!staged.length) return [];
  // With counts of lines, git compares the texts, and not only the files' times.
  const counts = (await git(repository, ["diff-files", "-z", "--numstat"])).toString("latin1").split("\0");
  const differing = new Set(counts.map((entry) => /^(?!0\t0\t)\S+\t\S+\t(.*)$/s.exec(entry)?.[1]));
  return staged.filter(({ name }) => differing.has(name));
}

/** Each is a commit, a space, and its message. The newest comes first. */
export async function stashesIn(repository: string): Promise<string[]> {
  const args = ["--git-dir=.git", "log", "-g", "--ignore-missing", "--format=%H %gs", "refs/stash", "--"];
  return String(await git(repository, args))
    .split("\n")
    .filter(Boolean);
}

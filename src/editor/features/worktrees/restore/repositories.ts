import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { History } from "../../../../history/history";
import { describeGitOf, FETCH, initArguments } from "../../../../history/trees/removal";
import { REPOSITORIES_NOTE, type SavedRepository, type SavedTree } from "../../../../history/trees/table";
import { git, isWorkTree } from "../../../../lib/git/git";
import { messageOf } from "../../../../lib/system/errors";
import { realPath } from "../../../../lib/system/files";
import { CHECKOUT_MS } from "../setup/checkout";

async function put(main: string, path: string, saved: SavedRepository): Promise<void> {
  const run = (args: string[], input: string | Buffer = "") => git(path, args, { input, timeout: CHECKOUT_MS });
  const point = (line: string, ...how: string[]) => run(["update-ref", ...how, line.split(" ", 1).join()]);
  const rest = (line: string): string => line.slice(line.indexOf(" ") + 1);
  if (saved.name) {
    if (realPath(path) !== path) throw new Error("a link is in its place");
    mkdirSync(path, { recursive: true });
    if (!isWorkTree(path)) await run(initArguments(saved.commit));
    await run([...FETCH, "--update-shallow", "--", join(main, saved.pinnedIn), saved.commit]);
    for (const line of saved.branches) await point(line, rest(line));
    for (const line of saved.stashes.toReversed()) await point(line, "--create-reflog", "-m", rest(line), "refs/stash");
    await (saved.branch ? run(["symbolic-ref", "HEAD", saved.branch]) : point(saved.head, "--no-deref", "HEAD"));
    await run(["reset", "--quiet", "--hard", "--no-recurse-submodules"]);
  }
  await run(
    ["update-index", "-z", "--index-info"],
    Buffer.from(saved.staged.map((line) => `${line}\0`).join(""), "latin1"),
  );
}

/** Gives a tree that has just been made its index, and its inner repositories their commits. Gives what went wrong. */
export async function putRepositories(
  { trees, blobs }: History,
  { id, main }: SavedTree,
  tree: string,
): Promise<string[]> {
  const note = trees.filesOf(id).find(({ path }) => path === REPOSITORIES_NOTE);
  const failures: string[] = [];
  const attempt = (name: string, work: () => unknown) =>
    Promise.try(work).catch((error) => failures.push(`${describeGitOf(name)} (${messageOf(error)})`));
  let all: SavedRepository[] = [];
  await attempt("", () => (all = note?.blob ? JSON.parse(String(blobs.get(note.blob))) : []));
  for (const saved of all) await attempt(saved.name, () => put(main, join(tree, saved.name), saved));
  return failures;
}

import { dirtyFiles, git, gitPath, repositoryOf } from "../../lib/git/git";
import { digest, digestOfFile, identify } from "./identity";
import { dependsOnGit, type Hold } from "./rules";
import type { HoldTable } from "./table";

/** Which of these holds git has ended: the file is clean, or the holder's version was committed before others edited it. */
export async function endedByGit(holds: Hold[]): Promise<Hold[]> {
  const ended: Hold[] = [];
  for (const [repository, group] of Map.groupBy(holds.filter(dependsOnGit), ({ path }) => repositoryOf(path))) {
    const dirty = repository
      ? await dirtyFiles(
          repository,
          group.map(({ path }) => path),
        )
      : new Set();
    for (const hold of group)
      if (!repository || !dirty.has(hold.path) || (await wasCommitted(repository, hold))) ended.push(hold);
  }
  return ended;
}

async function wasCommitted(repository: string, { path, content }: Hold): Promise<boolean> {
  if (digestOfFile(path) === content) return false;
  const committed = await git(repository, ["cat-file", "blob", `HEAD:${gitPath(repository, path)}`], { allow: 128 });
  return committed.length > 0 && digest(committed) === content;
}

/** Of these holds, the ones that still stand once git has been asked. The others are removed. */
export async function stillHeld(table: HoldTable, holds: Hold[]): Promise<Hold[]> {
  const ended = new Set(await endedByGit(holds));
  table.settle([...ended]);
  return holds.filter((hold) => !ended.has(hold));
}

/** Gives the function that asks git about a file that has changed. Those that come meanwhile share the next question. */
export function gitRechecker(table: HoldTable): (path: string) => Promise<unknown> {
  const waiting = new Set<string>();
  let queue: Promise<unknown> = Promise.resolve();
  const recheck = (): Promise<unknown> => {
    const paths = [...waiting];
    waiting.clear();
    const changed = (path: string): Hold[] =>
      table.live(identify(path).key).filter((hold) => hold.content !== digestOfFile(path));
    return stillHeld(table, paths.flatMap(changed));
  };
  return (path) => {
    if (!waiting.size) queue = queue.then(recheck, recheck);
    waiting.add(path);
    return queue;
  };
}

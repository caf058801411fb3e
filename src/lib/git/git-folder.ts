/** Tells that git has been at work in a repository, without starting git. */
import { type FSWatcher, readFileSync, watch } from "node:fs";
import { join, resolve } from "node:path";
import { lstatIfThere, stampOf } from "../system/file-state";

/** Git has usually written all of its files, and the work tree's, by then. */
const SETTLE_MS = 80;
/** `git status` and `git fetch` write these, and change no file of the user's. */
const NOISE = /^(index\.lock|FETCH_HEAD|objects|gc\..*)$/;

/** Where git keeps this work tree's HEAD and index. */
export function gitFolderOf(repository: string): string {
  const marker = join(repository, ".git");
  try {
    return resolve(repository, readFileSync(marker, "utf8").replace("gitdir:", "").trim());
  } catch {
    return marker; // it is a folder
  }
}

/** Changes whenever a commit is made, also if HEAD is back where it was afterwards. */
export function stampOfCommits(repository: string): string {
  const folder = gitFolderOf(repository);
  return ["logs/HEAD", "reftable/tables.list", "COMMIT_EDITMSG"]
    .map((name) => lstatIfThere(join(folder, name)))
    .map((stat) => stat && stampOf(stat))
    .join();
}

/** Calls `onChange` after git has moved HEAD or written the index. Gives the function that stops it. */
export function watchGit(repository: string, onChange: () => void): () => void {
  let timer: Timer | undefined;
  const watchers = ["", "logs", "reftable"].flatMap((name): FSWatcher[] => {
    try {
      const watcher = watch(join(gitFolderOf(repository), name), (_, file) => {
        if (NOISE.test(file ?? "")) return;
        clearTimeout(timer);
        timer = setTimeout(onChange, SETTLE_MS);
      });
      return [watcher.on("error", () => watcher.close())];
    } catch {
      return []; // a repository has only some of these folders
    }
  });
  return () => {
    clearTimeout(timer);
    for (const watcher of watchers) watcher.close();
  };
}

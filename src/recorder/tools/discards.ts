/**
 * Tells the user when a command drops a stash, or text that was only staged. No file changes by that, so no hunk shows
 * it. Git keeps the text for some weeks, and the message has the command that reaches it.
 */
import { stagedDifferences, type TreeFile } from "../../lib/git/differences";
import { git } from "../../lib/git/git";
import { onlyStagedIn, stashesIn } from "../../lib/git/off-disk";
import { cut, printable } from "../../lib/system/text";
import type { Scene } from "../editors/scene";

/** Other commands do not pay for asking git. */
const MAY_DISCARD = [/\bgit\b/, /\b(stash|reset|checkout|switch|restore|rm|read-tree)\b/];
/** To pop a stash, or to make a branch of it, puts its text on disk. */
const DROPS_STASH = /\bstash\s+(drop|clear)\b/;
const MAX_MESSAGES = 20;

async function goneOf(repository: string, staged: TreeFile[], since: number): Promise<TreeFile[]> {
  if (!staged.length) return [];
  // The command may have committed or stashed the text.
  const args = [
    "log",
    "--all",
    "--reflog",
    `--max-age=${Math.floor(since / 1000)}`,
    "--raw",
    "--no-abbrev",
    "--format=",
  ];
  const [committed, now] = await Promise.all([git(repository, args), stagedDifferences(repository)]);
  const ids = new Set(now.values().map(({ after }) => after?.id));
  return staged.filter(({ id }) => !ids.has(id) && !committed.includes(id));
}

/** Call it before the command. It gives the function to call afterwards. */
export async function watchDiscards(command: string, repository: string, scene: Scene): Promise<() => Promise<void>> {
  if (!MAY_DISCARD.every((word) => word.test(command))) return async () => {};
  const since = Date.now();
  const [staged, stashes]: [TreeFile[], string[]] = await Promise.all([
    onlyStagedIn(repository).catch(() => []),
    DROPS_STASH.test(command) ? stashesIn(repository).catch(() => []) : [],
  ]);
  return async () => {
    const [gone, left] = await Promise.all([
      goneOf(repository, staged, since).catch(() => []),
      stashes.length ? stashesIn(repository).catch(() => stashes) : stashes,
    ]);
    const losses = [
      ...stashes
        .filter((stash) => !left.includes(stash))
        .map((stash) => {
          const [id = "", ...words] = stash.split(" ");
          return `a stash. "git stash apply ${id.slice(0, 12)}" brings it back: ${cut(words.join(" "), 200)}`;
        }),
      ...gone.map(({ id, path }) => `staged text. "git show ${id.slice(0, 12)}" has it: ${scene.short(path)}`),
    ];
    for (const loss of losses.slice(0, MAX_MESSAGES)) scene.say("warn", printable(`A command dropped ${loss}`));
    if (losses.length > MAX_MESSAGES)
      scene.say("warn", `It dropped ${losses.length - MAX_MESSAGES} more, which "git fsck --lost-found" finds.`);
  };
}

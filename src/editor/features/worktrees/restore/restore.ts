/** Brings back a worktree that the CLI has removed, from what the recorder saved of it. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { History } from "../../../../history/history";
import { leaveWarning } from "../../../../history/projects/warnings";
import { branchFor, checkoutAt, type Worktree, worktreeAt } from "../../../../history/projects/worktrees";
import { lackOf, letGo, moveSaved, noticeRemovals, RESTORED_NOTE, stepAside } from "../../../../history/trees/removal";
import type { SavedTree } from "../../../../history/trees/table";
import { worktreeSettings } from "../../../../lib/claude/worktree-settings";
import { git } from "../../../../lib/git/git";
import { gitFolderOf } from "../../../../lib/git/git-folder";
import { namesIn } from "../../../../lib/system/files";
import { nameSome } from "../../../../lib/system/text";
import * as lua from "../../../../protocol/lua/worktrees";
import type { Foundation } from "../../../core/foundation";
import type { Editor } from "../../../nvim/editor";
import { addWorktree, type Opened, tipOf } from "../create";
import { CHECKOUT_MS } from "../setup/checkout";
import { linkIn } from "../setup/links";
import { noteMaking } from "../setup/making-note";
import { writeSaved } from "./files";
import { putRepositories } from "./repositories";

export interface Restored extends Opened {
  /** For the user. */
  news: string;
}

/** Tells the user of trees that were removed while no recorder ran. */
export function tellOfRemovals(history: History, { editor, workspace, hello }: Foundation): void {
  noticeRemovals(history, ({ main }, text) => {
    if (!hello.is_script && checkoutAt(workspace.root) === main) editor.notify("warn", text);
    else leaveWarning(main, text);
  });
}

/** Whether its folder and its branch can be made without taking anything from anyone. */
async function hasRoom({ main, path, name, tip }: SavedTree): Promise<boolean> {
  const other = await tipOf(main, branchFor(name));
  return !namesIn(path)?.length && (!other || other === tip);
}

/** Claude may have left the tree's own branch for another, or for none. */
async function checkOut(tree: Worktree, { head, tip, branch, main }: SavedTree): Promise<void> {
  const run = (...args: string[]) => git(tree.path, args, { timeout: CHECKOUT_MS });
  const isOther = branch && !branch.startsWith(branchFor("")) && (await tipOf(main, branch)) === head;
  // Git refuses a branch that is checked out elsewhere by now.
  if (isOther && (await run("checkout", "--quiet", branch, "--").catch(() => undefined))) return;
  if (head !== tip) await run("checkout", "--quiet", "--detach", head);
}

async function restore(history: History, removed: SavedTree): Promise<Restored> {
  let saved = removed;
  while (!(await hasRoom(saved))) saved = stepAside(history, saved);
  const settings = worktreeSettings(saved.main, process.env, []);
  const opened = await addWorktree(saved.main, saved.name, settings, saved.tip);
  const { path, name } = opened.tree;
  await checkOut(opened.tree, saved);
  const failures = [...(await putRepositories(history, saved, path)), ...(await writeSaved(history, saved.id, path))];
  // `worktree.setup` could write over the files, and a tree that the CLI made never had it.
  linkIn(path, saved.main);
  noteMaking(path, { next: undefined });
  // The CLI's own note of the base, which counts before the branch's reflog.
  writeFileSync(join(gitFolderOf(path), "CLAUDE_BASE"), saved.start);
  writeFileSync(join(gitFolderOf(path), RESTORED_NOTE), "");
  if (failures.length) {
    const rest = stepAside(history, history.trees.get(saved.id) ?? saved);
    throw new Error(
      `The worktree ${name} is back without ${nameSome(failures)}. :ClaudeCodeWorktree ${rest.name} tries again.`,
    );
  }
  await letGo(history, moveSaved(history, history.trees.get(saved.id) ?? saved, { name, path }));
  const how = name === removed.name ? "" : ` as ${name}, since its folder or its branch is taken`;
  const news = `Brought back the removed worktree ${removed.name}${how}.`;
  return { ...opened, tree: worktreeAt(path) ?? opened.tree, news, problems: [...lackOf(saved), ...opened.problems] };
}

/** One at a time, so that a second command finds the tree that the first has brought back. */
let queue: Promise<unknown> = Promise.resolve();

/** Gives nothing unless the checkout around one of these paths has a removed tree of this name, and none that is there. */
export function restoreIfRemoved(
  history: History,
  editor: Editor,
  near: string[],
  given: string,
): Promise<Restored | undefined> {
  const name = given.replaceAll("/", "+");
  const result = queue.then(() => {
    const mains = near.flatMap((path) => checkoutAt(path) ?? []);
    // The recorder may not have looked yet. A tree that comes back now needs no news of its removal.
    noticeRemovals(
      history,
      (tree, text) => (tree.name === name && mains.includes(tree.main)) || leaveWarning(tree.main, text),
      name,
    );
    const saved = history.trees.removed().find((tree) => tree.name === name && mains.includes(tree.main));
    return saved && restore(history, saved).finally(() => editor.tell(lua.restored, undefined));
  });
  queue = result.catch(() => {});
  return result;
}

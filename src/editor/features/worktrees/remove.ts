/** Removes a worktree and its branch, after asking about all that would be lost. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { forgetProject } from "../../../history/expiry/drop";
import type { History } from "../../../history/history";
import { branchFor, linkedFoldersOf, type Worktree, worktreeAt } from "../../../history/projects/worktrees";
import { innerRepositoriesOf, onlyInGit } from "../../../history/trees/only-in-git";
import { letGoWhere } from "../../../history/trees/removal";
import { git } from "../../../lib/git/git";
import { gitFolderOf } from "../../../lib/git/git-folder";
import { isInside, shortPath } from "../../../lib/system/files";
import { nameSome } from "../../../lib/system/text";
import * as lua from "../../../protocol/lua/worktrees";
import type { Editor } from "../../nvim/editor";
import { copiesAmong, linkedAmong } from "./apply/borrowed";
import { tipOf } from "./create";
import type { Opener } from "./opening";
import { CHECKOUT_MS } from "./setup/checkout";
import { runRemoveHooks } from "./setup/hooks";
import { liftLinks, putLinksBack } from "./setup/links";
import { isBeingSetUp, makingOf } from "./setup/making-note";
import { optionsFor } from "./setup/options";
import { unapplied } from "./unapplied";

interface Parts {
  editor: Editor;
  history: History;
  opener: Opener;
  /** Why the tree must stay, as a sentence. */
  obstacleTo(tree: Worktree): string | undefined;
}

/** By kind: the files that only this tree has. */
async function lossesOf(tree: Worktree, { editor, history }: Parts): Promise<[kind: string, paths: string[]][]> {
  const ask = async (...options: string[]): Promise<string[]> =>
    String(await git(tree.path, ["status", "--porcelain=v2", "-z", "--no-renames", ...options])).split("\0");
  const [work, entries, unsaved] = await Promise.all([
    unapplied(tree, history),
    ask("--untracked-files=all", "--ignored=matching", "--ignore-submodules=none"),
    editor.call(lua.unsaved, undefined),
  ]);
  const matching = (pattern: RegExp): string[] =>
    entries.flatMap((entry) => pattern.exec(entry)?.[1] ?? []).map((name) => join(tree.path, name));
  // An Apply does not look into a submodule or a nested repository.
  const nested = [...matching(/^1 .. S... (?:\S+ ){5}(.*)$/s), ...matching(/^\? (.*)\/$/s)];
  // `git status` shows neither a submodule's stashes nor its other branches.
  for (const path of await innerRepositoriesOf(tree))
    if (await onlyInGit(tree, path).catch(() => true)) nested.push(path);
  // A copy of the user's ignored file is no work, whatever the tree ignores, but it may have been edited by hand.
  const copies = await copiesAmong(tree, history, matching(/^\? (.*[^/])$/s));
  const ignored = [...matching(/^! (.*)$/s), ...copies.keys()];
  const linked = linkedAmong(tree, history, ignored);
  return [
    ["work that is not applied", [...new Set([...work, ...nested])]],
    ["staged text that differs on disk", matching(/^1 [MTA][MTD] N... (?:\S+ ){5}(.*)$/s)],
    ["ignored files", ignored.filter((path) => !linked.has(path))],
    ["unsaved buffers", unsaved.filter((path) => isInside(tree.path, path))],
  ];
}

/** Another branch that is checked out in the tree is the user's, and so is this one once the tree has left it. */
async function deleteBranch({ main, name, branch }: Worktree): Promise<string> {
  const own = branchFor(name);
  const tip = await tipOf(main, own);
  if (tip) await git(main, ["branch", branch === own ? "-D" : "-d", own], { allow: 1 });
  const isLeft = tip && (await tipOf(main, own));
  const left = [...new Set([branch === own ? "" : branch, isLeft ? own : ""])].filter(Boolean);
  const deleted = tip && !isLeft ? ` and its branch ${own} (at ${tip.slice(0, 8)})` : "";
  return `${deleted}.${left.map((one) => ` The branch ${one} stays.`).join("")}`;
}

/** As in the CLI, the hook runs only for a tree that a hook made. Links to the user's folders are taken out first. */
async function runRemoveHook({ path, main, name }: Worktree, { editor, opener }: Parts): Promise<void> {
  const { hookFolder, links } = makingOf(path);
  const { settings } = await optionsFor(editor, hookFolder && existsSync(hookFolder) ? hookFolder : main);
  const isByGit = links !== undefined || existsSync(join(gitFolderOf(path), "CLAUDE_BASE"));
  if (!hookFolder && (isByGit || !settings.hooks.WorktreeCreate.length)) return;
  if (settings.untrusted.includes("WorktreeRemove"))
    editor.notify("warn", "The WorktreeRemove hook did not run, since Claude does not trust this folder.");
  if (!settings.hooks.WorktreeRemove.length) return;
  await liftLinks(path);
  await opener
    .showing(name, (progress) => runRemoveHooks(path, settings, progress))
    .finally(() => worktreeAt(path)?.path === path && putLinksBack(path));
}

export async function removeWorktree(path: string, parts: Parts): Promise<void> {
  const { editor, history } = parts;
  const check = (): Worktree => {
    const tree = worktreeAt(path);
    if (tree?.path !== path) throw new Error(`${path} is not a worktree any more.`);
    const inner = linkedFoldersOf(tree.main).find((one) => one !== path && isInside(path, one) && existsSync(one));
    const setup = isBeingSetUp(path)
      ? `it is being set up. :ClaudeCodeWorktree! ${tree.name} cancels that.`
      : undefined;
    const obstacle = setup ?? parts.obstacleTo(tree) ?? (inner && `it holds the worktree ${inner}. Remove that first.`);
    if (obstacle) throw new Error(`The worktree ${tree.name} cannot be removed: ${obstacle}`);
    return tree;
  };
  // While the question is open, a session may start there, or more work may come.
  for (const agreed = new Set<string>(); ; ) {
    const tree = check();
    const losses = (await lossesOf(tree, parts)).filter(([, paths]) => paths.length);
    const keys = losses.flatMap(([kind, paths]) => paths.map((one) => `${kind} ${one}`));
    if (keys.every((key) => agreed.has(key))) break;
    const named = losses.map(([kind, paths]) => `${kind} (${nameSome(paths.map((one) => shortPath(path, one)))})`);
    const question = `The worktree ${tree.name} has ${named.join(", and ")}. Remove it?`;
    if (!(await editor.call(lua.confirm, { question }))) return;
    for (const key of keys) agreed.add(key);
  }
  const tree = check();
  // The user has agreed to lose its work, so that is not offered again.
  await letGoWhere(history, (saved) => saved.path === path && saved.removed_at === null);
  await runRemoveHook(tree, parts);
  // The second `--force` is for the CLI's lock.
  if (linkedFoldersOf(tree.main).includes(path))
    await git(tree.main, ["worktree", "remove", "--force", "--force", path], { timeout: CHECKOUT_MS });
  // What a session in the tree did to files elsewhere can still be reviewed and reverted.
  const files = history.store.all<{ path: string }>("SELECT path FROM files WHERE project = ?", path);
  if (files.length && files.every((file) => isInside(path, file.path))) forgetProject(history, path);
  editor.tell(lua.removed, { path });
  editor.notify("info", `Removed the worktree ${tree.name}${await deleteBranch(tree)}`);
}

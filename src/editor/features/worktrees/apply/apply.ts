/** `:ClaudeCodeApply`: merges a tree's work into the user's files, as a turn of their project. */

import { DiskFullError } from "../../../../history/disk";
import { worktreeAt } from "../../../../history/projects/worktrees";
import { linesOf } from "../../../../lib/system/file-state";
import { named, plural } from "../../../../lib/system/text";
import * as lua from "../../../../protocol/lua/apply";
import { typedIn, unsavedAmong } from "../../../core/buffers/unsaved";
import type { Foundation } from "../../../core/foundation";
import { restoreIfRemoved } from "../restore/restore";
import { treeFor } from "./choose";
import { Conflicts } from "./conflicts";
import type { Parts } from "./parts";
import { type FilePlan, isWrite, planApply } from "./plan";
import { addedByUser, projectWith } from "./project";
import { ApplyRun } from "./run";
import { workOf } from "./work";

const WHY_LEFT = {
  "not text": "it has changed here too, and only text can be merged. Copy the tree's version if you want it",
  "too large": "it is too large, or cannot be read. Copy it yourself",
  repository: "it is a repository of its own. Bring it over with git",
};

export function serveApply(foundation: Foundation, parts: Parts): void {
  const { editor, workspace } = foundation;
  const conflicts = new Conflicts(foundation, parts);
  const names = (paths: string[]): string => named(paths.map((path) => ({ name: workspace.short(path) })));
  const pathsOf = (plans: FilePlan[]): string[] => plans.map(({ path }) => path);

  async function apply(request: lua.Request): Promise<void> {
    const near = [workspace.root, ...(request.current_file ? [request.current_file] : [])];
    const restored = request.name ? await restoreIfRemoved(parts.history, editor, near, request.name) : undefined;
    if (restored) editor.notify("info", [restored.news, ...restored.problems].join(" "));
    const tree = restored?.tree ?? treeFor(workspace, parts, request);
    const work = await workOf(tree, parts.history, request.anew);
    const added = await addedByUser(tree.main, work);
    await parts.follower.idle();
    const paths = new Set([...work.files.map(({ path }) => path), ...added]);
    const unsaved = await unsavedAmong(editor, (path) => paths.has(path));
    // Nothing waits from here on, so the files are written as they were read.
    const project = projectWith(added, (path) => {
      const typed = typedIn(unsaved.get(path), project.read(path));
      return typed && linesOf(typed.bytes);
    });
    const plans = planApply(work.files, project);
    const run = new ApplyRun(workspace, parts, tree, work.start);
    const failures = run.carryOut(plans);

    const sound = plans.filter(({ from }) => !failures.has(from));
    const written = sound.filter(isWrite);
    const open = sound.flatMap(({ path, conflict }) =>
      conflict?.kind === "text" ? { run, path, work: conflict.work } : [],
    );
    const leftAs = (kind: "not text" | "too large"): string[] =>
      pathsOf(sound.filter(({ conflict }) => conflict?.kind === kind));
    const left = [
      { paths: leftAs("not text"), why: WHY_LEFT["not text"] },
      { paths: leftAs("too large"), why: WHY_LEFT["too large"] },
      { paths: work.repositories, why: WHY_LEFT.repository },
    ].filter(({ paths }) => paths.length);
    // In a tree's file, a number means a turn of that tree.
    const where = request.current_file && worktreeAt(request.current_file) ? "In one of your own files, " : "";
    const sentences = [
      written.length && `Applied ${tree.name} as turn ${run.number}: ${plural(written.length, "file")}.`,
      open.length &&
        `Conflict in ${names(open.map(({ path }) => path))}: the file stays as it is until you accept the review.`,
      ...left.map(({ paths, why }) => `Not applied: ${names(paths)} (${why}).`),
      failures.size && `Could not apply ${names([...failures.keys()])}: ${[...failures.values()][0]}.`,
      written.length && !open.length && `${where}:ClaudeCodeRevert ${run.number} takes it back.`,
    ].filter(Boolean);
    // This message takes the place of the one about the tree's return, and what did not return is not applied either.
    const lost = restored?.problems ?? [];
    const text = [...lost, sentences.join(" ") || `Nothing to apply: ${tree.name} has no new work.`].join(" ");
    const level = failures.size ? "error" : open.length || left.length || lost.length ? "warn" : "info";
    editor.notify(level, text.replace(/\p{Cc}/gu, " "));
    conflicts.show(run, open);
  }

  editor.on(lua.apply, (request) =>
    parts.inOrder(() =>
      apply(request).catch((error) => {
        if (!(error instanceof DiskFullError)) throw error;
        editor.notify("error", "Nothing was applied: there is no space left on the disk. Free some, and try again.");
      }),
    ),
  );
}

import { relative } from "node:path";
import { forgetProject } from "../core/history/expiry";
import { hunksOf } from "../core/history/hunks";
import { Journal } from "../core/history/journal";
import { countsOf, filesOfTurns } from "../core/history/turn-files";
import { forgetSnapshots } from "../core/projects/snapshot/snapshots";
import { forgetState } from "../features/changes/timeline/forget";
import { forgetComments, storedComments } from "../features/comments/stored";
import { forgetPrompts, hasDraft } from "../features/prompts/stored";
import { oneLine, plural, printable } from "../lib/system/text";
import { ageOf } from "../lib/system/time";
import { ProjectHistory } from "./support/project-history";
import { JSON_FLAG, print, printJson, say, subcommand, UsageError } from "./support/subcommand";

function list(opened: ProjectHistory, json: boolean): void {
  const { history, project } = opened;
  const turns = history.turns.from(project, 0).flatMap((turn) => {
    const { number, prompt, title, conversation, time } = turn;
    const files = filesOfTurns(history, [turn]).map((file) => ({
      path: relative(project, file.path),
      ...countsOf(history, file),
    }));
    return files.length
      ? { turn: number, prompt, session: title, conversation, time: new Date(time).toISOString(), files }
      : [];
  });
  if (json) printJson(turns);
  else if (!turns.length) opened.sayNoTurns();
  else {
    const lines = turns.flatMap(({ turn, time, session, prompt, files }) => [
      [turn, ageOf(Date.parse(time), Date.now()), session, oneLine(prompt)].filter(Boolean).join("  "),
      ...files.map(({ path, added, removed }) => `    ${path}  +${added} -${removed}`),
    ]);
    print(lines.map(printable).join("\n"));
  }
}

async function forget(opened: ProjectHistory, force: boolean): Promise<void> {
  const { history, project, state } = opened;
  const comments = storedComments().filter((comment) => comment.project === project);
  if (!force) {
    const drafts = comments.filter((comment) => comment.state === "draft").length;
    if (drafts)
      throw new Error(`${project} has ${plural(drafts, "unsent comment")}. Send or delete them first, or add --force.`);
    if (hasDraft(project))
      throw new Error(`${project} has a draft in :ClaudeCodeAsk. Send or empty it first, or add --force.`);
    await opened.noticeCommits();
    const { files } = history;
    const { length } = files
      .open()
      .filter((file) => file.project === project && hunksOf(files.look(file).weave).length);
    if (length)
      throw new Error(
        `${project} has unreviewed changes in ${plural(length, "file")}, which could no longer be reverted. ` +
          "Keep or revert them first, or add --force. `claudecode-nvim diff` shows them.",
      );
  }
  const { length } = history.turns.from(project, 0);
  // An interrupted revert still needs its files' text, so it is finished first.
  new Journal(history).recover();
  forgetProject(history, project);
  await forgetSnapshots(project);
  forgetComments(comments);
  forgetPrompts(project);
  forgetState(state, history, project);
  if (process.exitCode)
    throw new Error(`The history of ${project} may still be on disk. Mend the store, and try again.`);
  if (length) say(`Forgot ${plural(length, "turn")} of ${project}.`);
  else opened.sayNoTurns();
}

export const historyCommand = subcommand({
  name: "history",
  description: "List the turns in which Claude changed this project, or forget them",
  args: {
    json: JSON_FLAG,
    forget: { type: "boolean", description: "Delete all that is stored about this project" },
    force: { type: "boolean", description: "With --forget: even if some changes are unreviewed, or text unsent" },
  },
  examples: ["history", "history --json", "history --forget"],
  async run(flags) {
    if (flags.force && !flags.forget) throw new UsageError("--force goes with --forget.");
    if (flags.json && flags.forget) throw new UsageError("Give --json or --forget, not both.");
    using opened = new ProjectHistory();
    if (flags.forget) await forget(opened, Boolean(flags.force));
    else list(opened, Boolean(flags.json));
  },
});

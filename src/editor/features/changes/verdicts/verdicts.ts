import type { FileRecord } from "../../../../history/files";
import type { History, NewChange } from "../../../../history/history";
import { doubtOf, keepOf, turnsOf } from "../../../../history/hunks";
import { keepsAlongWith } from "../../../../history/kept-copies";
import { MemoryBudget } from "../../../../history/memory-budget";
import type { FileChange } from "../../../../history/operations";
import type { Note } from "../../../../history/privacy/note";
import type { Renames } from "../../../../history/renames/renames";
import { filesOfTurns } from "../../../../history/turn-files";
import type { NumberedTurn } from "../../../../history/turns";
import type { Origin } from "../../../../history/weave/weave";
import { ignoredNow } from "../../../../lib/git/git";
import { lazily } from "../../../../lib/system/packed-list";
import { plural, printable } from "../../../../lib/system/text";
import * as lua from "../../../../protocol/lua/changes";
import { type Fate, type Reason, settled } from "../../../../protocol/lua/reasons";
import type { Follower } from "../../../core/buffers/follower";
import type { Workspace } from "../../../core/workspace";
import type { Editor } from "../../../nvim/editor";
import type { Coverage } from "../coverage";
import { entriesOf } from "../listing";
import type { Placed } from "../placement";
import { filesToAskAbout } from "./doubts";
import type { Judged, Messenger, Prospect } from "./messenger";
import { describeRevert } from "./notes";
import { type FilePlan, isObstructed, planHunks, planSoleWrite, planTakeBack } from "./plan";
import { planList } from "./plan-list";
import { type FileReport, reportOn, type Wording } from "./report";
import { isLate, type Knows, type Request, type Selected, type Selector } from "./selector";
import { planSave } from "./unsaved";
import type { Writer } from "./writer";

export interface Parts {
  editor: Editor;
  workspace: Workspace;
  history: History;
  coverage: Coverage;
  selector: Selector;
  writer: Writer;
  renames: Renames;
  follower: Follower;
  messenger: Messenger;
}

export type RevertRequest = Request & { reason?: Reason | undefined; force: boolean };

const KEEP: Wording = { done: "Kept", notDone: "Not kept", verb: "keep", undo: ":ClaudeCodeKeep undo" };
const REVERT: Wording = { done: "Reverted", notDone: "Not reverted", verb: "revert", undo: ":ClaudeCodeRevert undo" };
const WAY_OUT = ":ClaudeCodeResolve opens the conflict.";
const REVERTED = "reverted your change";

const hasConflict = ({ obstacles }: FilePlan): boolean =>
  obstacles.some((obstacle) => obstacle === "user" || obstacle === "tangled" || typeof obstacle === "number");

function whereIs(scope: Exclude<lua.Scope, { kind: "hunks" }>): string {
  if (scope.kind === "number") return `in turn ${scope.number}`;
  return { rows: "here", file: "in this file", turn: "in the last turn", all: "at all" }[scope.kind];
}

/** What the user decides about Claude's changes: keep, revert and rewind. */
export class Verdicts {
  /** After a revert of whole turns: by file id, the changes that a conflict kept it from taking back. */
  readonly left = new Map<number, FileChange[]>();

  constructor(private readonly parts: Parts) {}

  async keep(request: Request): Promise<void> {
    const { selector, history, workspace } = this.parts;
    const changes: NewChange[] = [];
    const reports: FileReport[] = [];
    const budget = new MemoryBudget(history.blobs);
    for (const { look, placed } of await selector.select(request)) {
      const { file, weave } = look;
      const state = budget.hold(look.state, file);
      const hunks = placed.map(({ hunk }) => hunk);
      changes.push({ file: file.id, path: file.path, before: state, after: state, verdict: keepOf(weave, hunks) });
      reports.push({ name: workspace.short(file.path), hunks: hunks.length, left: [] });
    }
    history.append({ kind: "keep" }, [...changes, ...keepsAlongWith(history, changes)]);
    if (reports.length) this.#sayVerdict(request.scope, reports, KEEP);
    else this.#sayNothingThere(request.scope);
  }

  async revert(request: RevertRequest): Promise<void> {
    const { editor, history, selector, coverage, workspace } = this.parts;
    const { scope, force } = request;
    if (scope.kind === "number")
      return this.#takeBack([history.turns.numbered(coverage.projectFor(request), scope.number)], request);
    const answer = await this.#ask(force ? [] : await filesToAskAbout(request, selector, history));
    if (answer === "nothing") return;

    const overwrite = force && scope.kind === "rows";
    const [plans, conflicts] = [planList(history), [] as lua.Listed[]];
    const planQuickly: Knows = (file, isOwn, isInPlace) => {
      const isPicked = ({ turn, startedAt, doubt }: Origin): boolean =>
        isOwn(turn) && !isLate(startedAt, request) && (answer === "all" || !doubt);
      const plan = isInPlace(file.path) ? planSoleWrite(history, file, isPicked) : undefined;
      if (plan) plans.push(plan);
      return plan !== undefined;
    };
    const isOfSomeHunks = scope.kind === "rows" || scope.kind === "hunks";
    const selected = (await selector.select(request, isOfSomeHunks ? undefined : planQuickly)).map((one) => ({
      ...one,
      placed: one.placed.filter(({ hunk }) => answer === "all" || !doubtOf(hunk)),
    }));
    let way: string | undefined;
    await this.#saveEdits(selected, overwrite, ({ look, placed }) => {
      const plan = planHunks(history, look, placed, overwrite);
      plans.push(plan);
      if (hasConflict(plan)) way = WAY_OUT;
      if (overwrite || !plan.obstacles.length) return;
      // Each conflict is listed at the row that it will have after the revert.
      let shift = 0;
      const left = placed.flatMap((one) => {
        if (!isObstructed(one) && !one.hunk.whole) shift += one.hunk.old.length - one.hunk.count;
        return isObstructed(one) && one.hunk.whole !== "no undo" ? { ...one, start: one.start + shift } : [];
      });
      for (const entry of entriesOf(look, left, (path) => workspace.short(path))) conflicts.push(entry);
    });
    if (!plans.length) return this.#sayNothingThere(scope);
    this.left.clear();
    const { reports, more } = this.#write(plans, REVERTED, request.reason);
    if (conflicts.length && scope.kind !== "hunks") {
      await this.parts.follower.idle(); // a later patch would move the rows again
      editor.tell(lua.conflicts, { entries: conflicts });
    }
    const override = scope.kind === "rows" && scope.alone ? ":ClaudeCodeRevert! lines" : ":ClaudeCodeHunkReject!";
    const isRefused = scope.kind === "rows" && conflicts.length > 0;
    this.#sayVerdict(scope, reports, { ...REVERT, remedy: isRefused ? `${override} overrides` : undefined, way }, more);
  }

  /**
   * Writes the unsaved edits that go with these hunks, and hands each file to `then` before it reads the next. A look
   * then has the saved bytes, but still the weave from before.
   */
  async #saveEdits(selected: Iterable<Selected>, overwrite: boolean, then: (one: Selected) => void): Promise<void> {
    const { writer, history } = this.parts;
    const save = async (one: Selected, { change, freed }: NonNullable<ReturnType<typeof planSave>>): Promise<void> => {
      const [failure, file] = [writer.save(change), history.files.get(change.file)];
      const stamp = file && history.files.look(file).stamp;
      if ((await failure) || !file) return then(one);
      const placed = one.placed.map((hunk) => (freed.has(hunk) ? { ...hunk, edited: false } : hunk));
      then({ ...one, look: { ...one.look, state: change.after, stamp }, placed });
    };
    const saving: Promise<void>[] = [];
    try {
      for (const one of selected) {
        const planned = planSave(one, overwrite);
        if (planned) saving.push(save(one, planned));
        else then(one);
      }
    } finally {
      await Promise.all(saving);
    }
  }

  /** Takes back a turn and all that came after it in its project. */
  async rewind(request: Omit<RevertRequest, "scope">, number: number): Promise<void> {
    const { editor, history, coverage, workspace } = this.parts;
    const project = coverage.projectFor(request);
    history.turns.numbered(project, number);
    const turns = history.turns.from(project, number);
    if (!request.force) {
      const paths = filesOfTurns(history, turns).map(({ path }) => workspace.short(path));
      if (!(await editor.call(lua.confirmRewind, { first: number, last: turns[0]?.number ?? number, paths }))) return;
    }
    await this.#takeBack(turns, { ...request, force: true });
  }

  /** `turns` has the newest first. */
  async #takeBack(turns: NumberedTurn[], request: Omit<RevertRequest, "scope">): Promise<void> {
    const { history, selector } = this.parts;
    const files = filesOfTurns(history, turns);
    const doubtful = request.force ? [] : files.filter(({ changes }) => changes.some(({ doubt }) => doubt));
    const answer = await this.#ask(doubtful.map(({ path }) => path));
    if (answer === "nothing") return;
    const ids = new Set(turns.map(({ id }) => id));
    const isOfTurns = ({ hunk }: Placed): boolean => turnsOf([hunk]).every((turn) => ids.has(turn));
    const inTurns = files.length ? await selector.select({ ...request, scope: { kind: "all" } }) : [].values();
    await this.#saveEdits(
      inTurns.map((one) => ({ ...one, placed: one.placed.filter(isOfTurns) })),
      false,
      () => {},
    );
    const located = await this.parts.renames.locate(files.flatMap(({ changes }) => changes));
    const unsaved = await selector.unsaved();
    const plans = planList(history);
    this.left.clear();
    for (const { file: id, changes } of files) {
      const file = history.files.get(located.get(id) ?? id);
      const own = changes.filter(({ doubt, startedAt }) => (answer === "all" || !doubt) && !isLate(startedAt, request));
      if (!file || !own.length) continue;
      const plan = planTakeBack(history, history.files.look(file), own, unsaved.get(file.path));
      if (hasConflict(plan)) this.left.set(file.id, own);
      plans.push(plan);
    }
    const [first, last] = [turns.at(-1)?.number, turns[0]?.number];
    const name = first === last ? `turn ${first}` : `turns ${first} to ${last}`;
    const deed = first === last ? REVERTED : `rewound the files to before ${name}, which took back your change`;
    const { reports, more } = this.#write(plans, deed, request.reason);
    this.#say(
      reports,
      { ...REVERT, done: `Reverted ${name}:`, way: this.left.size ? WAY_OUT : undefined },
      more,
      `Nothing of ${name} is left to revert.`,
    );
  }

  /** Writes what the user has made of a conflict, as a revert. */
  writeResolved(plan: FilePlan): void {
    const { reports } = this.#write([plan], "reverted all or part of your change", undefined);
    const [{ name = "", failure } = {}] = reports;
    if (failure) throw new Error(`${failure}.`);
    this.left.delete(plan.look.file.id);
    const next = this.left.size ? " :ClaudeCodeResolve opens the next." : "";
    this.parts.editor.notify(
      "info",
      `Resolved the conflict in ${printable(name)}.${next} ${REVERT.undo} takes it back.`,
    );
  }

  /** For a revert that a killed binary had begun. Its reason has gone back to the user. */
  tellOfFinished(changes: Iterable<NewChange>): void {
    this.#tell(changes, REVERTED, undefined);
  }

  /** `more` is for the end of the message, if the user should know what becomes of the reason. */
  #write(plans: Iterable<FilePlan>, deed: string, reason: Reason | undefined): { reports: FileReport[]; more: string } {
    const { writer, editor } = this.parts;
    const reports = writer.write({ kind: "revert" }, plans);
    const done = lazily(plans, ({ change }, index) => (reports[index]?.failure ? undefined : change));
    const prospect = this.#tell(done, deed, reason);
    const [first] = done;
    if (!reason || !first) return { reports, more: "" };
    const fate: Fate =
      prospect === "never"
        ? { state: "failed", problem: "no conversation is known to have written that change" }
        : { state: "posted" };
    editor.tell(settled, { id: reason.id, ...fate });
    return {
      reports,
      more: prospect === "when resumed" ? " Your reason waits until that conversation next runs." : "",
    };
  }

  #tell(changes: Iterable<NewChange>, deed: string, reason: Reason | undefined): Prospect {
    const { history, workspace, messenger } = this.parts;
    const judged = lazily(changes, (change) => {
      const { file: id, path, from = path, verdict } = change;
      const file = id === undefined ? undefined : history.files.get(id);
      if (!file) return undefined;
      return {
        path: from,
        project: file.project,
        turns: verdict?.turns ?? [],
        headline: `The user ${deed} to ${from}. Do not make it again unless they ask.`,
        file,
        change,
      };
    });
    // Nobody asked to send this text, and an ignored file may hold secrets under any name.
    const details = (files: (Judged & { file: FileRecord; change: NewChange })[]): Note[] => {
      const ignored = ignoredNow([...new Set(files.flatMap(({ path, change }) => [path, change.path]))]);
      const isPrivate = (path: string): boolean => workspace.isExcluded(path) || ignored.has(path);
      return files.map(({ path: from, file, change }) =>
        describeRevert(
          { ...change, from },
          !file.excluded && ![from, change.path].some(isPrivate),
          history.operations.formerPathsOf(file.id),
        ),
      );
    };
    const summary = (files: string): string =>
      `The user also reverted your changes to ${files}. Do not make them again.`;
    return messenger.tell(judged, summary, { reason, details });
  }

  /** Another program may have written these files while a command of Claude's ran. */
  async #ask(paths: string[]): Promise<"all" | "others" | "nothing"> {
    const { editor, workspace } = this.parts;
    return paths.length ? editor.call(lua.confirm, { paths: paths.map((path) => workspace.short(path)) }) : "all";
  }

  #say(reports: FileReport[], wording: Wording, more = "", ifNothing = `${wording.done} ${plural(0, "hunk")}.`): void {
    const { level, text } = reportOn(reports, wording);
    this.parts.editor.notify(level, (text || ifNothing) + more);
  }

  /** The panel shows by itself that a verdict went well. */
  #sayVerdict(scope: lua.Scope, reports: FileReport[], wording: Wording, more = ""): void {
    if (scope.kind !== "hunks" || more || reportOn(reports, wording).level !== "info")
      this.#say(reports, wording, more);
  }

  #sayNothingThere(scope: lua.Scope): void {
    const text =
      scope.kind === "hunks"
        ? "That hunk has changed since it was shown, so nothing was done."
        : `There is no unreviewed change of Claude's ${whereIs(scope)}.`;
    this.parts.editor.notify("warn", text);
  }
}

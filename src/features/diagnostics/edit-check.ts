import { BorrowedBuffers } from "../../core/buffers/borrowed";
import type { Workspace } from "../../core/workspace/workspace";
import { MIB, readRegularFile, realPath } from "../../lib/system/files";
import * as buffers from "../../transport/nvim/contract/buffers";
import type { Opened, Patience } from "../../transport/nvim/contract/language";
import * as lua from "../../transport/nvim/contract/problems";
import type { Editor } from "../../transport/nvim/editor";
import { unpackLines } from "../../transport/nvim/method";
import { dependentsOf } from "./dependents";
import { editBetween, gist, likelyProblems, newProblems } from "./new-problems";

const MAX_FILE_BYTES = 2 * MIB;
/** While the user reads a proposal, a slow server has time to give its baseline. */
const BASELINE_MS = 10_000;
const MARGIN_MS = 500;
const ATTACH: Patience = { unexpected: 20, expected: 300, start: 0 };

export interface Finding extends lua.Problem {
  /** A real path. */
  path: string;
  /** False where there was no baseline to compare with. */
  certain: boolean;
}

/** The survey by real path. Two servers, or one through two channels, may report the same. */
function byPath(survey: lua.Survey): Map<string, lua.Survey[number]> {
  const distinct = (problems: lua.Problem[]): lua.Problem[] => [
    ...new Map(problems.map((problem) => [`${problem.line} ${gist(problem)}`, problem])).values(),
  ];
  return new Map(survey.map((file) => [realPath(file.path), { ...file, problems: distinct(file.problems) }]));
}

/** One edit's problems: the baseline before it, and the comparison after. It keeps the files loaded in between. */
export class EditCheck implements Disposable {
  readonly #borrowed: BorrowedBuffers;
  #lines: string[] = [];
  #isNewFile = false;
  #baseline: lua.Survey | undefined;
  #related: number[] = [];
  #loaded: Promise<unknown> | undefined;
  #stage: "before" | "after" | "needless" = "before";

  constructor(
    private readonly editor: Editor,
    private readonly workspace: Workspace,
    private readonly path: string,
  ) {
    this.#borrowed = new BorrowedBuffers(editor);
  }

  [Symbol.dispose](): void {
    this.#borrowed[Symbol.dispose]();
  }

  /** May still be running when the edit is made. What it learns from then on is dropped. */
  async before(cwd: string): Promise<void> {
    const bytes = this.#bytes();
    const isUntouched = (): boolean =>
      this.#stage === "before" && (bytes ? this.#bytes()?.equals(bytes) === true : !this.#bytes());
    this.#isNewFile = !bytes;
    this.#lines = bytes?.toString().split(/\r?\n/) ?? [];
    const loading = bytes ? this.#load(cwd) : Promise.resolve([]);
    this.#loaded = loading.catch(() => []);
    const opened = await loading;
    const awaited = opened.filter(({ fresh, servers }) => fresh || servers.some(({ ready }) => !ready));
    // What is known at once stands in, should the edit come before the servers have settled.
    for (const wait of bytes ? [0, BASELINE_MS] : [0]) {
      if (!isUntouched()) return;
      const [lines, survey] = await Promise.all([this.#bufferLines(), this.#survey(awaited, undefined, wait)]);
      if (!isUntouched()) return;
      this.#baseline = survey;
      if (bytes) this.#lines = lines;
    }
  }

  /** `follow` brings the file's buffers up to the disk. Gives all present problems too; nothing where no server applies. */
  async after(
    follow: () => Promise<void>,
    wait: number,
  ): Promise<{ caused: Finding[]; present: Finding[] } | undefined> {
    const deadline = performance.now() + wait;
    if (this.#stage === "before") this.#stage = "after";
    await this.#loaded;
    if (this.#stage === "needless" || !this.#bytes()) return undefined;
    await follow();
    const edited = await this.#open(this.path, ATTACH);
    if (edited.servers.length === 0) return undefined;
    const { hunks, words } = editBetween(this.#lines, await this.#bufferLines());
    if (hunks.length === 0) return undefined;
    const now = byPath(await this.#survey([edited], edited.buf, Math.max(1, deadline - performance.now())));
    const baseline = byPath(this.#baseline ?? []);
    const own = realPath(this.path);
    // A server that had not yet reported on the edited file had not reported on the project either.
    const wasCold = !this.#baseline || baseline.get(own)?.pending === true;
    const files = [...now].filter(
      ([path, file]) =>
        file.problems.length > 0 && !this.workspace.isExcluded(file.path) && !this.workspace.isExcluded(path),
    );
    const isCertain = (path: string): boolean =>
      (path === own && this.#isNewFile) || !(wasCold || baseline.get(path)?.pending);
    const findings = (path: string, problems: lua.Problem[]): Finding[] =>
      problems.map((problem) => ({ ...problem, path, certain: isCertain(path) }));
    const caused = files.flatMap(([path, { problems }]) => {
      const moved = path === own ? hunks : [];
      const added = newProblems(baseline.get(path)?.problems ?? [], problems, moved);
      return findings(path, isCertain(path) ? added : likelyProblems(added, moved, words));
    });
    const present = files.flatMap(([path, { problems }]) => findings(path, problems));
    return { caused, present };
  }

  /** The file and those that depend on it; nothing where no server applies. */
  async #load(cwd: string): Promise<Opened[]> {
    const edited = await this.#open(this.path, ATTACH);
    if (edited.servers.length === 0) {
      this.#stage = "needless";
      this[Symbol.dispose]();
      return [];
    }
    const root = edited.servers.find((server) => server.root)?.root ?? cwd;
    const dependents = await dependentsOf(this.path, root, this.workspace.excluder());
    const opened = [edited, ...(await Promise.all(dependents.map((path) => this.#open(path, ATTACH))))];
    this.#related = opened.map(({ buf }) => buf);
    return opened;
  }

  /** It throws for a huge or special file, which is then not checked. */
  #bytes(): Buffer | undefined {
    return readRegularFile(this.path, MAX_FILE_BYTES)?.bytes;
  }

  async #open(path: string, patience: Patience): Promise<Opened> {
    const opened = await this.#borrowed.open(path, patience);
    if (opened.servers.length > 0) this.editor.tell(lua.listen, { buf: opened.buf, fresh: opened.fresh });
    return opened;
  }

  async #bufferLines(): Promise<string[]> {
    const [buffer] = await this.editor.call(buffers.read, { path: this.path });
    return buffer ? unpackLines(buffer.text) : [];
  }

  #survey(awaited: Opened[], saved: number | undefined, wait: number): Promise<lua.Survey> {
    const params = { awaited: awaited.map(({ buf }) => buf), related: this.#related, saved, wait };
    return this.editor.call(lua.survey, params, wait + MARGIN_MS);
  }
}

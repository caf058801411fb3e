/**
 * A span is a stretch in which Claude could commit in one checkout: a command runs, or the user's hooks do. Whoever
 * hears the hooks opens and closes it, and whoever judges a commit reads it, perhaps in another process and days later.
 *
 * An open span is a file in `open/`, with the position at which it began. To close it is to write an empty file into
 * `claimed/` for each commit since then. If its owner has gone, the next reader closes it, once its processes have ended.
 */
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { commitsSince, type Position, stampOfCheckout } from "../../lib/git/checkouts";
import type { Commit } from "../../lib/git/jj";
import { makeStateFolder, projectFolder, writeStateFile } from "../../lib/store/project-folders";
import { statOf } from "../../lib/system/file-state";
import { pathsInFolder, readJsonFile } from "../../lib/system/files";
import { isAlive, isRunning, startTimeOf } from "../../lib/system/process";
import { type Family, mayHaveRun } from "../../lib/system/process-family";
import { claudesProcesses, type Search, waitWhile } from "./claudes-processes";

/** Longer than the history keeps a turn. */
const CLAIM_MS = 60 * 86_400_000;

/** The command lines of the programs that make commits. */
export const COMMITTERS = /^(\S*\/)?(git|jj)( |$)/;

type Process = [pid: number, start: string];

interface Span extends Search {
  position: Position;
  stamp: string;
  /** The process that will close it. */
  owner?: Process | undefined;
  /** Set where only these processes can commit for Claude. */
  family?: Family | undefined;
}

export const spansFolderOf = (checkout: string): string => projectFolder("commits", checkout);
const claimOf = (checkout: string, { id }: Commit): string => join(spansFolderOf(checkout), "claimed", id);

function spansIn(checkout: string): [path: string, Span][] {
  return pathsInFolder(join(spansFolderOf(checkout), "open")).flatMap((path) => {
    const span = path.endsWith(".json") && readJsonFile(path); // it may just have been closed
    return span ? [[path, span as Span]] : [];
  });
}

/** The commits since the span began, unless they cannot be Claude's. */
async function claimable(checkout: string, { position, family }: Span): Promise<Commit[]> {
  const { made } = await commitsSince(checkout, position);
  return made.length && family && !(await mayHaveRun(family, COMMITTERS)) ? [] : made;
}

async function commitsIn(checkout: string, span: Span): Promise<Commit[]> {
  return span.stamp === (await stampOfCheckout(checkout)) ? [] : claimable(checkout, span);
}

/** True if the checkout is just as it was when the span began. */
async function close(checkout: string, path: string, span: Span): Promise<boolean> {
  const isAsBefore = span.stamp === (await stampOfCheckout(checkout));
  const made = isAsBefore ? [] : await claimable(checkout, span);
  if (made.length) {
    const folder = join(spansFolderOf(checkout), "claimed");
    makeStateFolder(folder);
    for (const old of pathsInFolder(folder))
      if ((statOf(old)?.mtimeMs ?? 0) < Date.now() - CLAIM_MS) rmSync(old, { force: true });
    for (const commit of made) writeFileSync(claimOf(checkout, commit), "", { mode: 0o600 });
  }
  rmSync(path, { force: true });
  return isAsBefore;
}

/** Closes the spans that have no owner and are over. Gives the pids that keep the other ones without an owner open. */
export async function closeAbandoned(checkout: string): Promise<number[]> {
  const awaited: number[] = [];
  for (const [path, span] of spansIn(checkout)) {
    if (span.owner && isRunning(...span.owner)) continue;
    const pids = (await claudesProcesses(span)) ?? [];
    if (!pids.length) await close(checkout, path, span);
    awaited.push(...pids);
  }
  return awaited;
}

/** As `closeAbandoned`, and closes the rest later, when their processes have ended. */
export async function adoptAbandoned(checkout: string): Promise<void> {
  const pids = await closeAbandoned(checkout).catch(() => []);
  if (pids.length) void waitWhile(() => pids.some(isAlive)).then(() => adoptAbandoned(checkout));
}

/** Whether a span can be stored. If not, Claude's commits would leave no trace. */
function canHoldSpans(checkout: string): boolean {
  const probe = join(spansFolderOf(checkout), crypto.randomUUID());
  try {
    writeStateFile(probe, "probe");
    rmSync(probe);
    return true;
  } catch {
    return false;
  }
}

/** Those of these commits that were made outside every span. */
export async function usersCommits(checkout: string, commits: Commit[]): Promise<Commit[]> {
  if (!commits.length || !canHoldSpans(checkout)) return [];
  // The open spans first: one that closes meanwhile writes its claims before it goes.
  const inDoubt = (await Promise.all(spansIn(checkout).map(([, span]) => commitsIn(checkout, span)))).flat();
  return commits.filter(
    (commit) => !inDoubt.some(({ id }) => id === commit.id) && !existsSync(claimOf(checkout, commit)),
  );
}

/** The spans that this process owns. A failure never holds up a hook: it only leaves more commits in doubt. */
export class Spans {
  readonly #open = new Map<string, { checkout: string; span: Span }>();
  /** By checkout. Finding a position starts git. */
  readonly #latest = new Map<string, Pick<Span, "stamp" | "position">>();
  #self: Process | undefined;

  get #owner(): Process {
    this.#self ??= [process.pid, startTimeOf(process.pid)];
    return this.#self;
  }

  /** Gives the function that closes it, which says whether the checkout is known to be as it was. */
  async open(
    checkout: string,
    { kind, claude, family }: Pick<Span, "kind" | "claude" | "family">,
  ): Promise<() => Promise<boolean>> {
    const [path, since] = [join(spansFolderOf(checkout), "open", `${crypto.randomUUID()}.json`), Date.now()];
    try {
      const span: Span = {
        ...(await this.#startIn(checkout)),
        ...{ kind, claude, family, since, until: since },
        owner: this.#owner,
      };
      this.#open.set(path, { checkout, span });
      // Nothing can commit in it yet, so a reader that finds it half written misses nothing.
      if (!existsSync(dirname(path))) makeStateFolder(dirname(path));
      writeFileSync(path, JSON.stringify(span), { mode: 0o600 });
    } catch {
      // Git has failed, or the disk is full. Then no commit counts as the user's.
    }
    return async () => {
      const span = this.#open.get(path)?.span;
      const isAsBefore = span && (await close(checkout, path, span).catch(() => this.#abandon(path, span)));
      this.#open.delete(path);
      return isAsBefore === true;
    };
  }

  /** Finds the position ahead of a span. */
  async prepare(checkout: string): Promise<void> {
    await this.#startIn(checkout);
  }

  get areOpen(): boolean {
    return this.#open.size > 0;
  }

  /** Leaves the open spans to their next reader. */
  abandonAll(): void {
    for (const [path, { span }] of this.#open) this.#abandon(path, span);
  }

  #abandon(path: string, span: Span): void {
    this.#open.delete(path);
    try {
      writeStateFile(path, { ...span, owner: undefined, until: Date.now() });
    } catch {
      // The span counts as abandoned anyway once this process ends.
    }
  }

  async #startIn(checkout: string): Promise<Pick<Span, "stamp" | "position">> {
    const [stamp, known] = [await stampOfCheckout(checkout), this.#latest.get(checkout)];
    const start = known?.stamp === stamp ? known : { stamp, position: (await commitsSince(checkout)).position };
    this.#latest.set(checkout, start);
    return start;
  }
}

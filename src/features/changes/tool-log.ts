import type { Foundation } from "../../core/foundation";
import type { History, NewChange, NewOperation } from "../../core/history/history";
import type { Difference } from "../../core/projects/snapshot/difference";
import { messageOf } from "../../lib/system/errors";
import { bytesOf, MAX_UNDO_BYTES, sameState } from "../../lib/system/file-state";
import { MIB } from "../../lib/system/files";
import { changesBy } from "./attribution";
import { fromReport } from "./original";
import { claudesShare } from "./subtract";
import type { ToolRun } from "./tool-run";
import { WriteQueue } from "./write-queue";

/** A command that changed more than this is logged as several operations, so that it need not all be in memory. */
const BATCH_BYTES = 8 * MIB;

/** Puts what a tool did into the history. */
export class ToolLog {
  readonly #writeQueue = new WriteQueue((error) => this.sayLost(error));

  constructor(
    private readonly foundation: Foundation,
    private readonly history: History,
  ) {}

  /** Gives each change as it goes. The last are logged when the iteration ends. */
  *record(run: ToolRun, difference: Difference): Generator<NewChange> {
    const { editor, workspace } = this.foundation;
    let [batch, bytes] = [[] as NewChange[], 0];
    for (const change of changesBy(run, difference.files, this.history, workspace)) {
      const { path, before, after } = change;
      yield change;
      if (before.kind === "unsaved" || after.kind === "unsaved")
        editor.notify("warn", `No undo for ${workspace.short(path)}: unreadable, or over ${MAX_UNDO_BYTES / MIB} MiB.`);
      batch.push(change);
      bytes += bytesOf(before).length + bytesOf(after).length;
      if (bytes < BATCH_BYTES) continue;
      this.#log(run, batch);
      [batch, bytes] = [[], 0];
    }
    this.#log(run, batch);
  }

  #log({ turn, startedAt, target, accepted }: ToolRun, changes: NewChange[]): void {
    const append = (operation: NewOperation, list: NewChange[]): void =>
      this.#writeQueue.run(() => this.history.append(operation, list));
    const [change] = changes;
    if (!change) return;
    const { path, before, after } = change;
    if (!accepted?.isIn(bytesOf(after))) {
      append({ kind: target ? "edit" : "command", turn, startedAt }, changes);
      return;
    }
    const share = claudesShare(before, fromReport(accepted.proposed, after) ?? after, after);
    append({ kind: "accepted", turn, startedAt }, [{ ...change, after: share }]);
    if (!sameState(share, after)) append({ kind: "write" }, [{ path, before: share, after }]);
  }

  sayLost(error: unknown): void {
    this.foundation.editor.notify(
      "warn",
      `Claude's change could not be recorded, and has no undo: ${messageOf(error)}`,
    );
  }
}

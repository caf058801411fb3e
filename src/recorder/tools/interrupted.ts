/** The commands that were running when a recorder was killed. Each has left a note beside each of its snapshots. */
import { rmSync } from "node:fs";
import { withNested } from "../../history/commits/commits";
import { adoptAbandoned } from "../../history/commits/spans";
import type { History } from "../../history/history";
import { checkoutOf } from "../../lib/git/checkouts";
import { messageOf } from "../../lib/system/errors";
import type { Difference } from "../snapshots/difference";
import { joined } from "../snapshots/difference";
import type { Finish, Snapshots } from "../snapshots/snapshots";
import { claimSpools, commandsIn, dropSpool, rootOf } from "../snapshots/spool";
import { type RunFacts, RunNote } from "./run-note";
import type { Write } from "./subtract";

export interface Interrupted extends RunFacts {
  writes: Map<string, Write[]>;
  ageMs: number;
  note: RunNote;
  /** Gives what has changed since the command began, and removes its snapshots once `until` has settled. */
  finish: Finish;
}

/** The killed recorder has left the command's spans open, which would take the user's next commit for Claude's. */
const closeSpans = (history: History, spool: string): Promise<unknown> =>
  Promise.try(() => Promise.all(withNested(history, checkoutOf(rootOf(spool))).map(adoptAbandoned))).catch(() => {});

export function claimInterrupted(snapshots: Snapshots, history: History, warn: (text: string) => void): Interrupted[] {
  const found = claimSpools().flatMap((spool) => {
    const notes = commandsIn(spool).flatMap((path) => {
      try {
        return [{ ...RunNote.read(path), spool, path }];
      } catch (error) {
        warn(`The note of an interrupted command is damaged: ${messageOf(error)}`);
        rmSync(path, { force: true });
        return [];
      }
    });
    dropSpool(spool);
    return notes;
  });
  return [...Map.groupBy(found, ({ started, path }) => started?.id ?? path).values()].flatMap((notes) => {
    const [first] = notes;
    if (!first) return [];
    const note = new RunNote(
      first,
      notes.map(({ path }) => path),
    );
    const finish: Finish = async (until) => {
      void Promise.allSettled([until]).then(() => {
        note.remove();
        for (const { spool } of notes) dropSpool(spool);
      });
      const differences = notes.map(
        (bookmark) =>
          new Promise<Difference>((resolve, reject) => {
            const use = (difference: Difference): unknown => {
              resolve(difference);
              return until;
            };
            snapshots.recover(bookmark, use).catch(reject);
          }),
      );
      const [found] = await Promise.all([
        Promise.all(differences),
        ...notes.map(({ spool }) => closeSpans(history, spool)),
      ]);
      return joined(found);
    };
    return [{ ...first, note, finish }];
  });
}

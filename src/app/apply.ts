import { basename } from "node:path";
import type { Foundation } from "../core/foundation";
import type { Writer } from "../features/changes/verdicts/writer";
import type { Proposals } from "../features/proposals/proposals";
import { serveApply } from "../features/worktrees/apply/apply";
import type { Parts } from "../features/worktrees/apply/parts";

/** An Apply writes as a revert does, and its conflicts are proposals. */
export function connectApply(
  foundation: Foundation,
  { writer, proposals, ...parts }: Omit<Parts, "write" | "review"> & { writer: Writer; proposals: Proposals },
): void {
  serveApply(foundation, {
    ...parts,
    write: (operation, plan, folders) => writer.carryOut(operation, plan, folders),
    review: ({ deliver, ...review }) =>
      proposals.openOwn({
        ...review,
        newPath: review.path,
        tabName: `apply conflict in ${basename(review.path)}`,
        deliver: ({ text }) => deliver(text),
      }),
  });
}

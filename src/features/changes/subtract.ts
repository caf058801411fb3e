import { merge, resolve } from "../../lib/diff/merge";
import { bytesOf, type FileState, linesOf, sameState } from "../../lib/system/file-state";

/** A write that is known not to be this tool's: a save in Neovim, a revert, or another session's edit. */
export interface Write {
  before: FileState;
  after: FileState;
}

function apply(state: FileState, { before, after }: Write): FileState {
  if (sameState(state, before) || state.kind !== "file" || after.kind !== "file") return after;
  const [base = [], ours = [], theirs = []] = [before, after, state].map((one) => linesOf(bytesOf(one)));
  const lines = resolve(merge(base, ours, theirs), (region) => region.ours);
  return { ...state, bytes: Buffer.from(lines.join(""), "latin1") };
}

/** What the file would be now if only these writes had happened. What differs from that is the tool's doing. */
export const withOnly = (start: FileState, writes: Write[]): FileState => writes.reduce(apply, start);

/** Where hunks, which are in the file's lines, lie in a buffer that may have unsaved edits. */

import { asBufferText, bufferLines } from "../../core/buffers/patch";
import type { Hunk } from "../../core/history/hunks";
import { diff, type Hunk as Edit } from "../../lib/diff/hunks";
import type { FileState } from "../../lib/system/file-state";
import type { BufferState } from "../../transport/nvim/contract/buffers";

export interface Placed {
  hunk: Hunk;
  start: number;
  count: number;
  /** The user has unsaved edits in its lines. */
  edited: boolean;
}

/** The same test as the three-way merge makes, so that a revert which passes it also merges cleanly. */
export function overlaps({ start, count }: { start: number; count: number }, edit: Edit): boolean {
  if (count === 0 && edit.oldCount === 0) return start === edit.oldStart;
  return start < edit.oldStart + edit.oldCount && edit.oldStart < start + count;
}

/** How the buffer differs from the file. */
export function editsIn(buffer: BufferState | undefined, state: FileState): Edit[] {
  if (!buffer || state.kind !== "file") return [];
  const { text } = asBufferText(state.bytes, buffer);
  return text.equals(buffer.text) ? [] : diff(bufferLines(text), bufferLines(buffer.text));
}

export function place(hunks: Hunk[], state: FileState, buffer: BufferState | undefined): Placed[] {
  // An unmodified buffer can differ too: it may not have followed the last revert yet.
  const isModified = buffer?.modified === true;
  const edits = editsIn(buffer, state);
  let [next, shift] = [0, 0];
  return hunks.map((hunk) => {
    if (hunk.whole)
      return {
        hunk,
        start: 0,
        count: hunk.whole === "created" ? hunk.count : 0,
        edited: isModified && edits.length > 0 && hunk.whole !== "mode" && hunk.whole !== "moved",
      };
    for (
      let edit = edits[next];
      edit && edit.oldStart + edit.oldCount <= hunk.start && !overlaps(hunk, edit);
      edit = edits[++next]
    ) {
      shift += edit.newCount - edit.oldCount;
    }
    let [growth, last] = [0, next];
    for (let edit = edits[last]; edit && overlaps(hunk, edit); edit = edits[++last])
      growth += edit.newCount - edit.oldCount;
    return {
      hunk,
      start: Math.max(hunk.start + shift, 0),
      count: Math.max(hunk.count + growth, 0),
      edited: isModified && last > next,
    };
  });
}

/** As Lua's hunks/locate.lua finds them: removed lines count on the row after them, or failing any hunk, the row before. */
export function inRows(placed: Placed[], first: number, last: number): Placed[] {
  const found = placed.filter(
    ({ hunk, start, count }) =>
      hunk.whole !== "moved" && (hunk.whole || (start < last && start + Math.max(count, 1) >= first)),
  );
  const below = placed.filter(({ hunk, start, count }) => !hunk.whole && count === 0 && start === last);
  const lines = found.length && first === last ? found : [...found, ...below];
  // A move is the first row's hunk, and any other row's if the file has no more.
  const moves = placed.filter(
    ({ hunk }) => hunk.whole === "moved" && (placed.length === 1 || (first === 1 && (last > 1 || !lines.length))),
  );
  return [...moves, ...lines];
}

/** Where hunks, which are in the file's lines, lie in a buffer that may have unsaved edits. */

import type { Hunk } from "../../../history/hunks";
import { isBlobLine, type Version } from "../../../history/version";
import { isRecoded } from "../../../lib/diff/encoding";
import { diff, type Hunk as Edit, overlaps } from "../../../lib/diff/hunks";
import { invisibleChange } from "../../../lib/diff/invisible";
import { bytesOf, type FileState, isWhole, linesOf } from "../../../lib/system/file-state";
import type { BufferState } from "../../../protocol/lua/buffers";
import { bufferLines } from "../../core/buffers/patch";
import { asBufferText } from "../../core/buffers/reading";

export interface Placed {
  hunk: Hunk;
  start: number;
  count: number;
  /** The user has unsaved edits in its lines. */
  edited: boolean;
}

/** How the buffer differs from the file. */
export function editsIn(buffer: BufferState | undefined, state: FileState): Edit[] {
  if (!buffer || state.kind !== "file") return [];
  const { text } = asBufferText(state.bytes, buffer);
  return text.equals(buffer.text) ? [] : diff(bufferLines(text), bufferLines(buffer.text));
}

/**
 * Whether a revert to these lines changes more bytes than text: the file gets another encoding, or is handled as one
 * piece. Unsaved edits are then not in its way. The buffer merges the text afterwards, and keeps them.
 */
function isRecodedOrWhole(state: FileState, result: string[]): boolean {
  const now = bytesOf(state);
  return isWhole(now) || result.some(isBlobLine) || isRecoded(now, Buffer.from(result.join(""), "latin1"));
}

/** The same goes for a revert of only line ends, a byte-order mark or a final newline, which are options of the buffer. */
function leavesText(buffer: BufferState, state: FileState, result: string[]): boolean {
  const textOf = (bytes: Buffer): Buffer => asBufferText(bytes, buffer).text;
  return textOf(bytesOf(state)).equals(textOf(Buffer.from(result.join(""), "latin1")));
}

/** The unsaved edits that a revert to `result` must go around. */
export function editsInTheWay(buffer: BufferState | undefined, state: FileState, result: Version): Edit[] {
  const edits = editsIn(buffer, state);
  if (!buffer || !edits.length || result.head === undefined) return edits;
  return isRecodedOrWhole(state, result.lines) || leavesText(buffer, state, result.lines) ? [] : edits;
}

function withoutHunks(state: FileState, hunks: Hunk[]): string[] {
  const lines = linesOf(bytesOf(state));
  const parts = hunks.filter(({ whole }) => !whole);
  const endOf = (index: number): number => (parts[index]?.start ?? 0) + (parts[index]?.count ?? 0);
  const rest = lines.slice(endOf(parts.length - 1));
  return [...parts.flatMap(({ start, old }, index) => [...lines.slice(endOf(index - 1), start), ...old]), ...rest];
}

export function place(hunks: Hunk[], state: FileState, buffer: BufferState | undefined): Placed[] {
  // An unmodified buffer can differ too: it may not have followed the last revert yet.
  const edits = editsIn(buffer, state);
  const hasEdits = buffer?.modified === true && edits.length > 0;
  const mayMeet = hasEdits && !isRecodedOrWhole(state, withoutHunks(state, hunks));
  const lines = mayMeet ? linesOf(bytesOf(state)) : [];
  const isOnlyOptions = (hunk: Hunk): boolean =>
    buffer !== undefined &&
    invisibleChange(hunk.old, lines.slice(hunk.start, hunk.start + hunk.count)) !== undefined &&
    leavesText(buffer, state, withoutHunks(state, [hunk]));
  let [next, shift] = [0, 0];
  return hunks.map((hunk) => {
    if (hunk.whole)
      return {
        hunk,
        start: 0,
        count: hunk.whole === "created" ? hunk.count : 0,
        edited: hasEdits && !["mode", "moved", "replaced"].includes(hunk.whole),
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
      edited: mayMeet && last > next && !isOnlyOptions(hunk),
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

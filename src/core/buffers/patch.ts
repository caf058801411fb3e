import { decode } from "../../lib/diff/encoding";
import { diff, sameLines } from "../../lib/diff/hunks";
import { countConflicts, merge, resolve } from "../../lib/diff/merge";
import type { BufferState, Patch } from "../../transport/nvim/contract/buffers";
import { packLines, unpackLines } from "../../transport/nvim/method";

// Buffer lines are handled as bytes (one Latin-1 character each), since they need not be valid UTF-8.
export const bufferLines = (packed: Buffer): string[] => unpackLines(packed, "latin1");

/** The lines and options that a buffer would have after reading these bytes. */
export function asBuffer(
  bytes: Buffer,
  buffer: Pick<BufferState, "encoding" | "format">,
): { lines: string[]; options: Patch["options"] } {
  const { text, encoding } = decode(bytes, buffer.encoding);
  const bomb = text.startsWith("\ufeff");
  const body = Buffer.from(bomb ? text.slice(1) : text).toString("latin1");
  const hasEnds = body.includes("\n");
  const isDos = hasEnds && !/(?<!\r)\n/.test(body);
  const fileformat = hasEnds ? (isDos ? "dos" : "unix") : buffer.format;
  const lines = body.split({ dos: "\r\n", mac: "\r" }[fileformat] ?? "\n");
  const endofline = lines.at(-1) === "";
  if (endofline && lines.length > 1) lines.pop();
  return { lines, options: { fileformat, fileencoding: encoding, endofline, bomb } };
}

/**
 * How to bring a buffer up to the file's new bytes. Unsaved edits are merged against `base`, and win
 * where they conflict. The next base keeps the old lines there, so the conflict can be shown later.
 */
export function planPatch(buffer: BufferState, bytes: Buffer, base: string[] | undefined): Omit<Patch, "disk"> {
  const ours = bufferLines(buffer.text);
  const { lines: theirs, options } = asBuffer(bytes, buffer);
  // With no base, each difference may be the user's, so it counts as a conflict.
  const regions = buffer.modified ? merge(base ?? [], ours, theirs) : undefined;
  const merged = regions ? resolve(regions, (region) => region.ours) : theirs;
  const wanted = merged.length ? merged : [""];
  const nextBase = regions?.flatMap((region) => (region.kind === "conflict" ? region.base : region.theirs));
  return {
    buf: buffer.buf,
    tick: buffer.tick,
    edits: diff(ours, wanted).map(({ oldStart, oldCount, newStart, newCount }) => ({
      start: oldStart,
      count: oldCount,
      text: packLines(wanted.slice(newStart, newStart + newCount), "latin1"),
    })),
    options,
    base: nextBase && !sameLines(wanted, theirs) ? packLines(nextBase, "latin1") : undefined,
    conflict: regions !== undefined && countConflicts(regions) > 0,
  };
}

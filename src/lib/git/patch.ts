/** Writes git's patch format. All text here has one Latin-1 character for each byte, so any encoding survives. Pure. */
import { diff, type Hunk } from "../diff/hunks";

/** A file as git sees it. For a link, the bytes are its target. */
export interface Entry {
  /** Relative, with forward slashes. */
  name: string;
  mode: "100644" | "100755" | "120000";
  bytes: Buffer;
}

/** A side is absent where the file is created or deleted. */
export interface Pair {
  before?: Entry | undefined;
  after?: Entry | undefined;
}

/** The hash by which a repository names its objects. */
export type ObjectFormat = "sha1" | "sha256";

const CONTEXT = 3;
const BINARY_LINE_BYTES = 52;
const BASE_85 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const EMPTY = Buffer.alloc(0);

export const nameOf = ({ before, after }: Pair): string => (after ?? before)?.name ?? "";

/**
 * The same change, as pairs that git applies in both directions: in order of name, and none that changes nothing.
 * A move stays one only if no other file takes its old name or had its new one. A file never turns into a link.
 */
export function applicable(pairs: Pair[]): Pair[] {
  const byName = (side: keyof Pair): Map<string, Entry> =>
    new Map(pairs.flatMap(({ [side]: entry }) => (entry ? [[entry.name, entry] as const] : [])));
  const [old, next] = [byName("before"), byName("after")];
  const moves = pairs.filter(({ before, after }) => before && after && !next.has(before.name) && !old.has(after.name));
  const moved = new Set(moves.flatMap(({ before, after }) => [before?.name, after?.name]));
  const others = [...new Set([...old.keys(), ...next.keys()])]
    .filter((name) => !moved.has(name))
    .map((name): Pair => ({ before: old.get(name), after: next.get(name) }));
  return [...moves, ...others]
    .flatMap(({ before, after }): Pair[] => {
      if (!before || !after) return [{ before, after }];
      if ((before.mode === "120000") !== (after.mode === "120000")) return [{ before }, { after }];
      const isSame = before.name === after.name && before.mode === after.mode && before.bytes.equals(after.bytes);
      return isSame ? [] : [{ before, after }];
    })
    .sort((a, b) => Number(nameOf(a) > nameOf(b)) - Number(nameOf(a) < nameOf(b)));
}

function quoted(name: string): string {
  const bytesIn = (text: string): string => Buffer.from(text).toString("latin1");
  const octal = (text: string): string =>
    [...Buffer.from(text)].map((n) => `\\${n.toString(8).padStart(3, "0")}`).join("");
  if (!/[\p{Cc} "\\]/u.test(name)) return bytesIn(name);
  return bytesIn(`"${name.replace(/["\\]/g, "\\$&").replace(/\p{Cc}/gu, octal)}"`);
}

function objectId(entry: Entry | undefined, format: ObjectFormat): string {
  const bytes = entry?.bytes ?? EMPTY;
  const id = new Bun.CryptoHasher(format).update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
  return entry ? id : "0".repeat(id.length);
}

/** Compressed, then in base 85. Each line begins with a letter that counts its bytes. */
function literal(bytes: Buffer): string {
  // Loaded only now: it costs every Neovim 2 MiB, and few ever make a binary patch.
  const packed = (require("node:zlib") as typeof import("node:zlib")).deflateSync(bytes);
  const padded = Buffer.concat([packed, Buffer.alloc(3)]);
  const lines = [`literal ${bytes.length}`];
  for (let start = 0; start < packed.length; start += BINARY_LINE_BYTES) {
    const length = Math.min(BINARY_LINE_BYTES, packed.length - start);
    const codes = [BASE_85.charCodeAt(length + 9)];
    for (let at = start; at < start + length; at += 4)
      for (let unit = 85 ** 4; unit >= 1; unit /= 85)
        codes.push(BASE_85.charCodeAt(Math.floor(padded.readUInt32BE(at) / unit) % 85));
    lines.push(String.fromCharCode(...codes));
  }
  return `${lines.join("\n")}\n\n`;
}

function textHunks(before: Buffer, after: Buffer): string {
  const linesIn = (bytes: Buffer): string[] => bytes.toString("latin1").match(/[^\n]*\n|[^\n]+/g) ?? [];
  const [old, next] = [linesIn(before), linesIn(after)];
  const endOf = ({ oldStart, oldCount }: Hunk): number => oldStart + oldCount;
  const groups: { first: Hunk; last: Hunk; all: Hunk[] }[] = [];
  for (const hunk of diff(old, next)) {
    const group = groups.at(-1);
    if (group && hunk.oldStart - endOf(group.last) <= 2 * CONTEXT) {
      group.all.push(hunk);
      group.last = hunk;
    } else groups.push({ first: hunk, last: hunk, all: [hunk] });
  }
  const parts: string[] = [];
  const add = (sign: string, lines: string[], from: number, to: number): void => {
    for (const line of lines.slice(from, to))
      parts.push(sign, line, line.endsWith("\n") ? "" : "\n\\ No newline at end of file\n");
  };
  for (const { first, last, all } of groups) {
    const [above, below] = [Math.min(CONTEXT, first.oldStart), Math.min(CONTEXT, old.length - endOf(last))];
    const range = (start: number, end: number): string => {
      const count = end + below - (start - above);
      return `${start - above + Math.sign(count)},${count}`;
    };
    parts.push(
      `@@ -${range(first.oldStart, endOf(last))} +${range(first.newStart, last.newStart + last.newCount)} @@\n`,
    );
    let at = first.oldStart - above;
    for (const hunk of all) {
      add(" ", old, at, hunk.oldStart);
      at = endOf(hunk);
      add("-", old, hunk.oldStart, at);
      add("+", next, hunk.newStart, hunk.newStart + hunk.newCount);
    }
    add(" ", old, at, at + below);
  }
  return parts.join("");
}

/** The patch for one of `applicable`'s pairs. Without a format it is only for reading: it has no ids and no binary data. */
export function patchOf(pair: Pair, format?: ObjectFormat): string {
  const { before, after } = pair;
  const [from, to] = [before?.name ?? nameOf(pair), nameOf(pair)];
  const [a, b] = [quoted(`a/${from}`), quoted(`b/${to}`)];
  let text = `diff --git ${a} ${b}\n`;
  if (!before) text += `new file mode ${after?.mode}\n`;
  else if (!after) text += `deleted file mode ${before.mode}\n`;
  else if (before.mode !== after.mode) text += `old mode ${before.mode}\nnew mode ${after.mode}\n`;
  if (from !== to) text += `rename from ${quoted(from)}\nrename to ${quoted(to)}\n`;

  const [old, next] = [before?.bytes ?? EMPTY, after?.bytes ?? EMPTY];
  const mode = before?.mode === after?.mode ? ` ${after?.mode}` : "";
  if (format) text += `index ${objectId(before, format)}..${objectId(after, format)}${mode}\n`;
  if (old.equals(next)) return text;
  if (old.includes(0) || next.includes(0))
    return (
      text + (format ? `GIT binary patch\n${literal(next)}${literal(old)}` : `Binary files ${a} and ${b} differ\n`)
    );
  return `${text}--- ${before ? a : "/dev/null"}\n+++ ${after ? b : "/dev/null"}\n${textHunks(old, next)}`;
}

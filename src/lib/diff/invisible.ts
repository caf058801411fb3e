/** Changes that no diff on screen shows, since a buffer has these as options and not as text. */
import { isUtf8 } from "node:buffer";
import { BOM } from "./groups/change";

const LINE_END = /\r?\n$/;

const endOf = (line: string | undefined): string | undefined => LINE_END.exec(line ?? "")?.[0];
const bare = (line: string, index: number): string =>
  line.slice(index === 0 && line.startsWith(BOM) ? BOM.length : 0).replace(LINE_END, "");
const presence = (name: string, was: boolean, is: boolean): string | false =>
  was !== is && `${name} ${is ? "added" : "removed"}`;

function isOtherEnd(old: string | undefined, now: string | undefined): boolean {
  const [was, is] = [endOf(old), endOf(now)];
  return was !== undefined && is !== undefined && was !== is;
}

/** Whether `legacy` is in Latin-1, and `line` is the same text in UTF-8. */
const isRecodingOf = (legacy: string, line: string): boolean =>
  legacy.length < line.length &&
  /[\x80-\xff]/.test(legacy) &&
  Buffer.from(legacy).toString("latin1") === line &&
  !isUtf8(Buffer.from(legacy, "latin1"));

/** Says what differs, if the lines read the same on both sides. They have a character for each byte, and their ends. */
export function invisibleChange(old: string[], now: string[]): string | undefined {
  const readsSame = (line: string, at: number): boolean => {
    const [was, is] = [bare(old[at] ?? "", at), bare(line, at)];
    return was === is || isRecodingOf(was, is) || isRecodingOf(is, was);
  };
  if (old.length !== now.length || !now.every(readsSame)) return undefined;
  const hasMark = (lines: string[]): boolean => lines[0]?.startsWith(BOM) === true;
  const isEnded = (lines: string[]): boolean => endOf(lines.at(-1)) !== undefined;
  const changes = [
    now.some((line, at) => bare(line, at) !== bare(old[at] ?? "", at)) && "encoding changed",
    now.some((line, at) => isOtherEnd(old[at], line)) && "line ends changed",
    presence("byte-order mark", hasMark(old), hasMark(now)),
    presence("final newline", isEnded(old), isEnded(now)),
  ];
  return changes.filter(Boolean).join(", ") || undefined;
}

/** Whether the text changed and the line ends did too, judged by the first line of each side. */
export function hidesOtherEnds(old: string[], now: string[]): boolean {
  return isOtherEnd(old[0], now[0]) && !invisibleChange(old, now);
}

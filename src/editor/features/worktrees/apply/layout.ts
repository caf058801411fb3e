/** How a text is saved, apart from its lines. A merge treats each of these traits as one more thing to merge. Pure. */
import { isBlobLine } from "../../../../history/version";
import { BOM } from "../../../../lib/diff/groups/change";

const UTF_16 = /^(\xff\xfe|\xfe\xff)/;

/** A trait is undefined where the text does not show it. */
export interface Layout {
  bom?: boolean | undefined;
  crlf?: boolean | undefined;
  finalNewline?: boolean | undefined;
}

export interface Text {
  /** Each ends in a newline. */
  lines: string[];
  layout: Layout;
}

const hasCrlf = (line: string): boolean => line.endsWith("\r\n");
const isMixed = (lines: string[]): boolean =>
  lines.some(hasCrlf) && lines.some((line) => line.endsWith("\n") && !hasCrlf(line));
const isOpaque = ([first = ""]: string[]): boolean => isBlobLine(first) || UTF_16.test(first);

/** Gives the function that takes the layout out of these texts. Line ends stay in, if any of them has both kinds. */
export function layoutSplitterFor(texts: string[][]): (lines: string[]) => Text {
  if (texts.some(isOpaque)) return (lines) => ({ lines, layout: {} });
  const keepsEnds = texts.some(isMixed);
  return (original) => {
    const [first, last] = [original[0], original.at(-1)];
    const crlf = keepsEnds || !first?.endsWith("\n") ? undefined : hasCrlf(first);
    const layout = { bom: first?.startsWith(BOM), crlf, finalNewline: last?.endsWith("\n") };
    const lines = original.map((line, index) => {
      const text = index === 0 && layout.bom ? line.slice(BOM.length) : line;
      if (!text.endsWith("\n")) return `${text}\n`;
      return crlf ? `${text.slice(0, -2)}\n` : text;
    });
    return { lines, layout };
  };
}

export function withLayout(lines: string[], { bom, crlf, finalNewline }: Layout): string[] {
  return lines.map((line, index) => {
    const text = index === 0 && bom ? BOM + line : line;
    if (index === lines.length - 1 && finalNewline === false) return text.slice(0, -1);
    return crlf ? `${text.slice(0, -1)}\r\n` : text;
  });
}

/** Each trait is ours, unless they have changed it. */
export function mergeLayouts(base: Layout, ours: Layout, theirs: Layout): Layout {
  const pick = (trait: keyof Layout): boolean | undefined =>
    base[trait] === undefined || theirs[trait] === base[trait]
      ? (ours[trait] ?? theirs[trait])
      : (theirs[trait] ?? ours[trait]);
  return { bom: pick("bom"), crlf: pick("crlf"), finalNewline: pick("finalNewline") };
}

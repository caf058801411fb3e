import { isUtf8 } from "node:buffer";

/** The encodings that a byte-order mark announces, by Neovim's names. */
const MARKS = { "utf-8": [0xef, 0xbb, 0xbf], "utf-16le": [0xff, 0xfe], "utf-16": [0xfe, 0xff] };
export type MarkedEncoding = keyof typeof MARKS;

export function markedEncoding(bytes: Uint8Array): MarkedEncoding | undefined {
  const names = Object.keys(MARKS) as MarkedEncoding[];
  return names.find((name) => MARKS[name].every((byte, index) => bytes[index] === byte));
}

/** Neovim's names for encodings that the web knows by others. */
const LABELS: Record<string, string> = {
  "utf-16": "utf-16be",
  cp932: "shift_jis",
  cp936: "gbk",
  cp949: "euc-kr",
  cp950: "big5",
};

/**
 * Decodes a file as Neovim would: by its mark, which stays in the text; else in the encoding that
 * its buffer has, if that is not Unicode; else as UTF-8, or failing that as Latin-1.
 */
export function decode(bytes: Buffer, bufferEncoding = ""): { text: string; encoding: string } {
  const legacy = /^(|utf-8|latin1)$/.test(bufferEncoding) ? undefined : bufferEncoding;
  const encoding = markedEncoding(bytes) ?? legacy;
  if (encoding && encoding !== "utf-8") {
    try {
      const label = (LABELS[encoding] ?? encoding) as Bun.Encoding;
      return { text: new TextDecoder(label, { ignoreBOM: true, fatal: true }).decode(bytes), encoding };
    } catch {
      // The file is no longer in that encoding.
    }
  }
  if (!isUtf8(bytes)) return { text: bytes.toString("latin1"), encoding: "latin1" };
  const text = bytes.toString("utf8");
  const isAscii = text.length === bytes.length;
  return { text, encoding: isAscii && bufferEncoding === "latin1" ? "latin1" : "utf-8" };
}

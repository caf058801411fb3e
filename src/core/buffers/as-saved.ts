import type { BufferState } from "../../transport/nvim/contract/buffers";
import { asBuffer } from "./patch";

/** The inverse of `decode`. Wrong for a legacy encoding, unless the text is ASCII. */
export function encode(text: string, encoding: string): Buffer {
  if (!encoding.startsWith("utf-16")) return Buffer.from(text, encoding === "latin1" ? "latin1" : "utf8");
  const littleEndian = Buffer.from(text, "utf16le");
  return encoding === "utf-16le" ? littleEndian : littleEndian.swap16();
}

/** The buffer's text as its file, which now has `bytes`, would hold it. As wrong as `encode`. */
export function asSaved(buffer: BufferState, bytes: Buffer): Buffer {
  const { fileformat, fileencoding, bomb, endofline } = asBuffer(bytes, buffer).options;
  const body = buffer.text.toString().slice(0, endofline ? undefined : -1);
  return encode((bomb ? "\ufeff" : "") + (fileformat === "dos" ? body.replaceAll("\n", "\r\n") : body), fileencoding);
}

import { closeSync, openSync, readSync, rmSync, writeSync } from "node:fs";
import { join } from "node:path";

export interface Packed {
  offset: number;
  length: number;
}

/** Copies of files, in one temporary file with no name: it takes no memory, and cannot outlive the process. */
export class Pack {
  #size = 0;
  readonly #descriptor: number;

  constructor(folder: string) {
    const path = join(folder, `claudecode-${crypto.randomUUID()}.pack`);
    this.#descriptor = openSync(path, "wx+", 0o600);
    rmSync(path);
  }

  get size(): number {
    return this.#size;
  }

  /** Undefined if the disk has no room. */
  add(bytes: Buffer): Packed | undefined {
    const packed = { offset: this.#size, length: bytes.length };
    try {
      if (writeSync(this.#descriptor, bytes, 0, bytes.length, packed.offset) < bytes.length) return undefined;
    } catch {
      return undefined;
    }
    this.#size += bytes.length;
    return packed;
  }

  get({ offset, length }: Packed): Buffer {
    const bytes = Buffer.alloc(length);
    readSync(this.#descriptor, bytes, 0, length, offset);
    return bytes;
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}

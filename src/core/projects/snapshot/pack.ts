import { closeSync, fstatSync, openSync, readSync, rmSync, writeSync } from "node:fs";
import { join } from "node:path";

export interface Packed {
  offset: number;
  length: number;
}

/** Copies of files, in one temporary file with no name: it takes no memory, and cannot outlive the process. */
export class Pack {
  #size = 0;
  #descriptor: number | undefined;

  constructor(folder: string) {
    const path = join(folder, `claudecode-${crypto.randomUUID()}.pack`);
    this.#descriptor = openSync(path, "ax+", 0o600);
    rmSync(path);
  }

  get size(): number {
    return this.#size;
  }

  /** Undefined if the disk has no room. */
  add(bytes: Uint8Array): Packed | undefined {
    if (this.#descriptor === undefined) return undefined;
    const packed = { offset: this.#size, length: bytes.length };
    try {
      if (writeSync(this.#descriptor, bytes) === bytes.length) {
        this.#size += bytes.length;
        return packed;
      }
    } catch {
      // Part of it may have been written.
    }
    this.#measure();
    return undefined;
  }

  /** Lets another process append, and gives what it wrote, even if it failed. Add nothing else meanwhile. */
  async addOutput(write: (descriptor: number) => Promise<unknown>): Promise<Packed> {
    const offset = this.#size;
    if (this.#descriptor !== undefined) await write(this.#descriptor).catch(() => {});
    this.#measure();
    return { offset, length: this.#size - offset };
  }

  /** Undefined once the pack is closed. */
  get({ offset, length }: Packed): Buffer | undefined {
    if (this.#descriptor === undefined) return undefined;
    const bytes = Buffer.allocUnsafeSlow(length);
    return readSync(this.#descriptor, bytes, 0, length, offset) === length ? bytes : undefined;
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }

  #measure(): void {
    if (this.#descriptor !== undefined) this.#size = fstatSync(this.#descriptor).size;
  }
}

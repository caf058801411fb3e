import { MIB } from "../../lib/system/files";

const MAX_SIZE = 128 * MIB;
/** What a message costs beside its text, so that millions of tiny ones count too. */
const OVERHEAD = 256;

/** Messages that wait their turn, under a cap on memory. */
export class MessageQueue {
  static readonly LIMIT = `${MAX_SIZE / MIB} MiB`;
  #texts: string[] = [];
  #size = 0;

  get isEmpty(): boolean {
    return this.#texts.length === 0;
  }

  /** False if that is too much. All is then dropped, and the connection has to end. */
  push(text: string): boolean {
    this.#size += text.length + OVERHEAD;
    this.#texts.push(text);
    if (this.#size <= MAX_SIZE) return true;
    [this.#texts, this.#size] = [[], 0];
    return false;
  }

  shift(): string | undefined {
    const text = this.#texts.shift();
    if (text !== undefined) this.#size -= text.length + OVERHEAD;
    return text;
  }
}

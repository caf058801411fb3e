import type { ServerWebSocket } from "bun";
import { MessageQueue } from "./message-queue";

export const POLICY_VIOLATION = 1008;
export const MESSAGE_TOO_BIG = 1009;

/** A WebSocket that queues under backpressure, where Bun's own `send()` would drop. */
export class Socket {
  onMessage: (text: string) => void = () => {};
  onClose: () => void = () => {};
  /** It is being closed for passing a limit. */
  onRefused: (reason: string) => void = () => {};
  readonly #queue = new MessageQueue();

  constructor(private readonly ws: ServerWebSocket<unknown>) {}

  get isOpen(): boolean {
    return this.ws.readyState === WebSocket.OPEN;
  }

  /** False if the socket refused the message because it is closing. */
  send(text: string): boolean {
    if (!this.isOpen) return false;
    if (this.#queue.isEmpty && this.ws.getBufferedAmount() === 0) return this.ws.send(text) !== 0;
    if (this.#queue.push(text)) return true;
    this.refuse(POLICY_VIOLATION, `It has left over ${MessageQueue.LIMIT} of replies unread.`);
    return false;
  }

  drain(): void {
    while (this.isOpen && this.ws.getBufferedAmount() === 0) {
      const text = this.#queue.shift();
      if (text === undefined) return;
      this.ws.send(text);
    }
  }

  /** `reason` goes into the close frame, which has room for 123 bytes. */
  refuse(code: number, reason: string): void {
    this.onRefused(reason);
    this.ws.close(code, reason);
  }

  close(): void {
    this.ws.close();
  }
}

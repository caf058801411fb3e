import type { ServerWebSocket } from "bun";

/** A WebSocket that queues under backpressure, where Bun's own `send()` would drop. */
export class Socket {
  onMessage: (text: string) => void = () => {};
  onClose: () => void = () => {};
  readonly #queue: string[] = [];

  constructor(private readonly ws: ServerWebSocket<unknown>) {}

  get isOpen(): boolean {
    return this.ws.readyState === WebSocket.OPEN;
  }

  /** False if the socket refused the message because it is closing. */
  send(text: string): boolean {
    if (!this.isOpen) return false;
    if (!this.#queue.length && this.ws.getBufferedAmount() === 0) return this.ws.send(text) !== 0;
    this.#queue.push(text);
    return true;
  }

  drain(): void {
    while (this.isOpen && this.ws.getBufferedAmount() === 0) {
      const text = this.#queue.shift();
      if (text === undefined) return;
      this.ws.send(text);
    }
  }

  close(): void {
    this.ws.close();
  }
}

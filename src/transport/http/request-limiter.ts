import { MessageQueue } from "./message-queue";
import { POLICY_VIOLATION, type Socket } from "./socket";

/** More than the proposals that can be open, so that a `close_tab` always gets its turn. */
const MAX_RUNNING = 128;

/** Lets one client's messages in, in order, while few of its requests run: a flood must not starve the others. */
export class RequestLimiter {
  readonly #running = new Set<unknown>();
  readonly #waiting = new MessageQueue();

  constructor(
    private readonly socket: Socket,
    private readonly handle: (text: string) => void,
  ) {
    socket.onMessage = (text) => {
      if (this.#waiting.push(text)) this.#admit();
      else socket.refuse(POLICY_VIOLATION, `It has over ${MessageQueue.LIMIT} of requests waiting. Await the replies.`);
    };
  }

  begin(id: unknown): void {
    this.#running.add(id);
  }

  finish(id: unknown): void {
    if (this.#running.delete(id) && !this.#waiting.isEmpty) queueMicrotask(() => this.#admit());
  }

  #admit(): void {
    while (this.socket.isOpen && this.#running.size < MAX_RUNNING) {
      const text = this.#waiting.shift();
      if (text === undefined) return;
      this.handle(text);
    }
  }
}

import type { Lock, Sandbox } from "./sandbox";

/** A diff's name, in the form the real CLI gives it. */
export const TAB = "✻ [Claude Code] a.txt (2d180f) ⧉";

export type Reply = { result?: any; error?: { code: number; message: string } };

const CLOSED: Reply = { error: { code: 0, message: "connection closed" } };

/** Speaks to the server in the order the real CLI does, without a model behind it. */
export class Client {
  readonly #notifications: { method: string; params: any }[] = [];
  readonly #waiting = new Map<number, (reply: Reply) => void>();
  #nextId = 0;

  /** Replies that answer no request of ours, such as the error for bad JSON. */
  readonly strays: Reply[] = [];
  /** The pid given in `ide_connected`. */
  pid = 0;

  private constructor(readonly socket: WebSocket) {
    socket.onmessage = ({ data }) => {
      const message = JSON.parse(String(data));
      if (!message.method && !this.#waiting.has(message.id)) this.strays.push(message);
      else if (!message.method) this.#settle(message.id, message);
      else if (message.id === undefined) this.#notifications.push(message);
      else this.send({ id: message.id, result: {} });
    };
    socket.onclose = () => {
      for (const id of this.#waiting.keys()) this.#settle(id, CLOSED);
    };
  }

  #settle(id: number, reply: Reply): void {
    this.#waiting.get(id)?.(reply);
    this.#waiting.delete(id);
  }

  static async connect(box: Sandbox, lock: Lock, headers: Record<string, string> = {}, pid?: number): Promise<Client> {
    const options = { protocols: ["mcp"], headers: { "x-claude-code-ide-authorization": lock.authToken, ...headers } };
    const socket = new WebSocket(`ws://127.0.0.1:${lock.port}`, options as never);
    box.defer(() => socket.close());
    await new Promise((resolve, reject) => {
      socket.onopen = resolve;
      socket.onerror = () => reject(new Error("connection refused"));
    });
    const client = new Client(socket);
    await client.request("initialize", {
      protocolVersion: "2025-11-25",
      capabilities: {},
      clientInfo: { name: "test", version: "1" },
    });
    client.send({ method: "notifications/initialized" });
    const standIn = Bun.spawn(["sleep", "600"]); // a pid of its own: the same pid again would mean /clear
    box.defer(() => standIn.kill());
    client.pid = pid ?? standIn.pid;
    client.send({ method: "ide_connected", params: { pid: client.pid } });
    await client.request("tools/list");
    return client;
  }

  send(message: object): void {
    this.socket.send(JSON.stringify({ jsonrpc: "2.0", ...message }));
  }

  request(method: string, params?: object): Promise<Reply> {
    if (this.socket.readyState !== WebSocket.OPEN) return Promise.resolve(CLOSED);
    const id = this.#nextId++;
    return new Promise((resolve) => {
      this.#waiting.set(id, resolve);
      this.send({ id, method, params });
    });
  }

  /** A tool's text blocks; a failure of either kind reads `["ERROR", message]`. */
  async call(name: string, args: object = {}): Promise<string[]> {
    const { result, error } = await this.request("tools/call", { name, arguments: args });
    if (error) return ["ERROR", error.message];
    const texts = (result.content ?? []).map((block: { text: string }) => block.text);
    return result.isError ? ["ERROR", ...texts] : texts;
  }

  async json(name: string, args: object = {}): Promise<any> {
    return JSON.parse((await this.call(name, args))[0] ?? "null");
  }

  openDiff(path: string, contents: string, tabName = TAB): Promise<string[]> {
    return this.call("openDiff", {
      old_file_path: path,
      new_file_path: path,
      new_file_contents: contents,
      tab_name: tabName,
    });
  }

  received(method: string): any[] {
    return this.#notifications.filter((message) => message.method === method).map((message) => message.params);
  }
}

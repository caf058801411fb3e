import { once } from "node:events";
import { connect, type Socket } from "node:net";
import type { Lock, Sandbox } from "./sandbox";
import { until } from "./until";

/** A WebSocket client on bare TCP, which can stop reading or reset the connection as a real one cannot. */
export class Wire {
  readonly messages: any[] = [];
  #unread = Buffer.alloc(0);

  private constructor(readonly socket: Socket) {}

  static async connect(box: Sandbox, lock: Lock): Promise<Wire> {
    const socket = connect(lock.port, "127.0.0.1");
    box.defer(() => socket.destroy());
    const head = [
      "GET / HTTP/1.1",
      `Host: 127.0.0.1:${lock.port}`,
      "Connection: Upgrade",
      "Upgrade: websocket",
      "Sec-WebSocket-Version: 13",
      "Sec-WebSocket-Protocol: mcp",
      `Sec-WebSocket-Key: ${Buffer.alloc(16).toString("base64")}`,
      `x-claude-code-ide-authorization: ${lock.authToken}`,
    ];
    socket.write(`${head.join("\r\n")}\r\n\r\n`);
    const [response] = await once(socket, "data");
    if (!String(response).startsWith("HTTP/1.1 101")) throw new Error(`no upgrade: ${response}`);
    const wire = new Wire(socket);
    socket.on("error", () => {}).on("data", (chunk: Buffer) => wire.#read(chunk));
    const params = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "test", version: "1" } };
    wire.send({ id: "hello", method: "initialize", params });
    await until("the handshake", () => wire.messages.shift());
    wire.send({ method: "notifications/initialized" });
    return wire;
  }

  /** One text frame of under 64 KiB, masked with zeros. */
  send(message: object): void {
    const body = Buffer.from(JSON.stringify({ jsonrpc: "2.0", ...message }));
    const length = body.length < 126 ? [0x80 | body.length] : [0x80 | 126, body.length >> 8, body.length & 0xff];
    this.socket.write(Buffer.concat([Buffer.from([0x81, ...length, 0, 0, 0, 0]), body]));
  }

  #read(chunk: Buffer): void {
    let bytes = Buffer.concat([this.#unread, chunk]);
    while (bytes.length >= 2) {
      const short = bytes[1]!;
      const start = short === 127 ? 10 : short === 126 ? 4 : 2;
      if (bytes.length < start) break;
      const end = start + (short === 127 ? bytes.readUInt32BE(6) : short === 126 ? bytes.readUInt16BE(2) : short);
      if (bytes.length < end) break;
      if (bytes[0] === 0x81) this.messages.push(JSON.parse(bytes.toString("utf8", start, end)));
      if (bytes[0] === 0x89) this.socket.write(Buffer.from([0x8a, 0x80, 0, 0, 0, 0]));
      bytes = bytes.subarray(end);
    }
    this.#unread = bytes;
  }
}

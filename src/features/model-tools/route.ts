import type { Bridge } from "../../core/bridge/bridge";
import { MCP_ROUTE, SESSION_HEADER, TOOL_PREFIX } from "../../core/bridge/protocol";
import type { Sessions } from "../../core/sessions/sessions";
import { messageOf } from "../../lib/system/errors";
import { parseJson } from "../../transport/http/json";
import type { Listener } from "../../transport/http/listener";
import type { ModelTools } from "./model-tools";

const LIST_CHANGED = `data: ${JSON.stringify({ jsonrpc: "2.0", method: "notifications/tools/list_changed" })}\n\n`;

/** The second MCP server, whose tools the model sees. It keeps no state, so a restart of the binary costs it nothing. */
export function serveModelTools(
  listener: Listener,
  bridge: Bridge,
  sessions: Sessions,
  tools: ModelTools,
  root: () => string,
): void {
  const streams = new Set<ReadableStreamDefaultController<string>>();
  tools.on("changed", () => {
    for (const stream of streams) stream.enqueue(LIST_CHANGED);
  });

  listener.route(MCP_ROUTE, async (request, text) => {
    if (request.method === "GET") return notifications(streams);
    if (request.method !== "POST") return new Response(null, { status: 405 });
    let message: unknown;
    try {
      message = parseJson(text);
    } catch (error) {
      return Response.json(
        { jsonrpc: "2.0", id: null, error: { code: -32700, message: messageOf(error) } },
        { status: 400 },
      );
    }
    const cwd = sessions.all.find(({ id }) => id === request.headers.get(SESSION_HEADER))?.cwd ?? root();
    const mcp = await import("../../transport/http/mcp");
    const server = mcp.toolServer(
      () => tools.list(),
      () => ({ cwd, signal: request.signal }),
    );
    return mcp.answerOverHttp(server, request, message);
  });

  // The CLI ignores a tool's own readOnlyHint.
  bridge.beforeTool.push(({ name }) => {
    const isReadOnly =
      name.startsWith(TOOL_PREFIX) && tools.list().some((tool) => tool.readOnly && TOOL_PREFIX + tool.name === name);
    return isReadOnly ? { decision: "allow", reason: "It only reads from the editor." } : undefined;
  });
}

function notifications(streams: Set<ReadableStreamDefaultController<string>>): Response {
  let own: ReadableStreamDefaultController<string>;
  const body = new ReadableStream<string>({
    start(controller) {
      own = controller;
      streams.add(own);
      own.enqueue(": open\n\n");
    },
    cancel: () => void streams.delete(own),
  });
  return new Response(body, { headers: { "content-type": "text/event-stream" } });
}

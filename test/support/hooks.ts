import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Editor } from "./editor";
import { overwrite } from "./overwrite";
import type { Sandbox } from "./sandbox";

/**
 * Sends the hooks of a Claude, in the order and form that the real CLI does, and does its tools' work itself. They go to
 * the editor's port. Without an editor they go to the recorder, as the mod sends them.
 */
export class HookedSession {
  /** All that the model would have been told. */
  heard = "";
  readonly process = Bun.spawn(["sleep", "3600"]);
  /** The process in whose name the hooks are sent. */
  pid = this.process.pid;
  /** What this Claude has in its environment, beside the sandbox's. Only the recorder is told. */
  env: Record<string, string> = {};
  #calls = 0;
  #socket: string | undefined;

  constructor(
    readonly box: Sandbox,
    public editor: Editor | undefined,
    public cwd: string,
    readonly id: string = crypto.randomUUID(),
  ) {
    box.defer(() => this.process.kill());
  }

  static async start(box: Sandbox, editor?: Editor, cwd = box.project): Promise<HookedSession> {
    const session = new HookedSession(box, editor, cwd);
    await session.post("SessionStart");
    await session.prompt();
    return session;
  }

  async post(hook_event_name: string, fields: object = {}, more = {}, signal?: AbortSignal): Promise<any> {
    return (await this.send(hook_event_name, fields, more, signal)).hookSpecificOutput ?? {};
  }

  /** Gives the whole answer. */
  async send(hook_event_name: string, fields: object = {}, more = {}, signal?: AbortSignal): Promise<any> {
    const payload = { hook_event_name, session_id: this.id, cwd: this.cwd, ...fields };
    const response = await (this.editor
      ? this.#toEditor(this.editor, payload, more, signal)
      : this.#toRecorder(payload));
    const reply: any = await response.json();
    this.heard += reply.hookSpecificOutput?.additionalContext ?? "";
    return reply;
  }

  #toEditor({ lock }: Editor, payload: any, more: object, signal?: AbortSignal): Promise<Response> {
    const headers: Record<string, string> = {
      "x-claude-code-ide-authorization": lock.authToken,
      "x-claudecode-nvim-session": this.id,
      ...more,
    };
    if (payload.hook_event_name === "SessionStart") headers["x-claudecode-nvim-pid"] = String(this.pid);
    const request = { method: "POST", headers, body: JSON.stringify(payload), signal: signal ?? null };
    return fetch(`http://127.0.0.1:${lock.port}/hook`, request);
  }

  async #toRecorder(payload: object): Promise<Response> {
    const sender = { pid: this.pid, dialog: false, environment: { ...this.box.env, ...this.env } };
    const body = JSON.stringify({ sender, payload });
    const post = () => fetch("http://recorder/hook", { method: "POST", body, unix: this.#socket! });
    const response = this.#socket && (await post().catch(() => {}));
    if (response) return response;
    const stateHome = this.box.env.XDG_STATE_HOME ?? join(this.box.home, ".local/state");
    this.#socket = JSON.parse((await this.box.cli("recorder", "--find", stateHome)).stdout).socket;
    return post();
  }

  prompt(prompt?: string): Promise<unknown> {
    return this.post("UserPromptSubmit", { prompt });
  }

  /** Asks for a permission as an interactive CLI does, and gives the decision once the request has closed. */
  async asks(tool_name: string, tool_input: object, signal?: AbortSignal): Promise<any> {
    const dialog = { "x-claudecode-nvim-dialog": "1" };
    const reply = this.post("PermissionRequest", { tool_name, tool_input }, dialog, signal);
    // One that is still open fails when the test ends.
    return (await reply.catch(() => ({}))).decision;
  }

  /** Gives the PreToolUse answer, and the function that reports the tool's end. */
  async begin(tool_name: string, tool_input: object) {
    const call = { tool_name, tool_input, tool_use_id: `toolu_${++this.#calls}` };
    const { permissionDecision: decision, permissionDecisionReason: reason } = await this.post("PreToolUse", call);
    return { decision, reason, end: (event = "PostToolUse") => this.post(event, call) };
  }

  /** Gives the reason if the tool was refused. */
  async tool(name: string, input: object, work: () => unknown): Promise<string | undefined> {
    const { decision, reason, end } = await this.begin(name, input);
    if (decision === "deny") return reason;
    await work();
    await end();
  }

  write(path: string, content: string | Uint8Array): Promise<string | undefined> {
    return this.tool("Write", { file_path: path }, () => overwrite(path, content));
  }

  edit(path: string, from: string, to: string): Promise<string | undefined> {
    return this.tool("Edit", { file_path: path }, () => overwrite(path, readFileSync(path, "utf8").replace(from, to)));
  }

  /** As `shell`, but the command is in a script, so the plugin cannot tell beforehand what it writes. */
  script(text: string, meanwhile?: () => unknown): Promise<string | undefined> {
    return this.shell(`sh ${this.box.write(`../script-${++this.#calls}.sh`, text)}`, meanwhile);
  }

  shell(command: string, meanwhile?: () => unknown): Promise<string | undefined> {
    return this.tool("Bash", { command }, async () => {
      await Bun.spawn(["sh", "-c", command], { cwd: this.cwd, env: this.box.env }).exited;
      await meanwhile?.();
    });
  }
}

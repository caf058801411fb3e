import { Client } from "../support/client";
import type { Lock, Sandbox } from "../support/sandbox";

/** One Claude's connection and hooks, under one pid. Like the CLI, it goes on when a hook finds no server. */
export class SoakClaude {
  readonly #id = crypto.randomUUID();
  #calls = 0;
  isAlive = true;

  private constructor(
    readonly client: Client,
    private readonly box: Sandbox,
    private readonly lock: Lock,
  ) {}

  static async start(box: Sandbox, lock: Lock): Promise<SoakClaude> {
    const claude = new SoakClaude(await Client.connect(box, lock), box, lock);
    await claude.hook("SessionStart");
    await claude.hook("UserPromptSubmit");
    return claude;
  }

  async hook(hook_event_name: string, fields: object = {}): Promise<any> {
    if (!this.isAlive) return undefined;
    const headers = {
      "x-claude-code-ide-authorization": this.lock.authToken,
      "x-claudecode-nvim-session": this.#id,
      "x-claudecode-nvim-pid": String(this.client.pid),
    };
    const body = JSON.stringify({ hook_event_name, session_id: this.#id, cwd: this.box.project, ...fields });
    const url = `http://127.0.0.1:${this.lock.port}/hook`;
    const response = await fetch(url, { method: "POST", headers, body, keepalive: false }).catch(() => undefined);
    if (response && !response.ok) throw new Error(`${hook_event_name} got status ${response.status}`);
    return response?.json().catch(() => undefined);
  }

  /** Announces an edit, or with `command` a shell command. Gives the function that reports its end. */
  async begin(file_path: string, command?: string): Promise<() => Promise<unknown>> {
    const tool = command
      ? { tool_name: "Bash", tool_input: { command } }
      : { tool_name: "Edit", tool_input: { file_path } };
    const call = { ...tool, tool_use_id: `toolu_${++this.#calls}` };
    const answer = (await this.hook("PreToolUse", call))?.hookSpecificOutput;
    if (answer?.permissionDecision === "deny")
      throw new Error(`A lone Claude was refused: ${answer.permissionDecisionReason}`);
    return () => this.hook("PostToolUse", call);
  }

  kill(): void {
    if (!this.isAlive) return;
    this.isAlive = false;
    this.client.socket.terminate();
    process.kill(this.client.pid, "SIGKILL");
  }
}

import { Client } from "./client";
import { Editor } from "./editor";
import { HookedSession } from "./hooks";
import type { Sandbox } from "./sandbox";
import { until } from "./until";

/** A session without the CLI, which fetches its prompts as the mod does. */
export class PromptedSession {
  readonly prompts: string[] = [];
  #read = 0;

  private constructor(
    readonly editor: Editor,
    readonly session: HookedSession,
    readonly client: Client,
  ) {}

  static async start(box: Sandbox, options: object = {}, cwd = box.project): Promise<PromptedSession> {
    const editor = await Editor.start(box, options);
    const session = await HookedSession.start(box, editor, cwd);
    const client = await Client.connect(box, editor.lock, {}, session.process.pid);
    const prompted = new PromptedSession(editor, session, client);
    prompted.#fetch().catch(() => {}); // it ends with the binary
    const listens = `return require("claudecode.features.prompts.mod").listens(require("claudecode.core.typing.target").outside())`;
    await until("the session to listen", () => editor.lua(listens));
    return prompted;
  }

  /** The oldest prompt that has not been read yet. */
  next = async (): Promise<string> => {
    const prompt = await until("a prompt", () => this.prompts[this.#read]).catch(async (error) => {
      throw new Error(`${error.message}, after ${this.#read}: ${await this.editor.complaints()}`);
    });
    this.#read++;
    return prompt;
  };

  ask = async (command: string): Promise<string> => {
    await this.editor.command(command);
    return this.next();
  };

  async #fetch(last?: object): Promise<void> {
    const { port, authToken } = this.editor.lock;
    const headers = {
      "x-claude-code-ide-authorization": authToken,
      "x-claudecode-nvim-session": this.session.id,
      "x-claudecode-nvim-pid": String(this.session.process.pid),
    };
    const body = JSON.stringify({ last });
    const { prompt }: any = await (
      await fetch(`http://127.0.0.1:${port}/prompt`, { method: "POST", headers, body })
    ).json();
    if (prompt) this.prompts.push(prompt.text);
    return this.#fetch(prompt ? { id: prompt.id, state: "sent" } : last);
  }
}

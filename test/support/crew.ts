import { Editor } from "./editor";
import { HookedSession } from "./hooks";
import type { Sandbox } from "./sandbox";
import { StandIn } from "./stand-in";
import { until } from "./until";

/** Several sessions in Neovim's terminals. A stand-in runs in each, and the test sends its hooks. */
export class Crew {
  private constructor(
    private readonly box: Sandbox,
    readonly editor: Editor,
    private readonly standIn: StandIn,
  ) {}

  static async start(box: Sandbox, options: object = {}): Promise<Crew> {
    const standIn = new StandIn(box);
    const terminal = { provider: "native", auto_insert: false, show_native_term_exit_tip: false };
    return new Crew(box, await Editor.start(box, { terminal_cmd: standIn.path, terminal, ...options }), standIn);
  }

  /** Starts a session, which is then working on this prompt. */
  async add(prompt: string): Promise<HookedSession & { buffer: number }> {
    const index = this.standIn.launches().length;
    await this.editor.command("ClaudeCodeNew");
    const buffer = await this.editor.lua<number>("return vim.fn.bufnr()");
    const { env } = await this.standIn.launch(index);
    const session = new HookedSession(this.box, this.editor, this.box.project, env.CLAUDECODE_NVIM_SESSION);
    await session.post("SessionStart");
    await session.prompt(prompt);
    await this.reaches(session, "working");
    return Object.assign(session, { buffer });
  }

  sessions(): Promise<{ id: string; name: string; title?: string; state: string }[]> {
    return this.editor.lua(`return require("claudecode").sessions()`);
  }

  async reaches({ id }: HookedSession, state: string): Promise<void> {
    await until(`the state ${state}`, async () =>
      (await this.sessions()).some((s) => s.id === id && s.state === state),
    );
  }

  /** The picker's lines. */
  lines(): Promise<string[]> {
    return this.editor.lua(`local lines = {}
      vim.ui.select = function(items, options) lines = vim.tbl_map(options.format_item, items) end
      vim.cmd("ClaudeCodeSessions")
      return lines`);
  }
}

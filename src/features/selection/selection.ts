import { z } from "zod";
import { copyIn, worktreeAt } from "../../core/projects/worktrees";
import type { Session } from "../../core/sessions/session";
import type { Sessions } from "../../core/sessions/sessions";
import type { Workspace } from "../../core/workspace/workspace";
import { MIB } from "../../lib/system/files";
import type { Client, Clients, IdeContext } from "../../transport/http/clients";
import { defineTool, json, rawUri, type Tool } from "../../transport/http/tool";
import * as lua from "../../transport/nvim/contract/selection";
import type { Editor } from "../../transport/nvim/editor";

const CUT_NOTE = "\n[The selection is over 1 MiB, and was cut (truncated) here.]";

interface Report {
  text: string;
  filePath: string;
  fileUrl: string;
  selection: lua.Selection["range"] & { isEmpty: boolean };
}

/** Tells each Claude what the user has selected, and answers the two selection tools. */
export class Selections {
  /** Each with the file that it was last told of. */
  readonly #ready = new Map<Client, string | undefined>();
  /** Kept as it came, because `exclude` may have changed by the time it is asked for. */
  #latest: lua.Selection | undefined;
  #sent: Report | undefined;

  constructor(
    private readonly editor: Editor,
    private readonly workspace: Workspace,
    private readonly sessions: Sessions,
    clients: Clients,
  ) {
    editor.on(lua.changed, (selection) => this.#publish(selection));
    clients.on("ready", (client) => {
      this.#ready.set(client, undefined);
      const latest = workspace.settings.track_selection && this.#latest;
      if (latest) this.#tell(client, this.#report(latest));
    });
    clients.on("closed", (client) => this.#ready.delete(client));
  }

  rangeIn(path: string): Report["selection"] | undefined {
    return this.#sent?.filePath === path ? this.#sent.selection : undefined;
  }

  /** For a session that has entered a worktree or left one, the selected file is now another. */
  refresh({ clients }: Session): void {
    for (const client of clients) {
      const told = this.#ready.get(client);
      if (told && this.#sent && told !== this.#seenBy(client, this.#sent).filePath) this.#tell(client, this.#sent);
    }
  }

  tools(): Tool<IdeContext>[] {
    const answer = (client: Client, report: Report | undefined, message: string): string[] =>
      json(report ? { success: true, ...this.#seenBy(client, report) } : { success: false, message });
    const current = async (): Promise<Report | undefined> => {
      const selection = await this.editor.call(lua.current, undefined);
      return selection && this.#report(selection);
    };
    return [
      defineTool({
        name: "getCurrentSelection",
        description: "Get the selection, or the cursor, in the file that the user is in",
        input: z.object({}),
        run: async (_, { client }: IdeContext) => answer(client, await current(), "No active editor found"),
      }),
      defineTool({
        name: "getLatestSelection",
        description: "Get the most recent selection, even if the user has left that file",
        input: z.object({}),
        run: async (_, { client }: IdeContext) =>
          answer(client, (await current()) ?? (this.#latest && this.#report(this.#latest)), "No selection available"),
      }),
    ];
  }

  #publish(selection: lua.Selection): void {
    this.#latest = selection;
    const report = this.#report(selection);
    if (Bun.deepEquals(report, this.#sent)) return;
    this.#sent = report;
    for (const client of this.#ready.keys()) this.#tell(client, report);
  }

  #tell(client: Client, report: Report): void {
    const seen = this.#seenBy(client, report);
    this.#ready.set(client, seen.filePath);
    client.notify("selection_changed", seen);
  }

  /** A session in a worktree is told of its own copy of the file. */
  #seenBy(client: Client, report: Report): Report {
    const folder = this.sessions.of(client)?.cwd;
    const tree = folder && worktreeAt(folder);
    const copy = tree && copyIn(tree, report.filePath);
    return copy ? { ...report, filePath: copy, fileUrl: rawUri(copy) } : report;
  }

  #report({ path, range, text, cut }: lua.Selection): Report {
    const file = { filePath: path, fileUrl: rawUri(path) };
    if (this.workspace.isExcluded(path)) {
      return { text: "", ...file, selection: { start: range.start, end: range.start, isEmpty: true } };
    }
    return { text: bounded(text, cut), ...file, selection: { ...range, isEmpty: text.length === 0 } };
  }
}

function bounded(bytes: Buffer, cut: boolean): string {
  if (!cut && bytes.length <= MIB) return bytes.toString();
  // In streaming mode the decoder holds back a character that the cut has split.
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  return decoder.decode(bytes.subarray(0, MIB - CUT_NOTE.length), { stream: true }) + CUT_NOTE;
}

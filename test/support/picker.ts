import type { Editor } from "./editor";
import { until } from "./until";

/** What the user has before them when a picker opens. */
export interface Offer {
  prompt: string;
  labels: string[];
  /** The text of the window that shows the request. */
  beside: string;
}

/** A `vim.ui.select` and a `vim.ui.input` that stay open until the test answers them, as those of plugins do. */
export class Picker {
  private constructor(private readonly editor: Editor) {}

  static async install(editor: Editor): Promise<Picker> {
    await editor.lua(`_G.offers = {}
      function _G.beside()
        local buf = vim.iter(vim.api.nvim_list_wins()):map(vim.api.nvim_win_get_buf):find(function(buf)
          return vim.bo[buf].filetype == "claudecode-request"
        end)
        return buf and table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, false), "\\n") or ""
      end
      vim.ui.select = function(items, options, done)
        table.insert(_G.offers, { prompt = options.prompt, labels = items, beside = _G.beside(), done = done })
      end
      vim.ui.input = function(_, done) _G.input = done end`);
    return new Picker(editor);
  }

  /** Waits for the oldest picker that is still open. */
  offer(): Promise<Offer> {
    const read = "local o = _G.offers[1]; return o and { prompt = o.prompt, labels = o.labels, beside = o.beside }";
    return until("a picker", () => this.editor.lua(read));
  }

  /** Runs `:ClaudeCodeAnswer`, and waits for its picker. */
  async open(): Promise<Offer> {
    await this.editor.command("ClaudeCodeAnswer");
    return this.offer();
  }

  /** Picks the first label that has this text. Without a text, it cancels. */
  async pick(text?: string): Promise<void> {
    const { labels } = await this.offer();
    const index = text === undefined ? 0 : labels.findIndex((label) => label.includes(text)) + 1;
    if (text && !index) throw new Error(`No "${text}" among ${labels.join(", ")}`);
    await this.editor.lua(
      "local i, o = ..., table.remove(_G.offers, 1); o.done(o.labels[i], i > 0 and i or nil)",
      index,
    );
  }

  /** Without a text, it cancels. */
  type(...text: [string] | []): Promise<void> {
    return this.editor.lua("_G.input(...)", ...text);
  }

  count(): Promise<number> {
    return this.editor.lua("return #_G.offers");
  }

  async windowCloses(): Promise<void> {
    await until("the request's window to close", () => this.editor.lua(`return _G.beside() == ""`));
  }
}

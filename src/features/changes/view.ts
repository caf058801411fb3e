import type { Workspace } from "../../core/workspace/workspace";
import { decode } from "../../lib/diff/encoding";
import type { FileState } from "../../lib/system/file-state";
import { realPath } from "../../lib/system/files";
import * as buffers from "../../transport/nvim/contract/buffers";
import * as lua from "../../transport/nvim/contract/changes";
import type { Editor } from "../../transport/nvim/editor";
import { packLines } from "../../transport/nvim/method";
import { type Change, type History, type Hunk, hunksOf, rebase } from "./history";
import { readInPlace } from "./in-place";
import type { Entry, Ledger } from "./ledger";
import { type Placed, place } from "./placement";
import { visible } from "./weave";

const MAX_PREVIEW_LINES = 5000;

const WHOLE: Record<NonNullable<Hunk["whole"]>, string> = {
  created: "file created",
  deleted: "file deleted",
  replaced: "binary or very large file changed",
  mode: "mode changed",
  "no undo": "file changed, too large to undo",
};

/** A file's unreviewed changes against the disk as it is now. */
export interface Current extends Entry {
  state: FileState;
}

/** Lines of the weave as text. A UTF-16 file's later lines have no mark of their own, so they borrow the file's. */
export function readable(lines: string[], { history }: Entry, encoding = ""): string[] {
  const mark = /^(\xff\xfe|\xfe\xff)/.exec(history.body[0]?.text ?? "")?.[0] ?? "";
  const { text } = decode(Buffer.from(mark + lines.join(""), "latin1"), encoding);
  return lines.length
    ? text
        .replace(/^\ufeff+/, "")
        .replace(/\r?\n$/, "")
        .split(/\r?\n/)
    : [];
}

export const isByCommand = ({ changes }: Hunk, history: History): boolean =>
  changes.values().some((index) => history.changes[index]?.byCommand);

/** What Lua shows of the changes: its mirror of the hunks, the marks in buffers, and list entries. */
export class ChangesView {
  /** The files that Lua's mirror has. */
  readonly #shown = new Set<string>();

  constructor(
    private readonly editor: Editor,
    private readonly workspace: Workspace,
    private readonly ledger: Ledger,
  ) {}

  paths(): string[] {
    return [...new Set([...this.ledger.paths(this.workspace.folders.map(realPath)), ...this.#shown])].sort();
  }

  has(path: string): boolean {
    return this.#shown.has(path);
  }

  /** The user's later edits are worked in at each look and not stored, so undoing them brings a hunk back. */
  current(path: string): Current | undefined {
    const entry = this.ledger.get(path);
    if (!entry) return undefined;
    const state = readInPlace(path);
    return { ...entry, state, history: rebase(entry.history, state) };
  }

  publish(paths: string[]): void {
    const files = paths.flatMap((path) => {
      const current = this.current(path);
      const starts = current ? hunksOf(current.history).map((hunk) => (hunk.whole ? 0 : hunk.start)) : [];
      if (!current && !this.#shown.delete(path)) return [];
      if (current) this.#shown.add(path);
      return { path, starts };
    });
    if (files.length) this.editor.tell(lua.update, { files });
  }

  async mark(path: string): Promise<void> {
    for (const buffer of await this.editor.call(buffers.read, { path }, Infinity)) {
      const current = this.current(path);
      const marks = (current ? place(hunksOf(current.history), current.state, buffer) : []).map(
        ({ hunk, start, count, edited }) => {
          const old =
            current && hunk.whole !== "replaced"
              ? readable(hunk.old.slice(0, MAX_PREVIEW_LINES), current, buffer.encoding)
              : [];
          return {
            start,
            count,
            old: packLines(old),
            old_count: hunk.old.length,
            conflicted: hunk.conflicted || edited,
          };
        },
      );
      this.editor.tell(lua.marks, { buf: buffer.buf, tick: buffer.tick, marks });
    }
  }

  /** The hunks of these changes, where they are in the file's buffer if that has unsaved edits. */
  async placed(
    path: string,
    pick?: (change: Change) => boolean,
    seen?: buffers.BufferState,
  ): Promise<{ current: Current; placed: Placed[] } | undefined> {
    const buffer = seen ?? (await this.editor.call(buffers.read, { path, only_modified: true }, Infinity))[0];
    const current = this.current(path);
    return current && { current, placed: place(hunksOf(current.history, pick), current.state, buffer) };
  }

  entries(current: Current, placed: Placed[]): lua.Listed[] {
    const lines = visible(current.history.body);
    return placed.map(({ hunk, start, edited }) => {
      const sample = (hunk.count ? lines[hunk.start] : hunk.old[0]) ?? "";
      const summary = hunk.whole
        ? WHOLE[hunk.whole]
        : `+${hunk.count} −${hunk.old.length} ${readable([sample.slice(0, 400)], current)[0]?.trim()}`;
      const labels = [
        isByCommand(hunk, current.history) && "changed during a command",
        (hunk.conflicted || edited) && hunk.whole !== "no undo" && "edited since",
      ];
      const text = labels.map((label) => (label ? `[${label}] ` : "")).join("") + summary.replace(/\p{Cc}/gu, " ");
      return {
        path: current.path,
        row: Math.max(Math.min(start + 1, hunk.count ? Infinity : lines.length + start - hunk.start), 1),
        text,
      };
    });
  }
}

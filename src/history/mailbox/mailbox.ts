/**
 * What waits to be told to a model. A letter is for a conversation, and lies in `notes/` in the state folder until that
 * conversation next runs. Any process may post or take one: each page is a file that appears in one step, and only the
 * process that removes it delivers it. News is for a running session, and ends with it.
 */
import { rmdirSync, statSync, unlinkSync } from "node:fs";
import { basename, join } from "node:path";
import * as z from "zod";
import { foldersOfKind, projectFolder, writeStateFile } from "../../lib/store/project-folders";
import { stateFolder } from "../../lib/store/store";
import { removeDelivered } from "../../lib/store/typed";
import { messageOf } from "../../lib/system/errors";
import { pathsInFolder, readJsonFile } from "../../lib/system/files";
import type { Note } from "../privacy/note";
import { MAX_CONTEXT, pagesOf } from "./pages";

const KIND = "notes";
const MAX_NEWS = 50;
/** By default the CLI deletes a conversation after as long. */
export const MAX_WAIT_MS = 30 * 24 * 3600 * 1000;

const Quote = z.object({
  path: z.string(),
  other: z.string().optional(),
  former: z.array(z.string()).optional(),
  text: z.string(),
  isName: z.boolean().optional(),
});
/** One file. `typed` has the user's words that are delivered once this page is. */
const Page = z.object({
  project: z.string(),
  note: z.array(z.union([z.string(), Quote])),
  typed: z.array(z.object({ file: z.string(), text: z.string() })),
});
type Page = z.infer<typeof Page>;

export interface Letter {
  /** The CLI's `session_id`. */
  conversation: string;
  /** `history --forget` in this project removes the letter. */
  project: string;
  note: Note;
  /** The user's words in the note. Their files in `typed/` stay until it is delivered. */
  words?: { text: string; file?: string | undefined }[];
}

/** A session. Any object will do that stays the same for as long as the session runs. */
type Reader = { readonly conversation: string };

/** A conversation's id comes from outside, so it is never part of a path. */
const suffixOf = (conversation: string): string => `-${Bun.SHA256.hash(conversation, "hex").slice(0, 16)}.json`;
const allFiles = (): string[] => foldersOfKind(KIND).flatMap(pathsInFolder);

export class Mailbox {
  readonly #news = new WeakMap<Reader, Note[]>();
  /** By the path that each should have had: the pages that could not be written. */
  readonly #unwritten = new Map<string, Page>();
  /** By the path of a page that still waits: the subagents that have had a copy. */
  readonly #copied = new Map<string, Set<string>>();
  /** The last time that went into a name, in microseconds. */
  #stamp = 0;

  constructor(private readonly warn: (text: string) => void) {}

  /** For what is of no use later, such as diagnostics. It may be cut or dropped, so it must not have the user's words. */
  addNews(reader: Reader, note: Note): void {
    this.#news.set(reader, [...(this.#news.get(reader) ?? []), note].slice(-MAX_NEWS));
  }

  dropNews(reader: Reader): void {
    this.#news.delete(reader);
  }

  post({ conversation, project, note, words = [] }: Letter): void {
    const [folder, pages] = [projectFolder(KIND, project), pagesOf(note)];
    const typed = words.flatMap(({ file, text }) => (file ? { file, text } : []));
    for (const [index, one] of pages.entries()) {
      this.#stamp = Math.max(this.#stamp + 1, Date.now() * 1000);
      const path = join(folder, `${this.#stamp}-${process.pid}${suffixOf(conversation)}`);
      const page = { project, note: one, typed: index === pages.length - 1 ? typed : [] };
      try {
        writeStateFile(path, page);
      } catch (error) {
        const remedy = `Make room in ${stateFolder()}, or let it be written (${messageOf(error)}).`;
        this.warn(`What Claude has yet to hear lasts only until Neovim exits. ${remedy}`);
        this.#unwritten.set(path, page);
      }
    }
  }

  /**
   * The text for one answer to a hook: letters, oldest first, and then news. What does not fit waits for the next. A
   * subagent gets only a copy of a letter, since its conversation would never learn of it.
   */
  take(reader: Reader, agent: string | undefined, render: (note: Note) => string): string | undefined {
    const texts: string[] = [];
    const fits = (text: string): boolean => !texts.length || [...texts, text].join("\n\n").length <= MAX_CONTEXT;
    for (const path of this.#waitingFor(reader.conversation)) {
      const page = agent && this.#copied.get(path)?.has(agent) ? undefined : this.#read(path);
      if (!page) continue;
      const text = render(page.note);
      if (!fits(text)) break;
      if (agent) this.#copied.set(path, (this.#copied.get(path) ?? new Set<string>()).add(agent));
      else if (this.#remove(path)) page.typed.forEach(removeDelivered);
      else continue;
      texts.push(text);
    }
    for (const news = this.#news.get(reader) ?? []; news[0]; news.shift()) {
      const text = render(news[0]).slice(0, MAX_CONTEXT);
      if (!fits(text)) break;
      texts.push(text);
    }
    return texts.join("\n\n") || undefined;
  }

  /** Removes the letters whose conversation has not come back. The user's words stay in `typed/`. */
  expire(now: number): void {
    const isOld = (path: string): boolean =>
      now - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? now) > MAX_WAIT_MS;
    try {
      // Each hook looks into every folder, so an empty one must not stay for ever.
      for (const folder of foldersOfKind(KIND)) if (isOld(folder) && !pathsInFolder(folder).length) rmdirSync(folder);
      for (const path of allFiles().filter(isOld)) this.#remove(path);
    } catch {
      // Another process is removing the same files.
    }
  }

  #waitingFor(conversation: string): string[] {
    if (!conversation) return [];
    const suffix = suffixOf(conversation);
    return [...allFiles(), ...this.#unwritten.keys()]
      .filter((path) => path.endsWith(suffix))
      .sort((a, b) => (basename(a) < basename(b) ? -1 : 1));
  }

  /** Undefined if another process has just taken it, or it is damaged and will expire. */
  #read(path: string): Page | undefined {
    return this.#unwritten.get(path) ?? Page.safeParse(readJsonFile(path, Infinity)).data;
  }

  /** Of two processes that try at once, only one succeeds. */
  #remove(path: string): boolean {
    this.#copied.delete(path);
    if (this.#unwritten.delete(path)) return true;
    try {
      unlinkSync(path);
      return true;
    } catch {
      return false;
    }
  }
}

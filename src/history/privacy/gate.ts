/**
 * The gate knows `exclude`, the CLI's Read rules, the session's folders, and which buffers are decrypted. A tool asks
 * `judge`. A note wraps the text in a `Quote`, which is judged when it is delivered. Lua asks through
 * `core/gate/init.lua`.
 */
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { realPath } from "../../lib/system/files";
import { commandLineOf } from "../../lib/system/process";
import { Copies } from "../projects/copies";
import { type Withheld, withheld } from "./causes";
import type { Note } from "./note";
import { type SessionRules, sessionRules } from "./session-rules";

/**
 * How far the user has agreed to a text's going. `exclude` and deny rules hold in every case.
 *
 * - `given`: they sent it, or said yes when the CLI asked.
 * - `implied`: it comes with something that they or Claude did, such as a selection or a revert. It may be from any folder.
 * - `none`: the model has asked for it.
 */
export type Consent = "given" | "implied" | "none";

/** Gives nothing where the file's text may go. `name` is a path, or the name of a buffer. */
export type Judge = (name: string, consent: Consent) => Withheld | undefined;

/** What the gate reads of a session. */
interface Subject {
  cwd: string;
  pid: number | undefined;
  args?: string[] | undefined;
  shellCwd: string | undefined;
  permissions: unknown[];
}

interface Setting {
  /** For a sender that is no known session. */
  folder: string;
  configFolder: string;
  isExcluded(path: string): boolean;
}

const ENCRYPTED = /\.(gpg|pgp|age|asc)$/i;
const SCHEME = /^[a-z][a-z\d+.-]+:\/\//i;

/** The paths that a name may stand for. `fugitive:///repo/.git//0/secrets/a.txt` shows the project's `secrets/a.txt`. */
function pathsOf(name: string, cwd: string): string[] {
  if (isAbsolute(name)) return [...new Set([name, realPath(name)])];
  const steps = name.replace(SCHEME, "").split("/");
  return [resolve(cwd, steps.join("/")), ...steps.map((_, index) => join(cwd, ...steps.slice(index))), name];
}

/** Decides which files' text may go to the model. Every route asks here: test/integration/gate.test.ts walks them. */
export class Gate<Session extends Subject = Subject> {
  /** The real paths of the files that Neovim shows in another form than the disk has. */
  decrypted = new Set<string>();
  readonly #earlierFolders = new WeakMap<Session, Set<string>>();
  readonly #commandLines = new WeakMap<Session, string[]>();

  constructor(private readonly settingOf: (session: Session | undefined) => Setting) {}

  /** The judge for one message. It reads the rules once, at its first file. Without a session, Neovim's folder stands in. */
  judge(session: Session | undefined): Judge {
    const { folder, configFolder, isExcluded } = this.settingOf(session);
    const cwd = session?.cwd ?? folder;
    let rules: SessionRules | undefined;
    const standingOf = (name: string): { paths: string[]; found: Withheld | undefined } => {
      const paths = pathsOf(name, cwd);
      if (paths.some(isExcluded)) return { paths, found: withheld("excluded") };
      rules ??= this.#rulesOf(session, cwd, configFolder);
      if (paths.some(rules.denies)) return { paths, found: withheld("denied") };
      if (rules.problem) return { paths, found: withheld("rules unknown", rules.problem) };
      if (paths.some(rules.asks)) return { paths, found: withheld("guarded") };
      return { paths, found: rules.holds(realPath(paths[0] ?? name)) ? undefined : withheld("outside") };
    };
    const standings = new Map<string, ReturnType<typeof standingOf>>();
    return (name, consent) => {
      const standing = standings.get(name) ?? standingOf(name);
      standings.set(name, standing);
      const { paths, found } = standing;
      if (found && !found.mayAsk) return found;
      if (consent === "given") return undefined;
      // This can become known between two questions, as when a tool loads the file.
      if (paths.some((path) => ENCRYPTED.test(path) || this.decrypted.has(path))) return withheld("decrypted");
      return found?.cause === "outside" && consent === "implied" ? undefined : found;
    };
  }

  /** The note as this session may hear it. */
  render(session: Session | undefined, note: Note): string {
    const judge = this.judge(session);
    const shown = note.map((part) => {
      if (typeof part === "string") return part;
      if (part.isName) return new Copies(session?.cwd).describe(part.path);
      const consent = part.isSent ? "given" : "implied";
      const paths = [part.path, ...(part.other ? [part.other] : []), ...(part.former ?? [])];
      const found = paths.map((path) => judge(path, consent)).find(Boolean);
      return found ? `(The text is withheld: the file ${found.because}.)` : part.text;
    });
    return shown.join("");
  }

  addedFolders(session: Session): string[] {
    return this.#rulesOf(session, session.cwd, this.settingOf(session).configFolder).added;
  }

  /** The rules of a folder that a session has been in go on holding for it. */
  noteFolder(session: Session): Set<string> {
    const folders = (this.#earlierFolders.get(session) ?? new Set<string>()).add(session.cwd);
    this.#earlierFolders.set(session, folders);
    return folders;
  }

  #rulesOf(session: Session | undefined, cwd: string, configFolder: string): SessionRules {
    // A wrapper can add flags, and we did not write the command line of every session.
    if (session?.pid && !this.#commandLines.has(session)) this.#commandLines.set(session, commandLineOf(session.pid));
    return sessionRules({
      cwd,
      earlier: session ? this.noteFolder(session) : [],
      shellCwd: session?.shellCwd,
      args: session ? [...(session.args ?? []), ...(this.#commandLines.get(session) ?? [])] : [],
      home: homedir(),
      configFolder,
      told: session?.permissions ?? [],
    });
  }
}

import { EventEmitter } from "node:events";
import { dirname } from "node:path";
import { readEditorFile } from "../../../bridge/editor-file";
import { projectAt } from "../../../history/projects/projects";
import { messageOf } from "../../../lib/system/errors";
import { makePrivateFolder } from "../../../lib/system/files";
import { isAlive, startTimeOf } from "../../../lib/system/process";
import { watchFile } from "../../../lib/system/watcher";
import {
  endHolder,
  type Holder,
  holderFile,
  holders,
  lastingFolder,
  removeLastingFolder,
} from "../../../protocol/holder";
import {
  editorFileOf,
  type LastingRecord,
  lastingPorts,
  ownerOf,
  readRecord,
  writeClaim,
  writeRecord,
} from "../../../protocol/lasting";
import * as core from "../../../protocol/lua/core";
import * as lua from "../../../protocol/lua/lasting";
import { reconnect } from "../../../protocol/recorder";
import { readLock } from "../../ide/discovery/locks";
import { portsIn } from "../../ide/listener";
import type { Foundation } from "../foundation";
import { editorContents } from "../hooks/launches";
import type { RecorderLink } from "../recorder/link";
import type { Activity } from "../sessions/activity";
import { titleOf } from "../sessions/profile";
import type { Sessions } from "../sessions/sessions";
import { Door } from "./door";
import { type Found, findLasting, newsOf, viewOf } from "./roster";

/** We poll, since no event tells of a Neovim that was killed together with its job. */
const LOOK_MS = 2000;
/** How soon to try again while a port is in use. */
const RETRY_MS = 50;
/** A Claude that comes back to its port by itself has done so by then. */
const RETURN_MS = 5000;
/** A launch that was given up may still bring a holder within this time. */
const LATE_HOLDER_MS = 3000;

/** A lasting Claude that this Neovim answers. */
interface Own {
  record: LastingRecord;
  door: Door;
  since: number;
  /** Its holder has been seen. */
  isHeld?: boolean;
  isEnding?: boolean;
  /** It has run without this job, and may have given up on its port. */
  wasAway?: boolean;
  news?: lua.View["news"];
}

/**
 * The Claudes that outlive Neovim. Each has a port, a token and an editor file of its own. A Neovim claims one by writing
 * that file. The last to write it has it, and any other lets go when it sees that.
 */
export class Lasting extends EventEmitter<{ changed: [] }> {
  readonly #own = new Map<string, Own>();
  readonly #watched = new Map<string, () => void>();
  #timer: Timer | undefined;
  /**
   * The list as Lua last heard it. After a restart even an empty list is sent, since Lua may list a Claude that has
   * ended.
   */
  #told: string;

  constructor(
    private readonly foundation: Foundation,
    private readonly sessions: Sessions,
    private readonly link: RecorderLink,
    private readonly activity: Activity,
  ) {
    super();
    this.#told = foundation.hello.previous ? "" : "[]";
  }

  get editorFiles(): string[] {
    return [...this.#own.keys()].map(editorFileOf);
  }

  /** Call it after the features have started. Its ports then close first, so that their last answers reach no Claude. */
  start(): void {
    const { editor, undo, forGood } = this.foundation;
    editor.on(lua.reserve, (launch) => editor.tell(lua.reserved, { id: launch.id, ...this.#reserve(launch) }));
    editor.on(lua.take, ({ id }) => this.#look(id));
    editor.on(lua.end, ({ id }) => {
      Object.assign(this.#own.get(id) ?? {}, { isEnding: true });
      endHolder(id);
      this.#look();
    });
    editor.on(core.foldersChanged, () => this.#look());
    editor.on(core.configure, () => {
      for (const [id, own] of this.#own) if (this.#isOurs(id)) this.#write(id, own);
      this.#look();
    });
    this.sessions.on("published", () => this.#store());
    this.link.on("up", () => {
      for (const [id, own] of this.#own) this.#callBack(id, own);
    });
    undo.defer(() => {
      clearTimeout(this.#timer);
      for (const stop of this.#watched.values()) stop();
      for (const { door } of this.#own.values()) door.close();
      this.#own.clear();
    });
    forGood.defer(() => {
      for (const id of this.#own.keys()) this.#leave(id);
    });
    this.#look();
  }

  #reserve({ id, cwd, args }: { id: string; cwd: string; args: string[] }) {
    const { hello, workspace, log } = this.foundation;
    try {
      if (hello.is_script) return {};
      const taken = lastingPorts();
      for (const port of portsIn(hello.port_range)) {
        const door = new Door(this.foundation, id, port);
        const isFree = !taken.includes(port) && readLock(hello.lock_dir, port).status !== "live";
        if (!(isFree && door.open() && door.address)) continue;
        const others = holders().map((other) => readRecord(other.id)?.name);
        const [name, project] = [this.sessions.nameApart(id, others), projectAt(workspace.root)];
        const record = { name, project, args, lock_dir: hello.lock_dir, ...door.address };
        const own = { record, door, since: Date.now() };
        this.#own.set(id, own);
        for (const folder of [dirname(lastingFolder(id)), lastingFolder(id)]) makePrivateFolder(folder);
        writeRecord(id, record);
        writeClaim(id, this.#claimOf(own));
        log.info("Session %s, in %s, has port %d", id, cwd, port);
        this.emit("changed");
        this.#look();
        return { name, port, editor_file: editorFileOf(id) };
      }
      return { problem: "it needs a port of its own, and port_range has no free one" };
    } catch (error) {
      this.#release(id);
      return { problem: messageOf(error) };
    }
  }

  /** Brings everything in line with the folders. `wanted` is claimed whoever has it. */
  #look(wanted?: string): void {
    const { workspace, hello } = this.foundation;
    const found = findLasting(this.foundation);
    for (const [id, own] of this.#own) {
      const holder = found.find((one) => one.id === id)?.holder;
      if (holder ? !this.#isOurs(id) : own.isHeld) this.#release(id);
      else if (holder) this.#tend(holder, own);
      else if (own.isEnding && Date.now() - own.since > LATE_HOLDER_MS) {
        this.#release(id);
        removeLastingFolder(lastingFolder(id));
      }
    }
    const claimed = found.filter((one) => {
      if (this.#own.has(one.id)) return false;
      const owner = ownerOf(one.id);
      const mayAdopt = workspace.settings.persist && !hello.is_script && !owner && one.isNear;
      return (one.id === wanted || owner === hello.pid || mayAdopt) && this.#claim(one);
    });

    this.#tell(found);
    for (const one of claimed) this.#list(one);
    this.#watch([...this.#own.keys(), ...found.filter(({ isNear }) => isNear).map(({ id }) => id)]);
    const isHurried = this.#own.values().some(({ door }) => !door.address && !door.isBlocked);
    clearTimeout(this.#timer);
    if (workspace.settings.persist || this.#own.size || found.length)
      this.#timer = setTimeout(() => this.#look(), isHurried ? RETRY_MS : LOOK_MS).unref();
  }

  #isOurs(id: string): boolean {
    return (ownerOf(id) ?? this.foundation.hello.pid) === this.foundation.hello.pid;
  }

  #claim(one: Found): boolean {
    const { id, holder, record } = one;
    const own: Own = { record, door: new Door(this.foundation, id, record.port), since: Date.now(), wasAway: true };
    if (ownerOf(id) !== this.foundation.hello.pid) own.news = newsOf(one);
    if (!this.#write(id, own)) return false;
    this.#own.set(id, own);
    this.emit("changed");
    this.#tend(holder, own);
    return true;
  }

  /** Makes it one of this Neovim's own sessions. It may have been a guest until now. */
  #list({ holder: { id, claude, cwd }, record: { name, profile, args, pid } }: Found): void {
    const { sessions } = this;
    sessions.amend(id, () => profile ?? { name });
    const session = sessions.adopt(id, { cwd, terminalPid: claude, args });
    if (pid && !session.pid && isAlive(pid)) sessions.identify(pid, id);
    sessions.publish();
  }

  #tend({ id, claude }: Holder, own: Own): void {
    own.isHeld = true;
    // Lua knows only the viewer's pid at first.
    Object.assign(this.sessions.all.find((session) => session.id === id) ?? {}, { terminalPid: claude });
    if (own.isEnding) endHolder(id);
    if (own.door.address || !own.door.openOrWarn(own.record.name)) return;
    this.#write(id, own);
    this.#amend(id, own, own.door.address ?? {});
    this.#callBack(id, own);
  }

  /** Has the mod mend whichever connection the CLI has not made again by itself. */
  #callBack(session: string, { wasAway, door }: Own): void {
    const { opening } = door;
    if (!wasAway || !opening) return;
    setTimeout(() => {
      const hasIde = this.sessions.all.some(({ id, clients }) => id === session && clients.size > 0);
      if (door.opening !== opening) return;
      for (const one of this.sessions.all) if (one.id === session && one.listens) this.activity.expectCommand(one);
      this.link.tell(reconnect, { session, opening, hasIde });
    }, RETURN_MS).unref();
  }

  /** It has no token while another program may be listening on the port. */
  #claimOf({ door }: Own) {
    return { ...editorContents(this.foundation, door.address), started: startTimeOf(this.foundation.hello.pid) };
  }

  #write(id: string, own: Own): boolean {
    try {
      writeClaim(id, this.#claimOf(own));
      return true;
    } catch (error) {
      this.foundation.log.warn("Session %s could not be claimed: %s", id, messageOf(error));
      return false;
    }
  }

  /**
   * Gives up the claim, but leaves this Neovim's `review` in force. After `:ClaudeCodeStop`, Lua has written the file.
   */
  #leave(id: string): void {
    const { pid, address: _, ...rest } = readEditorFile(editorFileOf(id));
    try {
      if (pid === this.foundation.hello.pid && !rest.stopped) writeClaim(id, rest);
    } catch {
      // The claim lapses anyway when this Neovim exits.
    }
  }

  /** The recorder hears first, so that it passes an open request on to the next Neovim. */
  #release(id: string): void {
    const own = this.#own.get(id);
    if (!own) return;
    this.#own.delete(id);
    this.emit("changed");
    own.door.close();
    this.sessions.end(id);
  }

  /** Keeps what the next Neovim and `list` will call each. */
  #store(): void {
    for (const [id, own] of this.#own) {
      const session = this.sessions.all.find((one) => one.id === id);
      if (!session) continue;
      const profile = this.sessions.profileOf(id);
      this.#amend(id, own, {
        name: profile.name,
        title: titleOf(profile),
        profile,
        pid: session.pid ?? own.record.pid,
      });
    }
  }

  #amend(id: string, own: Own, fields: Partial<LastingRecord>): void {
    const record = { ...own.record, ...fields };
    if (Bun.deepEquals(record, own.record)) return;
    own.record = record;
    try {
      writeRecord(id, record);
      setImmediate(() => this.#own.has(id) && this.#look());
    } catch {
      // It has just ended, or the disk is full. The next Neovim finds it all the same.
    }
  }

  #tell(found: Found[]): void {
    const claudes = found.flatMap((one) => (this.#own.get(one.id)?.isEnding ? [] : viewOf(one, this.#own.get(one.id))));
    const text = JSON.stringify(claudes);
    if (text !== this.#told) this.foundation.editor.tell(lua.update, { claudes });
    this.#told = text;
  }

  #watch(ids: string[]): void {
    for (const [id, stop] of this.#watched) if (!ids.includes(id) && this.#watched.delete(id)) stop();
    for (const id of ids) {
      if (this.#watched.has(id)) continue;
      const stops = [editorFileOf(id), holderFile(id)].map((path) => watchFile(path, () => this.#look()));
      this.#watched.set(id, () => {
        for (const stop of stops) stop();
      });
    }
  }
}

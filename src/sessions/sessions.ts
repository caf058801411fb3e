import { EventEmitter } from "node:events";
import { environmentValue, isAlive } from "../discovery/process";
import * as lua from "../editor/contract/sessions";
import type { Editor } from "../editor/editor";
import type { Workspace } from "../editor/workspace";
import type { Client, Clients } from "../server/clients";

/** The variable that carries a launch's id into Claude's environment. */
export const SESSION_VARIABLE = "CLAUDECODE_NVIM_SESSION";

/** One Claude process. */
export interface Session {
  readonly id: string;
  name: string;
  cwd: string;
  pid: number | undefined;
  /** The process in our terminal, if we have one for it: Claude, or a wrapper around it. */
  terminalPid: number | undefined;
  state: lua.SessionState;
  readonly clients: Set<Client>;
}

/** Which Claudes there are, which connections are theirs, and which one is active. */
export class Sessions extends EventEmitter<{ connected: [Session, Client]; ended: [Session] }> {
  readonly #sessions = new Map<string, Session>();
  readonly #byClient = new WeakMap<Client, Session>();
  /** Ids, the one last started or focused at the end. */
  #recency: string[] = [];
  #named = 0;

  constructor(
    private readonly editor: Editor,
    private readonly workspace: Workspace,
    clients: Clients,
  ) {
    super();
    editor.on(lua.launched, ({ id, cwd, name, pid }) => {
      const session = this.#ensure(id);
      Object.assign(session, { cwd, terminalPid: pid, name: name ?? session.name });
      this.#publish();
    });
    editor.on(lua.focused, ({ id }) => this.#focus(id));
    editor.on(lua.ended, ({ id }) => this.#end(id));
    clients.on("joined", (client) => this.#join(client));
    clients.on("closed", (client) => this.#leave(client));
  }

  get all(): Session[] {
    return [...this.#sessions.values()];
  }

  get active(): Session | undefined {
    return this.#sessions.get(this.#recency.at(-1) ?? "");
  }

  of(client: Client): Session | undefined {
    return this.#byClient.get(client);
  }

  views(): lua.SessionView[] {
    return this.all.map(({ id, name, cwd, state, pid, clients }) => {
      return { id, name, cwd, state, pid, active: id === this.active?.id, connected: clients.size > 0 };
    });
  }

  #ensure(id: string): Session {
    const known = this.#sessions.get(id);
    if (known) return known;
    const session: Session = {
      id,
      name: `claude-${++this.#named}`,
      cwd: this.workspace.root,
      pid: undefined,
      terminalPid: undefined,
      state: "starting",
      clients: new Set(),
    };
    this.#sessions.set(id, session);
    this.#recency.push(id);
    return session;
  }

  #identify({ pid, id }: Client): Session {
    if (pid === undefined) return this.#ensure(`connection-${id}`);
    const known = this.all.find((session) => session.pid === pid || session.terminalPid === pid);
    if (known) return known;
    // A Claude that another Claude starts inherits the variable, and is a session of its own.
    const launch = environmentValue(pid, SESSION_VARIABLE);
    const owner = launch && this.#sessions.get(launch)?.pid;
    return this.#ensure(launch && !(owner && isAlive(owner)) ? launch : `pid-${pid}`);
  }

  #join(client: Client): void {
    const session = this.#identify(client);
    session.pid = client.pid;
    session.clients.add(client);
    if (session.state === "starting") session.state = "idle";
    this.#byClient.set(client, session);
    this.emit("connected", session, client);
    this.#publish();
  }

  #leave(client: Client): void {
    const session = this.of(client);
    if (!session) return;
    session.clients.delete(client);
    if (!session.clients.size && session.terminalPid === undefined) this.#end(session.id);
    else this.#publish();
  }

  #focus(id: string): void {
    if (!this.#sessions.has(id)) return;
    this.#recency = [...this.#recency.filter((other) => other !== id), id];
    this.#publish();
  }

  #end(id: string): void {
    const session = this.#sessions.get(id);
    if (!session) return;
    this.#sessions.delete(id);
    this.#recency = this.#recency.filter((other) => other !== id);
    this.emit("ended", session);
    this.#publish();
  }

  #publish(): void {
    this.editor.tell(lua.update, { sessions: this.views() });
  }
}

/**
 * Hands a Neovim's prompts to a session's mod, which keeps a request open for them, and tells what became of each.
 *
 * Only the mod of an interactive session asks. Each request names the last prompt that it has had, so a prompt that Lua
 * offers again after a crash does not go twice.
 */
import type * as z from "zod";
import { POLL_MS } from "../bridge/mod/names";
import type { Peer } from "../protocol/peer";
import { type CallBack, delivered, listening, offer, type Poll, reconnect } from "../protocol/recorder";
import type { Editors } from "./editors/editors";
import { introduce } from "./editors/forward";
import type { Session } from "./sessions/session";
import type { Sessions } from "./sessions/sessions";

/** A mod that has not come for a prompt in this time is taken to be gone. */
const FETCH_MS = 5000;

interface Prompt {
  id: string;
  text: string;
}

/** What passes between the Neovims and one session's mod. */
interface Line {
  /** Oldest first. Each Neovim offers one at a time. */
  offers: { prompt: Prompt; unheard?: Timer | undefined }[];
  /** The prompt that the mod has taken, and not yet sent. */
  taken?: string | undefined;
  /** A Neovim's call to connect again, until the mod has been told. */
  reconnect?: CallBack | undefined;
  /** Ends the mod's open request. */
  wake?: () => void;
  /** What the mod last said. A Neovim that was away then hears it when it offers that prompt again. */
  last?: z.infer<typeof Poll>["last"];
}

export class Prompts {
  /** By the session's id, which this recorder may not know yet. */
  readonly #lines = new Map<string, Line>();

  constructor(
    private readonly editors: Editors,
    sessions: Sessions,
  ) {
    sessions.on("ended", ({ id }) => {
      this.#lines.get(id)?.wake?.();
      this.#lines.delete(id);
    });
  }

  accept(peer: Peer): void {
    peer.on(reconnect, ({ session, ...call }) => Object.assign(this.#lineOf(session), { reconnect: call }).wake?.());
    peer.on(offer, ({ session, ...prompt }) => {
      const line = this.#lineOf(session);
      const { last } = line;
      if (last?.id === prompt.id) return last.state !== "taken" && peer.tell(delivered, { ...last, state: last.state });
      if (line.offers.some((one) => one.prompt.id === prompt.id)) return;
      const giveUp = (): void => {
        if (line.taken) return void entry.unheard.refresh();
        line.offers = line.offers.filter((one) => one !== entry);
        peer.tell(delivered, { id: prompt.id, state: "unheard" });
      };
      const entry = { prompt, unheard: setTimeout(giveUp, FETCH_MS) };
      line.offers.push(entry);
      if (!line.taken) line.wake?.();
    });
  }

  async poll(
    session: Session,
    { last }: z.infer<typeof Poll>,
    signal: AbortSignal,
  ): Promise<{ isHeard: true; prompt?: Prompt; reconnect?: CallBack }> {
    const line = this.#lineOf(session.id);
    session.listens = true;
    for (const editor of this.editors.listing(session)) {
      introduce(editor, session, editor === this.editors.of(session));
      editor.peer.tell(listening, { session: session.id });
      if (last && last.state !== "taken") editor.peer.tell(delivered, { ...last, state: last.state });
    }
    line.wake?.();
    for (const { prompt, unheard } of line.offers) if (prompt.id === last?.id) clearTimeout(unheard);
    line.offers = line.offers.filter(({ prompt }) => prompt.id !== last?.id);
    Object.assign(line, { last, taken: last?.state === "taken" ? last.id : undefined });
    if (!line.reconnect && (!line.offers.length || line.taken)) {
      const { promise, resolve } = Promise.withResolvers<void>();
      const timer = setTimeout(resolve, POLL_MS);
      line.wake = resolve;
      await promise;
      clearTimeout(timer);
    }
    const { reconnect } = line;
    if (reconnect && !signal.aborted) {
      line.reconnect = undefined;
      return { isHeard: true, reconnect };
    }
    const [next] = line.offers;
    if (!next || line.taken || signal.aborted) return { isHeard: true };
    clearTimeout(next.unheard);
    line.taken = next.prompt.id;
    return { isHeard: true, prompt: next.prompt };
  }

  #lineOf(session: string): Line {
    const line = this.#lines.get(session) ?? { offers: [] };
    this.#lines.set(session, line);
    return line;
  }
}

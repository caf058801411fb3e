/** Fetches the user's prompts from the recorder, and submits them from inside the CLI. No key is pressed for that. */

import type { Engine, On } from "./api";
import { POLL_MS, PROMPT_ROUTE } from "./names";
import { type CallBack, reconnect } from "./reconnect";
import { send, setupOf } from "./relay";
import { routeOf } from "./route";

const RETRY_MS = 500;

interface Prompt {
  id: string;
  text: string;
}

/** The newest prompt, and how far it has come. Each request says so, which keeps a new recorder from sending it again. */
interface Progress {
  id: string;
  state: "taken" | "sent" | "refused";
  reason?: string;
}

let last: Progress | undefined;
let isStarted = false;

/** Throws while there is no recorder. A request ends the one before it. */
async function ask($: Engine): Promise<Prompt | undefined> {
  const [route, cwd, session_id] = [await routeOf($), await $.session.cwd(), await $.session.id()];
  const setup = await setupOf(route, cwd);
  const answer = setup && (await send(route, setup, PROMPT_ROUTE, { last, cwd, session_id }, 2 * POLL_MS));
  if (!answer?.isHeard) throw new Error("Recording is off.");
  if (answer.reconnect) void reconnect($, answer.reconnect as CallBack);
  return answer.prompt as Prompt | undefined;
}

/** The variable outlives this module, which the CLI loads again when a file of the bridge changes. */
async function note($: Engine, progress: Progress): Promise<void> {
  last = progress;
  await $.env.set("CLAUDECODE_NVIM_PROMPT", progress.id);
}

/** Settles once the CLI has started on it, which is after the running turn. Gives the reason for a refusal. */
async function submit($: Engine, text: string): Promise<string | undefined> {
  const [, command, args = ""] = /^\/(\S+)\s*(.*)$/s.exec(text) ?? [];
  if (command && (await $.command.list()).some(({ name }) => name === command)) {
    await $.command.run({ command, args });
    return undefined;
  }
  // The CLI takes no prompt that begins like a command. After a backslash it is plain text.
  return (await $.prompt.submit({ text: text.replace(/^\s*\//, "\\/"), asUser: true })).drop;
}

async function take($: Engine, { id, text }: Prompt): Promise<void> {
  await note($, { id, state: "taken" });
  const reason = await submit($, text).catch(String);
  last = reason === undefined ? { id, state: "sent" } : { id, state: "refused", reason };
  await ask($).catch(() => {});
}

async function poll($: Engine): Promise<void> {
  let pause = 0;
  try {
    const prompt = await ask($);
    if (prompt && prompt.id !== last?.id) void take($, prompt);
  } catch {
    pause = RETRY_MS;
  }
  $.clock.after(pause, () => poll($));
}

export function registerPrompts(on: On): void {
  on("session.start", async ($, event, next) => {
    // An open request would keep `claude -p` from exiting.
    if (event.isInteractive && !isStarted) {
      isStarted = true;
      const id = await $.env.get("CLAUDECODE_NVIM_PROMPT");
      if (id) last = { id, state: "refused", reason: "the bridge was loaded again, so see whether it has arrived" };
      $.clock.after(0, () => poll($));
    }
    return next(event);
  });
}

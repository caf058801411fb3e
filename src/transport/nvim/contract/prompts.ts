import { z } from "zod";
import { notice, order } from "../method";

/** A prompt for a session's mod. Lua offers a session one at a time, and offers it again to a new binary. */
export const offered = notice("prompt_offered", z.object({ id: z.string(), session: z.string(), text: z.string() }));

/** This session's mod asks for prompts. */
export const listening = order<{ session: string }>("prompts.listening");
/** `unheard` means that no mod came to fetch it from this binary. */
export const settled = order<{ id: string; state: "sent" | "refused" | "unheard"; reason?: string | undefined }>(
  "prompts.settled",
);

/** Claude's unreviewed hunks, as a diff for each file. The `excluded` files have hunks too. */
export interface Unreviewed {
  files: { path: string; diff: string }[];
  excluded: string[];
}

/** Lua is about to put text of these files in a prompt. With `changes`, it wants the unreviewed hunks too. */
export const drafted = notice(
  "prompt_drafted",
  z.object({ id: z.string(), paths: z.array(z.string()), changes: z.boolean() }),
);
/** The text of the `excluded` files must stay out of the prompt. With a `problem`, it is not sent. */
export const cleared = order<{ id: string; excluded: string[]; changes: Unreviewed; problem?: string }>(
  "requests.cleared",
);

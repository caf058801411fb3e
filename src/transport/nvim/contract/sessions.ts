import { z } from "zod";
import { call, notice, order } from "../method";

export type SessionState = "starting" | "idle" | "working" | "waiting";

export interface SessionView {
  id: string;
  name: string;
  cwd: string;
  state: SessionState;
  active: boolean;
  connected: boolean;
  ready: boolean;
  bridged: boolean;
  pid: number | undefined;
}

export const launched = notice(
  "session_launched",
  z.object({ id: z.string(), cwd: z.string(), pid: z.int().optional() }),
);
export const named = notice("session_named", z.object({ id: z.string(), name: z.string() }));
export const focused = notice("session_focused", z.object({ id: z.string() }));
export const ended = notice("session_ended", z.object({ id: z.string() }));

export const update = order<{ sessions: SessionView[] }>("sessions.update");
/** A mention from a shell waits for a Claude: start one, as for a mention from the editor. */
export const wanted = order<undefined>("sessions.wanted");
/** The folder of the bridge's files, unless the bridge is off. */
export const bridged = order<{ folder: string | undefined }>("launch.bridged");

/** How Neovim would launch a Claude now. */
export const LaunchPlan = z.object({
  command: z.array(z.string()),
  env: z.array(z.tuple([z.string(), z.string()])),
  bridged: z.boolean(),
});
export const launchPlan = call<undefined>("launch.plan")(LaunchPlan);

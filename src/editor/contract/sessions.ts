import { z } from "zod";
import { notice, order } from "../method";

export type SessionState = "starting" | "idle" | "working" | "waiting";

export interface SessionView {
  id: string;
  name: string;
  cwd: string;
  state: SessionState;
  active: boolean;
  connected: boolean;
  pid: number | undefined;
}

export const launched = notice(
  "session_launched",
  z.object({ id: z.string(), cwd: z.string(), name: z.string().optional(), pid: z.int().optional() }),
);
export const focused = notice("session_focused", z.object({ id: z.string() }));
export const ended = notice("session_ended", z.object({ id: z.string() }));

export const update = order<{ sessions: SessionView[] }>("sessions.update");
/** A mention from a shell waits for a Claude: start one, as for a mention from the editor. */
export const wanted = order<undefined>("sessions.wanted");

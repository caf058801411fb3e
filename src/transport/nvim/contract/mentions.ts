import { z } from "zod";
import { notice, order } from "../method";

/** Lines are 0-based and inclusive. */
export const send = notice(
  "mention",
  z.object({ id: z.int(), path: z.string(), first: z.int().optional(), last: z.int().optional() }),
);

/** These have reached Claude or been reported, so Lua may forget them. */
export const settled = order<{ ids: number[] }>("mentions.settled");

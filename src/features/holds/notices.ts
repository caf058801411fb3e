import { z } from "zod";
import type { Foundation } from "../../core/foundation";
import { readLocks } from "../../transport/discovery/locks";
import { jsonRoute } from "../../transport/http/json";
import { ask } from "../../transport/http/request";
import type { Holder } from "./rules";

const ROUTE = "/holds/news";
const QUIET_MS = 60_000;

const News = z.object({ holder: z.string(), text: z.string(), forModel: z.boolean() });
export type News = z.infer<typeof News>;

/** Gives the function that tells a holder's user something, in whichever Neovim they are. */
export function newsForHolders(
  { listener, hello, log }: Foundation,
  show: (news: News) => void,
): (holder: Holder, text: string, forModel: boolean) => void {
  const recent = new Set<string>();
  const receive = (news: News): object => {
    // A model that retries would otherwise tell the same thing again and again.
    if (!recent.has(news.text)) show(news);
    recent.add(news.text);
    setTimeout(() => recent.delete(news.text), QUIET_MS).unref();
    return {};
  };
  listener.route(ROUTE, jsonRoute(News, receive));

  const send = async (neovim: number, body: News): Promise<void> => {
    for (const entry of readLocks(hello.lock_dir)) {
      if (entry.status === "live" && entry.lock.pid === neovim)
        await ask({ port: entry.port, token: entry.lock.authToken }, ROUTE, z.unknown(), { body });
    }
  };
  return ({ id, neovim }, text, forModel) => {
    if (neovim === hello.pid) receive({ holder: id, text, forModel });
    else
      send(neovim, { holder: id, text, forModel }).catch((error) =>
        log.info("The holder's Neovim was not told: %s", error),
      );
  };
}

/** Brings back a lasting Claude that has given up on its port, as the CLI does when that is closed for some seconds. */
import type { Engine } from "./api";
import { PLUGIN_NAME, SERVER_NAME } from "./names";

const TOOLS = `plugin:${PLUGIN_NAME}:${SERVER_NAME}`;

/** A Neovim's word that the port has been open for a while. */
export interface CallBack {
  /** Tells one opening of the port from the next. */
  opening: string;
  /** Only Neovim knows this. If a connection breaks just as it is made, the CLI takes it for a live one, for good. */
  hasIde: boolean;
}

let lastOpening: string | undefined;

/** The command shows in the conversation, and waits for the end of a turn. */
export async function reconnect($: Engine, { opening, hasIde }: CallBack): Promise<void> {
  if (opening === lastOpening) return;
  lastOpening = opening;
  const run = (server: string) => $.command.run({ command: "mcp", args: `reconnect ${server}` }).catch(() => {});
  if (!hasIde) await run("ide");
  const state = await $.mcp.connect(TOOLS).catch(() => undefined);
  if (opening === lastOpening && !state?.isConnected) await run(TOOLS);
}

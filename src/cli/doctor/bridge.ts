import { join } from "node:path";
import { z } from "zod";
import { ADDRESS_FILE, AddressFile, HOOK_ROUTE } from "../../core/bridge/protocol";
import { messageOf } from "../../lib/system/errors";
import { ask } from "../../transport/http/request";
import { STATUS_ROUTE, Status } from "../../transport/http/routes";
import { type Neovim, runningNeovims } from "../support/neovims";
import { type Finding, findings } from "./finding";

export async function checkBridges(): Promise<Finding[]> {
  const neovims = await Promise.try(runningNeovims).catch(() => []); // the lock folder's check tells of that
  if (!neovims.length) return [findings("bridge").info("The bridge (hooks) was not tried: no Neovim is running.")];
  return (await Promise.all(neovims.map(checkBridge))).flat();
}

/** Sends a hook the way that a Claude would, from what the bridge's files say. It names no session, so it makes none. */
async function checkBridge(neovim: Neovim): Promise<Finding[]> {
  const found = findings("bridge");
  const status = await ask(neovim, STATUS_ROUTE, Status).catch(() => undefined);
  const where = `The bridge (hooks) of the Neovim on port ${neovim.port}`;
  if (!status) return []; // the lock file's check tells of that
  if (!status.bridge) return [found.info(`${where} is off: hooks = false, or its files could not be written.`)];
  try {
    const address = AddressFile.parse(await Bun.file(join(status.bridge, ADDRESS_FILE)).json());
    await ask(address, HOOK_ROUTE, z.object({}), { body: { hook_event_name: "Probe" } });
  } catch (error) {
    return [
      found.failure(
        `${where} does not work: ${messageOf(error)}.`,
        "Run :ClaudeCodeStop and :ClaudeCodeStart there, and restart Claude.",
      ),
    ];
  }
  const without = status.claudes.filter(({ connected, bridged }) => connected && !bridged).map(({ name }) => name);
  if (!without.length) return [found.ok(`${where} works.`)];
  const remedy =
    "Start Claude from Neovim or with `claudecode-nvim attach`, and check that its settings do not disable hooks.";
  return [found.warning(`${where} works, but no hook has come from ${without.join(", ")}.`, remedy)];
}

import { join } from "node:path";
import { z } from "zod";
import { ADDRESS_FILE, AddressFile, HOOK_ROUTE, PID_HEADER, SESSION_HEADER } from "../core/bridge/protocol";
import { SESSION_VARIABLE } from "../core/sessions/session";
import { ask } from "../transport/http/request";
import { subcommand } from "./support/subcommand";

const TIMEOUT_MS = 800;

/** The bridge's SessionStart hook. It prints nothing, since the model would read it, and never fails. */
export const hook = subcommand({
  name: "hook",
  description: "Pass a hook's payload on, with Claude's pid",
  hidden: true,
  args: { folder: { type: "positional", required: true } },
  async run({ folder }) {
    const headers = {
      [SESSION_HEADER]: process.env[SESSION_VARIABLE] ?? "",
      [PID_HEADER]: process.env.CLAUDE_PID ?? "",
    };
    try {
      const address = AddressFile.parse(await Bun.file(join(folder, ADDRESS_FILE)).json());
      await ask(address, HOOK_ROUTE, z.unknown(), { body: await Bun.stdin.json(), timeoutMs: TIMEOUT_MS, headers });
    } catch {
      // Neovim has gone or is stopped: Claude goes on without it.
    }
  },
});

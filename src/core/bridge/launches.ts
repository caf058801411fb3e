import { rmSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../lib/system/errors";
import { LAUNCH_ROUTE } from "../../transport/http/routes";
import * as core from "../../transport/nvim/contract/core";
import * as lua from "../../transport/nvim/contract/sessions";
import type { Foundation } from "../foundation";
import { writeBridgeFiles } from "./files";

/** Keeps the bridge's files on disk, for each Claude that Lua or `attach` launches. Gives a reader of their folder. */
export function serveLaunches({
  editor,
  workspace,
  listener,
  undo,
  hello,
  token,
}: Foundation): () => string | undefined {
  // In Neovim's own temporary folder, which is private and goes with it. A restarted binary takes the same path.
  const folder = join(hello.temp_dir, `claudecode-bridge-${listener.port}`);
  let written = false;
  const write = (): void => {
    written = false;
    try {
      if (workspace.settings.hooks)
        writeBridgeFiles(folder, { port: listener.port, token }, workspace.settings.diagnostics_wait);
      written = workspace.settings.hooks;
    } catch (error) {
      editor.notify("warn", `Claude will run without the bridge: ${messageOf(error)}. Free some space, or set TMPDIR.`);
    }
    editor.tell(lua.bridged, { folder: written ? folder : undefined });
  };
  write();
  editor.on(core.configure, write);
  undo.defer(() => rmSync(folder, { recursive: true, force: true }));
  listener.route(LAUNCH_ROUTE, async () => Response.json(await editor.call(lua.launchPlan, undefined)));
  return () => (written ? folder : undefined);
}

import { readFileSync, writeFileSync } from "node:fs";
import type { Editor } from "./editor";

/** Takes the mod out of the bridge, so that the next Claude goes by the command hooks, as one without mods does. */
export async function dropMod(editor: Editor): Promise<void> {
  const folder = await editor.lua(`return require("claudecode.core.terminals.launch").env().CLAUDE_CODE_PLUGIN_DIRS`);
  const path = `${folder}/hooks/hooks.json`;
  writeFileSync(path, JSON.stringify({ hooks: JSON.parse(readFileSync(path, "utf8")).hooks }));
}

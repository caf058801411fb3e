import type { Foundation } from "../../core/foundation";
import { messageOf } from "../../lib/system/errors";
import * as lua from "../../transport/nvim/contract/prompts";

/** Tells Lua, which writes the prompt, what only the binary knows: which files are excluded, and Claude's hunks. */
export function clearPrompts({ editor, workspace }: Foundation, unreviewed: () => Promise<lua.Unreviewed>): void {
  editor.on(lua.drafted, async ({ id, paths, changes }) => {
    const none = { files: [], excluded: [] };
    try {
      const excluded = paths.filter((path) => workspace.isExcluded(path));
      editor.tell(lua.cleared, { id, excluded, changes: changes ? await unreviewed() : none });
    } catch (error) {
      editor.tell(lua.cleared, { id, excluded: paths, changes: none, problem: messageOf(error) });
    }
  });
}

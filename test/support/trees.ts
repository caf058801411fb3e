import { join } from "node:path";
import { numbered } from "./changes";
import type { Editor } from "./editor";
import { Sandbox } from "./sandbox";
import { until } from "./until";

export const TREE = ".claude/worktrees/zebra";

/** A sandbox whose project has one commit, of a numbered a.txt and these files. */
export function repository(files: Record<string, string> = {}): Sandbox {
  const box = new Sandbox();
  for (const [name, text] of Object.entries({ "a.txt": numbered(), ...files })) box.write(name, text);
  box.commit();
  return box;
}

/** Makes a tree as the CLI does, and gives its path. */
export function addTree(box: Sandbox, name = "zebra"): string {
  const path = join(box.project, ".claude/worktrees", name);
  box.git("worktree", "add", "-q", "-b", `worktree-${name}`, path);
  return path;
}

export const said = (editor: Editor, text: string) =>
  until(`a message with "${text}"`, async () => (await editor.notes()).find((note) => note.text.includes(text))?.text);

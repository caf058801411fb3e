/** The drafts and earlier prompts that Lua stores. docs/storage.md has the format. */
import { existsSync, readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { storePath } from "../../lib/store/store";

/** `folder` in lua/claudecode/features/prompts/store.lua must give the same answer. */
const folderOf = (project: string): string =>
  join(dirname(storePath()), "prompts", Bun.SHA256.hash(project, "hex").slice(0, 16));

export const hasDraft = (project: string): boolean =>
  existsSync(folderOf(project)) && readdirSync(folderOf(project)).some((name) => name.endsWith(".draft"));

export function forgetPrompts(project: string): void {
  rmSync(folderOf(project), { recursive: true, force: true });
}

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The mod's files by name. This runs as a macro, so their text is compiled into the binary. */
export function modSources(): Record<string, string> {
  const folder = join(import.meta.dir, "mod");
  const names = readdirSync(folder).filter((name) => /^[\w-]+\.ts$/.test(name));
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name), "utf8")]));
}

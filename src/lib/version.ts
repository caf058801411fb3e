import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

export { version as VERSION } from "../../package.json";

/** build.ts defines it. */
declare const BUILT_FROM: string | undefined;

/** Editors and file managers leave these about, and `npm pack` drops them. */
const STRAY = /^\.|~$|\.orig$/;

function filesIn(root: string, folder: string): string[] {
  return readdirSync(join(root, folder))
    .filter((name) => !STRAY.test(name))
    .map((name) => `${folder}/${name}`)
    .flatMap((path) => (statSync(join(root, path)).isDirectory() ? filesIn(root, path) : [path]));
}

/**
 * Names the sources in a checkout. The installer, in Lua, must give the same answer.
 * The lock file is left out because `npm pack` drops it. Throws if the folder has no sources.
 */
export function sourceHash(pluginFolder: string): string {
  const paths = ["build.ts", "package.json", ...filesIn(pluginFolder, "src")];
  const hash = new Bun.CryptoHasher("sha256");
  for (const path of paths.sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)))) {
    // Git may check out CRLF, and Neovim's sha256() takes no NUL.
    const text = readFileSync(join(pluginFolder, path), "latin1").replace(/[\r\0]/g, "");
    hash.update(`${path}\n${text.length}\n`).update(text, "latin1");
  }
  return hash.digest("hex").slice(0, 16);
}

/** What this binary was built from. */
export const SOURCE_HASH = typeof BUILT_FROM === "string" ? BUILT_FROM : sourceHash(join(import.meta.dir, "../.."));

import { existsSync } from "node:fs";
import { join, resolve } from "node:path";

export const ROOT = resolve(import.meta.dir, "../../..");
export const TOOLS = join(ROOT, ".tools");

/** Installed when the machine has no Neovim that is new enough. */
export const DEFAULT_NEOVIM = "0.12.2";

export function programPath(name: string, version: string, tools = TOOLS): string {
  return join(tools, `${name}-${version}`, "bin", name);
}

function versionOf(nvim: string): string {
  return /^NVIM v(\d+\.\d+\.\d+)/.exec(Bun.spawnSync([nvim, "--version"]).stdout.toString())?.[1] ?? "0.0.0";
}

/** The user's Neovim if it is `wanted` (unset: 0.10 or later), else the one in `tools`. Installs nothing. */
export function findNeovim(wanted?: string, tools = TOOLS, PATH = process.env.PATH ?? ""): string | undefined {
  const own = Bun.which("nvim", { PATH });
  if (own && Bun.semver.satisfies(versionOf(own), wanted || ">=0.10.0")) return own;
  const installed = programPath("nvim", wanted || DEFAULT_NEOVIM, tools);
  return existsSync(installed) ? installed : undefined;
}

/** The Neovim that tests run; `NVIM_VERSION` picks an exact version. */
export function neovim(): string {
  const wanted = process.env.NVIM_VERSION;
  const found = findNeovim(wanted);
  if (found) return found;
  throw new Error(`Neovim ${wanted || "0.10 or later"} is not on the PATH or in .tools: \`npm test\` installs it`);
}

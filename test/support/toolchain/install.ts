import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { DEFAULT_NEOVIM, findNeovim, programPath, TOOLS } from "./locate";
import { neovimProgram, type Program } from "./programs";
import { installArchive } from "./release";

/** Where programs are looked for, fetched from and put. */
export type Site = { tools: string; PATH: string; api: string; say: (message: string) => void };

const HERE: Site = { tools: TOOLS, PATH: process.env.PATH ?? "", api: "https://api.github.com", say: console.log };

function installFromConda(micromamba: string, { name, version }: Program, prefix: string): void {
  const command = [micromamba, "create", "-y", "-q", "-p", prefix, "--override-channels", "-c", "conda-forge"];
  rmSync(prefix, { recursive: true, force: true });
  const { success, stdout, stderr } = Bun.spawnSync([...command, `${name}=${version}`]);
  if (success) return;
  rmSync(prefix, { recursive: true, force: true });
  throw new Error(`micromamba failed:\n${stdout}${stderr}`);
}

/** The path of a pinned program, installed first if it is not there yet. */
export async function provide(program: Program, site = HERE): Promise<string> {
  const { name, version, archive } = program;
  const path = programPath(name, version, site.tools);
  if (existsSync(path)) return path;
  const prefix = join(path, "../..");
  const micromamba = Bun.which("micromamba", { PATH: site.PATH });
  const source = micromamba ? "conda-forge, with micromamba" : `${archive.repository}'s release (${archive.name})`;
  site.say(`Installing ${name} ${version} into ${prefix} from ${source}`);
  try {
    if (micromamba) installFromConda(micromamba, program, prefix);
    else await installArchive(archive, prefix, site.api);
  } catch (error) {
    const remedy = `Try again, or install it yourself as ${path}.`;
    throw new Error(`Could not install ${name} ${version}: ${(error as Error).message}\n${remedy}`);
  }
  return path;
}

/** The user's Neovim where it is `wanted` (unset: 0.10 or later), else one of our own. */
export async function provideNeovim(wanted?: string, site = HERE): Promise<string> {
  if (wanted && !/^\d+\.\d+\.\d+$/.test(wanted)) {
    throw new Error(`NVIM_VERSION is "${wanted}": give a full version, such as ${DEFAULT_NEOVIM}.`);
  }
  return findNeovim(wanted, site.tools, site.PATH) ?? provide(neovimProgram(wanted || DEFAULT_NEOVIM), site);
}

import { chmodSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";

/** One archive of a GitHub release, and where the program is inside it. */
export type Archive = { repository: string; tag: string; name: string; program: string };

const Asset = z.object({ name: z.string(), browser_download_url: z.url(), digest: z.string().nullish() });
const Release = z.object({ assets: z.array(Asset) });
type Asset = z.infer<typeof Asset>;

async function get(url: string): Promise<Response> {
  const response = await fetch(url, { signal: AbortSignal.timeout(300_000) }).catch((error) => {
    throw new Error(`could not fetch ${url}: ${error.message}`);
  });
  if (!response.ok) throw new Error(`could not fetch ${url}: HTTP ${response.status}`);
  return response;
}

/** Releases since mid-2025 carry a digest for each asset; earlier ones of Neovim, a checksum file beside it. */
async function publishedChecksum(asset: Asset, assets: Asset[]): Promise<string> {
  if (asset.digest?.startsWith("sha256:")) return asset.digest.slice("sha256:".length);
  const list = assets.find(({ name }) => name === `${asset.name}.sha256sum` || name === "shasum.txt");
  const lines = list ? (await (await get(list.browser_download_url)).text()).split("\n") : [];
  const checksum = lines.map((line) => line.trim().split(/\s+\*?/)).find(([, name]) => name === asset.name)?.[0];
  if (!checksum) throw new Error(`the release publishes no checksum for ${asset.name}`);
  return checksum;
}

async function download({ repository, tag, name }: Archive, api: string): Promise<Uint8Array> {
  const { assets } = Release.parse(await (await get(`${api}/repos/${repository}/releases/tags/${tag}`)).json());
  const asset = assets.find((candidate) => candidate.name === name);
  if (!asset) throw new Error(`release ${tag} of ${repository} has no ${name}`);
  const expected = await publishedChecksum(asset, assets);
  const bytes = await (await get(asset.browser_download_url)).bytes();
  const actual = Bun.SHA256.hash(bytes, "hex");
  if (actual !== expected) throw new Error(`${name} has the checksum ${actual}, but the release says ${expected}`);
  return bytes;
}

/** Unpacks a verified archive so that its program is in `<prefix>/bin`. The prefix appears whole or not at all. */
export async function installArchive(archive: Archive, prefix: string, api: string): Promise<void> {
  const bytes = await download(archive, api);
  mkdirSync(dirname(prefix), { recursive: true });
  const staging = mkdtempSync(`${prefix}.partial-`);
  try {
    const file = join(staging, archive.name);
    // An archive that holds the bare program is unpacked straight into bin/.
    const into = join(staging, "tree", dirname(archive.program) === "." ? "bin" : "");
    await Bun.write(file, bytes);
    mkdirSync(into, { recursive: true });
    const unpack = file.endsWith(".zip") ? ["unzip", "-q", file, "-d", into] : ["tar", "-xzf", file, "-C", into];
    const { success, stderr } = Bun.spawnSync(unpack);
    if (!success) throw new Error(`could not unpack ${archive.name}: ${stderr}`);
    const program = join(into, archive.program);
    if (!existsSync(program)) throw new Error(`${archive.name} holds no ${archive.program}`);
    chmodSync(program, 0o755);
    rmSync(prefix, { recursive: true, force: true });
    renameSync(dirname(dirname(program)), prefix);
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { SOURCE_HASH, sourceHash, VERSION } from "../../lib/version";
import { type Finding, findings } from "./finding";

const TIMEOUT_MS = 10_000;
const OLDEST_NEOVIM = "0.10.0";
/** The CLI whose behaviour the end-to-end tests pin down. */
const TESTED_CLI = "2.1.358";

export async function versionOf(path: string): Promise<string | undefined> {
  try {
    const child = Bun.spawn([path, "--version"], {
      stdin: "ignore",
      stderr: "ignore",
      timeout: TIMEOUT_MS,
      killSignal: "SIGKILL",
    });
    // A wrapper's own child may keep the pipe open after the wrapper is killed.
    const output = await Promise.race([child.stdout.text(), child.exited.then(() => Bun.sleep(200))]);
    return /\d+\.\d+\.\d+/.exec(output ?? "")?.[0];
  } catch {
    return undefined;
  }
}

export async function checkNeovim(command: string): Promise<Finding> {
  const found = findings("neovim");
  const path = Bun.which(command);
  const version = path && (await versionOf(path));
  const remedy = "Install Neovim 0.10 or later, and put it on the PATH.";
  if (!version)
    return found.failure(path ? `${path} does not give a version.` : `Neovim (${command}) was not found.`, remedy);
  if (Bun.semver.order(version, OLDEST_NEOVIM) < 0)
    return found.failure(`Neovim ${version} (${path}) is too old.`, remedy);
  return found.ok(`Neovim ${version} (${path}).`);
}

export function checkCli(command: string, version: string | undefined): Finding {
  const found = findings("claude");
  const path = Bun.which(command);
  if (!path)
    return found.failure(
      `The Claude Code CLI (${command}) was not found.`,
      "Install Claude Code, or give its path with --claude, and as terminal_cmd.",
    );
  if (!version) return found.warning(`${path} does not give a version.`, "Run it by hand, to see whether it works.");
  if (Bun.semver.order(version, TESTED_CLI) >= 0) return found.ok(`Claude Code ${version} (${path}).`);
  return found.warning(
    `Claude Code ${version} is older than ${TESTED_CLI}, with which the plugin is tested.`,
    "Run `claude update`.",
  );
}

export function checkBinary(plugin: string): Finding {
  const found = findings("binary");
  if (!existsSync(join(plugin, "lua", "claudecode"))) {
    return found.warning(
      `The binary is version ${VERSION}, but no plugin is in ${plugin} to compare it with.`,
      "Give the plugin's folder with --plugin.",
    );
  }
  const remedy = "Run :ClaudeCodeInstall in Neovim; with binary_path, rebuild that binary.";
  const { version } = JSON.parse(readFileSync(join(plugin, "package.json"), "utf8"));
  if (version !== VERSION)
    return found.failure(`The binary is version ${VERSION}, but the plugin is ${version}.`, remedy);
  if (sourceHash(plugin) !== SOURCE_HASH)
    return found.failure(`The binary was built from other sources than those in ${plugin}.`, remedy);
  return found.ok(`The binary (${VERSION}) fits the plugin in ${plugin}.`);
}

/** Names the variables alone: a proxy's address may hold a password. */
export function checkProxy(env: Record<string, string | undefined>): Finding {
  const found = findings("proxy");
  const names = ["http_proxy", "https_proxy", "all_proxy"]
    .flatMap((name) => [name, name.toUpperCase()])
    .filter((name) => env[name]);
  if (!names.length) return found.ok("No proxy is set.");
  const exempt = (env.no_proxy || env.NO_PROXY || "").split(/[\s,]+/);
  if (exempt.includes("*") || exempt.includes("127.0.0.1"))
    return found.ok(`${names.join(", ")} is set, and loopback bypasses it.`);
  return found.warning(
    `${names.join(", ")} is set, and no_proxy lacks 127.0.0.1: a Claude started outside Neovim may not reach it.`,
    "Add localhost,127.0.0.1,::1 to no_proxy and NO_PROXY. A Claude that Neovim starts gets them anyway.",
  );
}

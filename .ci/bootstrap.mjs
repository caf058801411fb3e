// Behind every npm script: installs the packages if need be, then runs a file with the pinned Bun.
// It runs before anything is installed, so it uses Node's own modules only.
import { spawn, spawnSync } from "node:child_process";
import { existsSync, lstatSync, readFileSync } from "node:fs";
import { constants } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const root = dirname(dirname(fileURLToPath(import.meta.url)));
const modules = join(root, "node_modules");
const bun = join(modules, "bun", "bin", "bun.exe");
const readJson = (...path) => JSON.parse(readFileSync(join(root, ...path), "utf8"));

function fail(message) {
  console.error(message);
  process.exit(1);
}

function isInstalled() {
  const matchesLock = ([path, { version, optional }]) =>
    existsSync(join(root, path, "package.json")) ? readJson(path, "package.json").version === version : optional;
  const locked = Object.entries(readJson("package-lock.json").packages).filter(([path]) => path !== "");
  // Bun's package holds a placeholder until its install script has run.
  return locked.every(matchesLock) && spawnSync(bun, ["--version"]).status === 0;
}

function install() {
  if (lstatSync(modules, { throwIfNoEntry: false })?.isSymbolicLink()) {
    fail("node_modules is out of date, and is a link to another checkout's: run `npm ci` there.");
  }
  console.error("Installing the npm packages (Bun, the Claude Code CLI and the libraries) into node_modules");
  const args = ["ci", "--include=dev", "--include=optional", "--ignore-scripts=false", "--no-audit", "--no-fund"];
  const { status } = spawnSync("npm", args, {
    cwd: root,
    stdio: ["ignore", 2, 2],
    shell: process.platform === "win32",
  });
  if (status !== 0 || !isInstalled()) fail("`npm ci` did not install the packages: fix the error above and try again.");
}

if (!isInstalled()) install();

const env = { ...process.env, PATH: [join(modules, ".bin"), process.env.PATH].join(delimiter) };
const child = spawn(bun, process.argv.slice(2), { cwd: root, env, stdio: "inherit" });
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));

import { statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { CLAUDE_BIN, PLUGIN } from "../support/sandbox";
import { foreground } from "./foreground";

/** npm runs scripts in the package's root, and keeps the folder that the user was in as INIT_CWD. */
export function projectFolder(name: string): string {
  const folder = resolve(process.env.INIT_CWD ?? ".", name);
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return folder;
  throw new Error(`${folder} is not a folder. Usage: npm start [-- <folder>]`);
}

/** Without what npm added, which would put this checkout's `claude` in front of the user's. */
function usersEnvironment(): Record<string, string | undefined> {
  const own = Object.entries(process.env).filter(([name]) => !/^(npm_|INIT_CWD$)/.test(name));
  const folders = (process.env.PATH ?? "").split(delimiter);
  const PATH = folders.filter((folder) => !/node_modules[\\/]\.bin$|node-gyp-bin$/.test(folder)).join(delimiter);
  return { ...Object.fromEntries(own), PATH };
}

/** The user's Neovim config, Claude and account, with this checkout as the plugin. */
export function openOwnProject(nvim: string, folder: string): Promise<boolean> {
  const env = usersEnvironment();
  const own = Bun.which("claude", { PATH: env.PATH });
  if (!own) console.log("No `claude` is on the PATH: using the CLI in node_modules, with your own account.");
  const PLUGIN_OPTIONS = JSON.stringify({ terminal_cmd: Bun.$.escape(own ?? CLAUDE_BIN) });
  const load = `lua dofile(vim.env.PLUGIN .. "/test/demo/own-project.lua")`;
  return foreground([nvim, "-c", load], folder, { ...env, PLUGIN, PLUGIN_OPTIONS });
}

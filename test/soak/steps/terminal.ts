import { rmSync } from "node:fs";
import { join } from "node:path";
import { isRunning } from "../../support/processes";
import type { Launch } from "../../support/stand-in";
import { until } from "../../support/until";
import type { World } from "../world";

/** Runs a command that starts a second session, with a stand-in for the CLI in Neovim's terminal. */
export async function openTerminal(world: World, command: string): Promise<Launch> {
  const { box, editor, standIn } = world;
  for (const name of ["launches", "typed"]) rmSync(join(box.home, name), { force: true });
  await world.configure({ terminal_cmd: standIn.path, terminal: { provider: "native" } });
  await editor.command(command);
  const launch = await standIn.launch();
  world.count("terminals");
  return launch;
}

export async function killTerminal(world: World, { pid }: Launch): Promise<void> {
  if (world.fault !== "Neovim killed") process.kill(pid, "SIGKILL");
  await until("the program in the terminal to end", () => !isRunning(pid));
  const isGone = `for _, buf in ipairs(vim.api.nvim_list_bufs()) do
      if vim.bo[buf].buftype == "terminal" then vim.cmd("stopinsert | bwipeout! " .. buf) end
    end
    return #require("claudecode").sessions() < 2 and not require("claudecode.core.terminals.registry").active()`;
  await until("its session to end", async () => (await world.user(isGone)) !== false);
  await world.configure();
}

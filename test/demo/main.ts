// npm start [-- <folder>]
import { provideNeovim } from "../support/toolchain/install";
import { build, task } from "../support/toolchain/task";
import { guidedDemo } from "./guided";
import { headlessDemo } from "./headless";
import { openOwnProject, projectFolder } from "./own-project";

await task(async () => {
  const [name, ...extra] = process.argv.slice(2);
  if (extra.length > 0 || name?.startsWith("-")) throw new Error("Usage: npm start [-- <folder>]");
  const folder = name === undefined ? undefined : projectFolder(name);
  const hasTerminal = process.stdin.isTTY && process.stdout.isTTY;
  if (folder && !hasTerminal) {
    throw new Error(`Opening ${folder} needs a terminal. Without one, plain \`npm start\` runs the demo headless.`);
  }

  const nvim = await provideNeovim(process.env.NVIM_VERSION);
  await build();
  if (folder) return openOwnProject(nvim, folder);
  console.log("Demo: the real Claude Code CLI and Neovim. The model is scripted, on loopback: no account is used.");
  return hasTerminal ? guidedDemo() : headlessDemo();
});

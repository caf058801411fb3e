import { existsSync, openSync, writeSync } from "node:fs";
import { resolve } from "node:path";
import { freeSocket } from "../editor/ide/discovery/sockets";
import { EmbeddedNeovim, type HeadlessEvent } from "../editor/nvim/embedded";
import { messageOf } from "../lib/system/errors";
import { runInForeground, signalExitCode } from "./support/foreground";
import { pluginFolder } from "./support/plugin-folder";
import { say, subcommand, UsageError } from "./support/subcommand";

const NOT_FOUND = 127;

function eventWriter(path: string | undefined): (event: HeadlessEvent) => void {
  let file: number | undefined;
  const attempt = (work: () => unknown): void => {
    try {
      work();
    } catch (error) {
      throw new Error(`Could not write the events to ${path} (${messageOf(error)}). Choose another file.`);
    }
  };
  attempt(() => {
    file = path ? openSync(path, "w") : undefined;
  });
  return (event) => {
    if (event.event === "message" && event.level !== "info") say(String(event.text));
    try {
      attempt(() => file !== undefined && writeSync(file, `${JSON.stringify({ time: new Date(), ...event })}\n`));
    } catch (error) {
      file = undefined; // the command goes on without them
      say(messageOf(error));
    }
  };
}

export const headless = subcommand({
  name: "headless",
  description: "Start a headless Neovim with the plugin, and run a command with the CLI's environment",
  args: {
    listen: { type: "string", valueHint: "path", description: "Neovim's socket; a stale one is removed first" },
    force: { type: "boolean", description: "With --listen: also remove a socket that does not answer" },
    init: { type: "string", valueHint: "file", description: "A config for Neovim; without one, none is read" },
    review: {
      type: "enum",
      options: ["accept", "reject"],
      default: "reject",
      description: "What to do with proposals",
    },
    events: { type: "string", valueHint: "file", description: "Write what happens as JSON lines" },
    plugin: { type: "string", valueHint: "folder", description: "The plugin, where this binary is not in its bin/" },
  },
  passesOn: true,
  examples: [
    'headless --events run.jsonl -- claude -p "fix the typo" --permission-mode acceptEdits',
    "headless --listen /tmp/nvim.sock --review accept",
  ],
  async run(args, command) {
    if (args.force && !args.listen) throw new UsageError("--force goes with --listen.");
    if (args.init !== undefined && !existsSync(args.init))
      throw new Error(`The init file ${args.init} does not exist. Check the path.`);
    if (command[0] !== undefined && !Bun.which(command[0])) {
      say(`${command[0]} was not found, or cannot be run. Check its name, and the PATH.`);
      process.exitCode = NOT_FOUND;
      return;
    }
    const record = eventWriter(args.events);
    const listen = args.listen && resolve(args.listen);
    const removed = listen && (await freeSocket(listen, Boolean(args.force)));
    if (removed) say(removed);

    const interrupted = new Promise<NodeJS.Signals>((settle) => {
      for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, () => settle(signal));
    });
    const neovim = new EmbeddedNeovim({ plugin: pluginFolder(args.plugin), init: args.init, listen }, record);
    const serve = async (): Promise<number> => {
      const serving = await Promise.race([neovim.start(args.review), interrupted]);
      if (typeof serving === "string") return signalExitCode(serving);
      const { port, socket, env } = serving;
      // Neovim 0.10 takes another address in silence.
      if (listen && socket !== listen)
        throw new Error(`Neovim could not listen on ${listen}. Choose a short path in a folder that exists.`);
      record({ event: "ready", port, socket, pid: neovim.pid });
      if (command.length) return runInForeground(command, { ...process.env, ...env, NVIM: socket });
      say(`Serving on port ${port}, with Neovim at ${socket}. CTRL-C stops it.`);
      await Promise.race([interrupted, neovim.exited]);
      return 0;
    };
    try {
      process.exitCode = await serve();
    } finally {
      await neovim.quit();
    }
    record({ event: "exit", code: process.exitCode });
  },
});

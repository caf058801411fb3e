import { defineCommand, runMain } from "citty";
import { VERSION } from "./version";

await runMain(
  defineCommand({
    meta: { name: "claudecode-nvim", version: VERSION, description: "Neovim integration for the Claude Code CLI" },
    subCommands: { serve: async () => (await import("./cli/serve")).serve },
  }),
);

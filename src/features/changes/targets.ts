import type { ToolCall } from "../../core/bridge/bridge";
import type { Target } from "../../lib/shell/writes";

export interface Targets {
  named: Target[];
}

export function watchTargets({ command, cwd }: ToolCall): Targets | undefined {
  if (command === undefined) return undefined;
  // The parser is loaded for the first command.
  const { writesOf } = require("../../lib/shell/writes") as typeof import("../../lib/shell/writes");
  return { named: writesOf(command, cwd) };
}

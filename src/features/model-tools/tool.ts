import type { Tool } from "../../transport/http/tool";

export interface Caller {
  /** Relative paths resolve against it. */
  cwd: string;
  signal: AbortSignal;
}

export type ModelTool = Tool<Caller> & { readOnly: boolean };

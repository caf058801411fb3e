import { EventEmitter } from "node:events";
import type { Editor } from "../editor/editor";
import type { Workspace } from "../editor/workspace";
import type { Tool } from "../tools/tool";

/** Relative paths resolve against `cwd`. */
export type ModelTool = Tool<{ cwd: string; signal: AbortSignal }> & { readOnly: boolean };

/** What the second MCP server offers the model. */
export class ModelTools extends EventEmitter<{ changed: [] }> {
  constructor(
    readonly editor: Editor,
    readonly workspace: Workspace,
  ) {
    super();
  }

  list(): ModelTool[] {
    return [];
  }
}

import type { Hello } from "./editor/contract/core";
import type { Editor } from "./editor/editor";
import type { Workspace } from "./editor/workspace";
import type { Listener } from "./server/listener";
import type { Log } from "./system/log";

/** What a serving binary has before any feature starts. */
export interface Foundation {
  hello: Hello;
  token: string;
  editor: Editor;
  workspace: Workspace;
  listener: Listener;
  log: Log;
  /** Runs when the binary stops. */
  undo: DisposableStack;
}

import type { Editor } from "./editor/editor";
import type { Workspace } from "./editor/workspace";
import { Follower } from "./follow/follower";
import { Mentions } from "./mentions/mentions";
import { Reviews } from "./review/reviews";
import { reviewTools } from "./review/tools";
import { serveScripts } from "./scripts/routes";
import { Clients } from "./server/clients";
import type { Listener } from "./server/listener";
import { Sessions } from "./sessions/sessions";
import type { Log } from "./system/log";
import { diagnosticsTool } from "./tools/diagnostics";
import { documentTools } from "./tools/documents";
import { Selections } from "./tools/selection";

interface Foundation {
  editor: Editor;
  workspace: Workspace;
  listener: Listener;
  log: Log;
  /** Runs when the binary stops. */
  undo: DisposableStack;
}

/** Builds every feature, and connects them to each other. */
export function startFeatures({ editor, workspace, listener, log, undo }: Foundation): void {
  const clients = new Clients(listener, workspace.settings, log);
  clients.on("joined", ({ id, pid }) => log.info("Client %d connected (pid %s)", id, pid ?? "unknown"));
  clients.on("closed", ({ id }) => log.info("Client %d disconnected", id));

  const sessions = new Sessions(editor, workspace, clients);
  const follower = new Follower(editor, log);
  const selections = new Selections(editor, workspace, clients);
  const mentions = new Mentions(editor, workspace, sessions, clients);
  undo.defer(() => mentions.stop());
  const reviews = new Reviews(editor, follower, sessions, clients);
  undo.defer(() => reviews.stop());
  serveScripts(listener, editor, workspace, sessions, mentions);

  clients.tools.push(
    ...documentTools(editor, workspace, (path) => selections.rangeIn(path)),
    ...selections.tools(),
    ...reviewTools(reviews, workspace),
    diagnosticsTool(editor, workspace, (path) => follower.expect(path)),
  );
}

import { dirname } from "node:path";
import { Bridge } from "./bridge/bridge";
import { equipLaunches } from "./bridge/launches";
import { serveModelTools } from "./bridge/tool-server";
import { trackChanges } from "./changes/changes";
import { Errors } from "./errors/errors";
import { withoutRepeats } from "./errors/once";
import { Follower } from "./follow/follower";
import type { Foundation } from "./foundation";
import { Holds } from "./holds/holds";
import { Mentions } from "./mentions/mentions";
import { ModelTools } from "./model/tools";
import { reviewConflicts } from "./review/conflict";
import { passOnFeedback } from "./review/feedback";
import { Reviews } from "./review/reviews";
import { reviewTools } from "./review/tools";
import { serveScripts } from "./scripts/routes";
import { Clients } from "./server/clients";
import { Activity } from "./sessions/activity";
import { Sessions } from "./sessions/sessions";
import { Store, storePath } from "./store/store";
import { diagnosticsTool } from "./tools/diagnostics";
import { documentTools } from "./tools/documents";
import { Selections } from "./tools/selection";

/** Builds every feature, and connects them to each other. */
export function startFeatures(foundation: Foundation): void {
  const { editor, workspace, listener, log, undo, hello } = foundation;
  const clients = new Clients(listener, workspace.settings, log);
  clients.on("joined", ({ id, pid }) => log.info("Client %d connected (pid %s)", id, pid ?? "unknown"));
  clients.on("closed", ({ id }) => log.info("Client %d disconnected", id));

  const sessions = new Sessions(editor, workspace, clients);
  const activity = new Activity(sessions, dirname(hello.lock_dir));
  const follower = new Follower(editor, log);
  const selections = new Selections(editor, workspace, clients);
  const mentions = new Mentions(editor, workspace, sessions, clients);
  undo.defer(() => mentions.stop());
  const reviews = new Reviews(editor, follower, sessions, clients);
  undo.defer(() => reviews.stop());
  clients.tools.push(
    ...documentTools(editor, workspace, (path) => selections.rangeIn(path)),
    ...selections.tools(),
    ...reviewTools(reviews, workspace),
  );

  const bridge = new Bridge(listener, sessions, activity, workspace.settings, log);
  serveModelTools(listener, bridge, sessions, new ModelTools(editor, workspace), () => workspace.root);
  passOnFeedback(reviews, bridge, activity, editor, workspace);
  reviewConflicts(editor, reviews);

  const store = new Store(storePath(), (text) => editor.notify("warn", text));
  undo.defer(() => store.close());
  const { recorder, commits } = trackChanges(foundation, { store, bridge, sessions, activity, reviews, follower });
  const holds = new Holds(foundation, { store, bridge, sessions, activity, follower });
  recorder.on("changed", (call, paths) => holds.after(call, paths));
  commits.on("moved", (repository) => holds.review(repository));
  bridge.beforeTool.push(
    (call) => holds.before(call),
    (call) => recorder.before(call),
    ({ path, session }) => {
      const mustAsk = workspace.settings.review === "before" && path && session.clients.size;
      return mustAsk ? { decision: "ask", reason: "The user reviews each edit in Neovim first." } : undefined;
    },
  );
  bridge.afterTool.push((call) => recorder.after(call));
  const errors = new Errors(editor, workspace, follower, bridge, activity, log);
  const diagnostics = diagnosticsTool(editor, workspace, (path) => follower.expect(path));
  clients.tools.push(withoutRepeats(diagnostics, errors, sessions));
  serveScripts(foundation, sessions, mentions, equipLaunches(foundation));
}

import { dirname } from "node:path";
import { prepareForecasts } from "../../lib/shell/forecasts";
import { startCompiling } from "../../lib/system/memory";
import { accepted, heard } from "../../protocol/recorder";
import { Follower } from "../core/buffers/follower";
import type { Foundation } from "../core/foundation";
import { openGate } from "../core/gate";
import { AbsenceWatch } from "../core/hooks/absence";
import { markWhileAsking } from "../core/hooks/asking";
import { Bridge } from "../core/hooks/bridge";
import { Launches } from "../core/hooks/launches";
import { serveHookRoutes } from "../core/hooks/routes";
import { RecorderWaits } from "../core/hooks/waits";
import { Lasting } from "../core/lasting/lasting";
import { RecorderLink } from "../core/recorder/link";
import { keepSubscribed } from "../core/recorder/subscription";
import { watchActivity, watchTools } from "../core/sessions/activity";
import { watchForGuests } from "../core/sessions/guests";
import { Sessions } from "../core/sessions/sessions";
import { serveAnswers } from "../features/answers/answers";
import { trackChanges } from "../features/changes/changes";
import { trackComments } from "../features/comments/comments";
import { watchCommitted } from "../features/comments/committed";
import { withoutRepeats } from "../features/diagnostics/repeats";
import { ProblemReporter } from "../features/diagnostics/reporter";
import { diagnosticsTool } from "../features/diagnostics/tool";
import { Holds } from "../features/holds/holds";
import { documentTools } from "../features/ide-tools/documents";
import { Excerpts } from "../features/mentions/excerpts";
import { Mentions } from "../features/mentions/mentions";
import { serveModelTools } from "../features/model-tools/route";
import { showPlans } from "../features/plans/plans";
import { clearPrompts } from "../features/prompts/clearance";
import { servePrompts } from "../features/prompts/prompts";
import { openMarked, showConflicts } from "../features/proposals/conflict";
import { passOnFeedback } from "../features/proposals/feedback";
import { ReviewGate } from "../features/proposals/gate";
import { acceptedAs, Proposals } from "../features/proposals/proposals";
import { proposeRequests } from "../features/proposals/requested";
import { proposalTools } from "../features/proposals/tools";
import { passOnReplies } from "../features/replies/replies";
import { conversationOf } from "../features/resume/conversations";
import { serveResuming } from "../features/resume/resume";
import { Selections } from "../features/selection/selection";
import { serveWhy } from "../features/why/why";
import { serveWorktrees } from "../features/worktrees/worktrees";
import { Clients } from "../ide/clients";
import { connectApply } from "./apply";
import { serveCommandLine } from "./routes";
import { openStores } from "./stores";

/** Builds every feature, and connects them to each other. */
export function startFeatures(foundation: Foundation): void {
  const { editor, workspace, listener, log, undo, hello } = foundation;
  const clients = new Clients(listener, workspace.settings, log);
  clients.on("joined", ({ id, pid }) => log.info("Client %d connected (pid %s)", id, pid ?? "unknown"));
  clients.on("closed", ({ id }) => log.info("Client %d disconnected", id));

  const sessions = new Sessions(editor, workspace, clients);
  const activity = watchActivity(sessions, dirname(hello.lock_dir));
  const gate = openGate(foundation, sessions);
  const { store, history, mailbox } = openStores(foundation);
  const bridge = new Bridge(foundation, sessions, activity, gate);
  // Once a Claude is there, the user waits for our answers, so speed is worth the memory of the JIT compilers.
  clients.once("joined", startCompiling);
  bridge.once("hook", startCompiling);
  bridge.once("prompt", prepareForecasts);
  const [launches, link] = [new Launches(foundation), new RecorderLink(foundation)];
  const editorFile = (): string => launches.editorFile;
  const lasting = new Lasting(foundation, sessions, link, activity);
  keepSubscribed(foundation, link, sessions, () => ({ editor: editorFile(), lasting: lasting.editorFiles }));
  lasting.on("changed", () => link.refresh());
  watchTools(sessions, link);
  link.handle(heard, (hook, signal) => bridge.answer(hook, signal));
  serveHookRoutes(foundation, { link, bridge, waits: new RecorderWaits(sessions, activity), editorFile });
  markWhileAsking(foundation, bridge.requests, () => [editorFile(), ...lasting.editorFiles]);
  const follower = new Follower(editor, log);
  const selections = new Selections(editor, workspace, { sessions, clients, gate, bridge });
  activity.on("moved", (session) => selections.refresh(session));
  const proposals = new Proposals(editor, follower, sessions, clients, hello.temp_dir);
  undo.defer(() => proposals.stop());
  clients.tools.push(
    ...documentTools(editor, workspace, sessions, (...where) => selections.rangeIn(...where)),
    ...selections.tools(),
    ...proposalTools(proposals, workspace),
  );

  const mentions = new Mentions(editor, workspace, sessions, clients, new Excerpts(editor, workspace, gate, bridge));
  undo.defer(() => mentions.stop());
  new AbsenceWatch(foundation, sessions, clients, bridge);
  watchForGuests(foundation, sessions);
  serveModelTools(foundation, { bridge, sessions, activity, gate });
  passOnFeedback(foundation, { proposals, bridge, activity, gate, mailbox });
  showConflicts(editor, proposals);
  proposeRequests(editor, proposals, bridge.requests);
  serveAnswers(editor, sessions, bridge.requests);
  servePrompts(foundation, link, sessions, bridge);
  passOnReplies(editor, bridge);
  serveResuming(foundation, sessions);
  showPlans(editor, bridge.requests);

  const { commits, writer, panel, afterCommits, unreviewed } = trackChanges(foundation, {
    store,
    history,
    bridge,
    link,
    mailbox,
    sessions,
    activity,
    follower,
    review: (review) => openMarked(proposals, `revert conflict in ${workspace.short(review.path)}`, review),
  });
  connectApply(foundation, {
    history,
    bridge,
    sessions,
    follower,
    writer,
    panel,
    proposals,
    inOrder: afterCommits,
  });
  clearPrompts(foundation, { gate, sessions, unreviewed });
  trackComments(foundation, { history, bridge, sessions, activity, recorded: () => link.settle() });
  watchCommitted(foundation, commits);
  serveWhy(foundation, {
    history,
    gate,
    sessions,
    recorded: () => link.settle(),
    folderOf: async (id) => (await conversationOf(id, dirname(hello.lock_dir))).folder,
  });
  serveWorktrees(foundation, { history, bridge, sessions, activity });
  const holds = new Holds(foundation, store);
  proposals.on("answered", (proposal, verdict) => {
    const { session, target, draft } = proposal;
    if (verdict === "accepted" && session && draft)
      link.tell(accepted, { session: session.id, target, ...acceptedAs(proposal, draft) });
  });
  follower.on("followed", (path) => holds.recheck([path]));
  writer.on("written", ({ files }) =>
    holds.recheck(files.flatMap(({ from, path }) => (from === path ? path : [from, path]))),
  );
  commits.on("moved", (repository) => holds.dropCommitted(repository));
  const reviewFirst = new ReviewGate(bridge, workspace);
  bridge.beforeTool.push((call) => reviewFirst.refuse(call));
  bridge.lastWord = (call) => reviewFirst.ask(call);
  bridge.beforeTool.push(({ path }) => {
    if (path) follower.readAhead(path);
    return undefined;
  });
  const reporter = new ProblemReporter(editor, workspace, follower, bridge, activity, log);
  reporter.on("errors", (path, messages) => panel.noteErrors(path, messages));
  const diagnostics = diagnosticsTool(editor, workspace, {
    gate,
    sessions,
    onBaseline: (path) => follower.expect(path),
  });
  clients.tools.push(withoutRepeats(diagnostics, reporter, sessions));
  serveCommandLine(foundation, sessions, mentions, () => launches.folder);
  lasting.start();
}

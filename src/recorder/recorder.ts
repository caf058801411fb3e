/**
 * Builds the recorder, and connects its parts.
 *
 * - Whoever needs it starts it (`bridge/find-recorder.ts`). Two starts give one recorder (`listen.ts`), and only its
 *   user can reach it: its sockets are in a folder with mode 0700, which a sender checks first.
 * - If it is killed, the next one goes on from the file that each session and each running command has.
 * - It waits only briefly for a Neovim. After a miss it waits no more, until that Neovim answers again.
 * - No reader outruns it: a list, a verdict, `history` and `diff` first ask it to `settle`.
 * - A session's options are those of its Neovim, or else those that a Neovim last had in the project.
 */
import { rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type * as z from "zod";
import { bridgeHome, refreshBridges } from "../bridge/files";
import { recorderFolder } from "../bridge/find-recorder";
import {
  HOOK_ROUTE,
  MISSED_FOLDER,
  PING_ROUTE,
  PROMPT_ROUTE,
  READING_ROUTE,
  WAITING_FOLDER,
} from "../bridge/mod/names";
import { Commits } from "../history/commits/commits";
import { Tidier } from "../history/expiry/tidier";
import { History } from "../history/history";
import { importVersion1 } from "../history/import/import";
import { Mailbox } from "../history/mailbox/mailbox";
import { Gate } from "../history/privacy/gate";
import { projectAt } from "../history/projects/projects";
import { Renames } from "../history/renames/renames";
import { HISTORY } from "../history/schema";
import { hasCells } from "../lib/claude/notebook";
import { digestOfLines, parseDocument } from "../lib/diff/document";
import { decode } from "../lib/diff/encoding";
import { Store, stateFolder, storePath } from "../lib/store/store";
import { messageOf } from "../lib/system/errors";
import { makePrivateFolder } from "../lib/system/files";
import { createLog, setLogLevel } from "../lib/system/log";
import { VERSION } from "../lib/version";
import { Peer } from "../protocol/peer";
import * as messages from "../protocol/recorder";
import { Editors } from "./editors/editors";
import { PortKeeper } from "./editors/port-keeper";
import { Saves } from "./editors/saves";
import { Scenes } from "./editors/scene";
import { Holds } from "./holds";
import { Hooks } from "./hooks";
import { Lifetime } from "./lifetime";
import { listen } from "./listen";
import { MissedTools } from "./missed";
import { broadcastNews, broadcastProgress } from "./news";
import { Prompts } from "./prompts";
import type { Session } from "./sessions/session";
import { Sessions } from "./sessions/sessions";
import { Tools } from "./tools/tools";
import { Trees } from "./trees/trees";
import { Doings } from "./turns/doings";
import { Reports } from "./turns/reports";
import { UserHooks } from "./user-hooks/user-hooks";

/** How often it looks whether its sessions still run, and whether it should leave. */
const ROUND_MS = 500;

/** Call it with the lock. The recorder then listens. Gives the function that closes it. */
export function startRecorder(leave: () => void): () => void {
  const log = createLog(join(stateFolder(), "claudecode.log"), "info");
  process.on("unhandledRejection", (error) => log.error("Unhandled: %s", error instanceof Error ? error.stack : error));
  const tempFolder = join(recorderFolder(), "temporary");
  rmSync(tempFolder, { recursive: true, force: true });
  makePrivateFolder(tempFolder);

  const [sessions, editors, lifetime] = [new Sessions(), new Editors(), new Lifetime()];
  const scenes = new Scenes(editors, log);
  // A full or read-only disk stops all three stores, and the user needs to hear of it once.
  let isTold = false;
  const warn = (text: string, isUnwritable: boolean): void => {
    if (!(isUnwritable && isTold)) scenes.sayToAll(sessions.all, text);
    isTold ||= isUnwritable;
  };
  const store = new Store(storePath(), warn);
  // No Neovim could read a history in our memory. Each change that finds no room is reported, and the next tries again.
  const history = new History(
    new Store(storePath(HISTORY), warn, { format: HISTORY, fileOnly: true }),
    `recorder ${process.pid}`,
  );
  const mailbox = new Mailbox((text) => warn(text, true));
  const gate = new Gate<Session>((session) => ({ ...scenes.of(session), configFolder: session?.configFolder ?? "" }));
  const commits = new Commits(history, () => []);
  const renames = new Renames(history, { loaded: async () => [], isInCommand: (root) => tools.runs.isInCommand(root) });
  const saves = new Saves(editors, history);
  const hearSaves = (session: Session, project: string) => saves.catchUp(editors.concerned(session, [project]));
  const tools: Tools = new Tools({ sessions, scenes, history, commits, renames, tempFolder, log, hearSaves });
  const holds = new Holds({ store, sessions, scenes, mailbox, log });
  const userHooks = new UserHooks(sessions, history);
  const missed = new MissedTools((cwd) => scenes.of(undefined, projectAt(cwd)), join(bridgeHome(), MISSED_FOLDER));
  const tidier = new Tidier(history);
  const [reports, doings] = [new Reports(sessions, history, log), new Doings(sessions)];
  const parts = { tidier, sessions, editors, tools, reports, doings, holds, missed, mailbox, gate, userHooks, log };
  const trees = new Trees({ history, sessions, scenes, log });
  const hooks = new Hooks({ ...parts, trees, scenes, store: history.store });
  const prompts = new Prompts(editors, sessions);
  const ports = new PortKeeper(editors, sessions);

  // Import at the first hook: nothing is recorded yet, and there is a project to show a warning in.
  sessions.once("heard", () => {
    try {
      importVersion1(history, store);
    } catch (error) {
      warn(`The changes that 0.5.0 stored stay in ${store.path} until the next start: ${messageOf(error)}`, false);
    }
  });
  broadcastNews(editors, sessions, tools, history);
  broadcastProgress(editors, reports, doings);
  saves.on("saved", (change) => tools.runs.noteSave(change));
  saves.on("saved", ({ path }) => trees.noteWrite(path));
  renames.on("followed", (changes) => {
    for (const change of changes) tools.runs.noteWrite(change);
  });
  commits.beforeKeeping = (checkout) => renames.follow(() => history.files.openIn(checkout));
  commits.on("moved", (repository) => holds.dropCommitted(repository));
  tools.on("changed", ({ session }, _, projects) => {
    for (const project of projects) Promise.try(() => trees.enter(session, project)).catch(() => {});
  });
  tools.on("read", (call, path, state) => holds.noteWritten(call, path, state));
  tools.on("changed", (call, paths) => holds.after(call, paths));
  sessions.on("ended", ({ pid }) => void rm(join(bridgeHome(), WAITING_FOLDER, String(pid))).catch(() => {}));
  editors.on("subscribed", ({ says }) => {
    lifetime.noteVersion(says.version);
    setLogLevel(log, says.logLevel);
  });
  // A Neovim does this too. But some people never open one, and hear of a backlog only in Claude's terminal.
  sessions.once("heard", () => setImmediate(() => tidier.ask()));
  for (const event of ["idle", "ended"] as const) sessions.on(event, () => tools.idle().then(() => tidier.ask()));
  // SQLite drops a damaged or unsynced end of its write-ahead log without a word, so a finished turn does not stay there.
  tidier.on("done", () => history.store.exists && history.store.scrub());
  tidier.on("failed", (error) => log.warn("Old turns did not expire: %s", messageOf(error)));

  const answerHook = (hook: z.infer<typeof messages.hook.params>, signal: AbortSignal) =>
    lifetime.during(hooks.answer(hook, signal));
  const answerPoll = ({ sender, ...poll }: z.infer<typeof messages.poll.params>, signal: AbortSignal) =>
    prompts.poll(sessions.of(sender, poll.session_id, poll.cwd), poll, signal);
  const hearReading = ({ sender, id, began }: z.infer<typeof messages.Reading>): void => {
    // This news may come after its session has ended, so it must not create a session.
    const session = sessions.all.find(({ pid }) => pid && pid === sender.pid);
    if (session && began) doings.begin(session, id, began);
    else if (session) doings.end(session, id);
  };
  const catchUp = (): void => {
    missed.look();
    scenes.retryUnstored();
    sessions.dropDead();
    Promise.try(() => trees.look()).catch((error) => log.warn("Worktrees were not looked at: %s", messageOf(error)));
  };
  const onRequest = async (request: Request): Promise<Response> => {
    const [{ pathname }, body, { signal }] = [new URL(request.url), await request.json(), request];
    if (pathname === HOOK_ROUTE) return Response.json(await answerHook(messages.hook.params.parse(body), signal));
    if (pathname === PROMPT_ROUTE) return Response.json(await answerPoll(messages.poll.params.parse(body), signal));
    if (pathname === READING_ROUTE) hearReading(messages.Reading.parse(body));
    return pathname === PING_ROUTE || pathname === READING_ROUTE
      ? Response.json({})
      : new Response(null, { status: 404 });
  };
  const sockets = listen(
    (request) => onRequest(request).catch((error) => new Response(messageOf(error), { status: 400 })),
    (channel) => {
      const peer = new Peer(channel, (text) => log.warn("%s", text));
      for (const part of [editors, saves, prompts]) part.accept(peer);
      peer.on(messages.hook, answerHook);
      peer.on(messages.poll, answerPoll);
      peer.on(messages.settle, () => {
        catchUp();
        for (const session of sessions.all) sessions.activity.catchUp(session);
        return lifetime.during(tools.settle().finally(() => reports.save()));
      });
      peer.on(messages.forget, async (projects) => {
        await tools.forget(projects);
        reports.forget(projects);
        sessions.forget(projects);
      });
      peer.on(messages.accepted, ({ session: id, target, proposed, digest, isOfCells }) => {
        const session = sessions.withId(id);
        const isIn = (bytes: Buffer): boolean =>
          isOfCells ? hasCells(bytes, digest) : digestOfLines(parseDocument(decode(bytes).text).lines) === digest;
        if (session) tools.runs.noteAccepted(session, target, { proposed, isIn });
      });
    },
  );
  log.info(`The recorder, version ${VERSION}, is listening`);

  let isFirstRound = true;
  setInterval(() => {
    if (isFirstRound) Promise.try(refreshBridges).catch((error) => log.warn(messageOf(error)));
    isFirstRound = false;
    catchUp();
    ports.look();
    const needs = { sessions: sessions.all.length, isBusy: tools.isBusy, awaitsHooks: userHooks.spans.areOpen };
    if (lifetime.isOver(needs) || !sockets.areThere()) leave();
  }, ROUND_MS);
  return () => {
    sockets.close();
    userHooks.spans.abandonAll();
    tools.close();
    reports.save();
    store.close();
    history.store.close();
    rmSync(tempFolder, { recursive: true, force: true });
  };
}

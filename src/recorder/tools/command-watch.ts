import { existsSync } from "node:fs";
import { type Commits, withNested } from "../../history/commits/commits";
import { Spans } from "../../history/commits/spans";
import type { History } from "../../history/history";
import { projectAt } from "../../history/projects/projects";
import { isKeptOut, unlistedIn } from "../../history/projects/unlisted";
import { checkoutOf } from "../../lib/git/checkouts";
import { forecastOf } from "../../lib/shell/forecasts";
import { messageOf } from "../../lib/system/errors";
import { isInside } from "../../lib/system/files";
import type { Scene, Scenes } from "../editors/scene";
import type { Session, ToolCall } from "../sessions/session";
import { type Difference, joined, leaveOutBelow } from "../snapshots/difference";
import type { Scope } from "../snapshots/ignores";
import { type Finish, Snapshots } from "../snapshots/snapshots";
import { BackgroundCommits } from "./background-commits";
import { leaveOutSetup } from "./by-setup";
import type { CommandProcesses } from "./command-processes";
import { watchDiscards } from "./discards";
import type { Gaps } from "./gaps";
import { addedRoots, baseOf, MAX_OTHER_TREES, workTreeOf } from "./reach";
import type { RunNote } from "./run-note";

/** The tool may start once `ready` has settled. */
export interface Watch {
  ready?: Promise<unknown>;
  finish: Finish;
}

interface Command {
  project: string;
  scene: Scene;
  gaps: Gaps;
  note: RunNote;
  /** If set, a commit counts as the user's unless these processes may have made it. */
  committers: CommandProcesses | undefined;
}

/** Takes the snapshots around a shell command: of its project, and of each other work tree that it runs in. */
export class CommandWatch {
  readonly snapshots: Snapshots;
  readonly #spans = new Spans();
  readonly #background = new BackgroundCommits(this.#spans);

  /** By the root of a snapshot: the scene of the session that last needed it. */
  readonly #scenes = new Map<string, Scene>();

  constructor(private readonly parts: { history: History; commits: Commits; scenes: Scenes; tempFolder: string }) {
    const sceneOf = (root: string): Scene => this.#scenes.get(root) ?? parts.scenes.of(undefined, root);
    const scopeOf = (root: string): Scope => {
      const { isExcluded, places } = sceneOf(root);
      const isUnlisted = unlistedIn(root, places);
      return {
        isSecret: (path) => isExcluded(path) || isUnlisted(path),
        isUnlisted,
        isKeptOut: (path) => isKeptOut(places, path),
      };
    };
    this.snapshots = new Snapshots(parts.tempFolder, scopeOf, (text, root) => sceneOf(root).say("warn", text));
  }

  /** Takes the first snapshot ahead of a session's first command. */
  async prepare(session: Session, scene: Scene): Promise<void> {
    const base = baseOf(session.project, session, session.cwd, scene.places);
    for (const root of [...(base ? [base] : []), ...addedRoots(session, base, scene.places)]) {
      this.#scenes.set(root, scene);
      await this.snapshots.prepare(root);
    }
  }

  /** Asks git ahead of a turn's first command where it stands. */
  async prepareCommits({ project }: Session): Promise<void> {
    const checkout = checkoutOf(project);
    if (checkout) await Promise.all([this.parts.commits.check(checkout), this.#spans.prepare(checkout)]);
  }

  /** Frees all snapshots but those of these folders and of their work trees. A session in the home folder keeps none. */
  release(folders: string[]): void {
    const roots = new Set(folders.flatMap((folder) => [folder, projectAt(folder)]));
    const stays = (root: string): boolean => roots.has(root);
    this.snapshots.release(stays);
    for (const root of this.#scenes.keys()) if (!stays(root)) this.#scenes.delete(root);
  }

  watch(call: ToolCall, { project, scene, gaps, note, committers }: Command): Watch {
    const watchCommits = (root: string): Promise<() => Promise<unknown>> =>
      this.#watchGit(call, root, scene, committers);
    const [commits, startedAt] = [[watchCommits(project)], Date.now()];
    const snapshots = this.#beginAll(call, { project, scene, gaps, note }, (root) => commits.push(watchCommits(root)));
    const ready = snapshots.then(() => Promise.all(commits));
    const finish = async (until?: Promise<unknown>): Promise<Difference> => {
      const differences = Promise.all((await snapshots).map((end) => end(until)));
      await Promise.all([differences, ...commits.map(async (end) => (await end)())]);
      const difference = joined(await differences);
      for (const tree of leaveOutSetup(difference, startedAt, () => forecastOf(call)?.targets ?? []))
        scene.say("warn", `A command ran while ${tree} was set up. There, only the files that it names are recorded.`);
      return difference;
    };
    return { ready, finish };
  }

  /** Gives the function to call when the command has ended. */
  async #watchGit(
    { session, command = "" }: ToolCall,
    root: string,
    scene: Scene,
    committers: Command["committers"],
  ): Promise<() => Promise<unknown>> {
    const { commits, history } = this.parts;
    const checkout = checkoutOf(root);
    const open = (one: string): Promise<() => Promise<unknown>> =>
      committers
        ? this.#background.open(one, committers)
        : this.#spans.open(one, { kind: "command", claude: session.pid ?? 0 });
    const [closers, tellDiscards] = await Promise.all([
      Promise.all(withNested(history, checkout).map(open)),
      checkout ? watchDiscards(command, checkout, scene) : undefined,
      // A commit that the user made before this command must not keep its changes.
      commits.check(checkout),
    ]);
    return async () => {
      const areAsBefore = await Promise.all(closers.map((close) => close()));
      if (!areAsBefore[0]) await commits.check(checkout);
      await tellDiscards?.();
    };
  }

  async #beginAll(
    call: ToolCall,
    command: Omit<Command, "committers">,
    onOther: (root: string) => void,
  ): Promise<Finish[]> {
    const { project, scene, gaps, note } = command;
    const { places } = scene;
    const begin = (root: string): Promise<Finish[]> =>
      Promise.try(() => {
        this.#scenes.set(root, scene);
        return this.snapshots.begin(root, call.command, (bookmark) => note.addSnapshot(bookmark));
      }).then(
        (finish) => [finish],
        (error) => {
          scene.say("warn", `This command's changes are not covered: ${messageOf(error)}`);
          return [];
        },
      );
    const base = baseOf(project, call.session, call.cwd, places);
    if (!base) gaps.tooWide(project);
    const finishes = base ? await begin(base) : [];

    const runsIn = new Set([call.cwd, ...(forecastOf(call)?.folders ?? [])].map((one) => call.session.realFolder(one)));
    const isUnlisted = unlistedIn(project, places);
    const added = addedRoots(call.session, base, places);
    const others = new Set(added);
    const isAdded = (folder: string): boolean =>
      added.some((root) => isInside(root, folder)) && !(base && isInside(base, folder));
    for (const folder of runsIn.union(new Set(call.session.addedFolders))) {
      if (!existsSync(folder) || isAdded(folder)) continue;
      if (base && this.snapshots.covers(base, folder)) continue;
      const tree = workTreeOf(folder, places);
      const isNew = tree && !(base && this.snapshots.covers(base, tree)) && tree !== base;
      if (isNew && others.size < MAX_OTHER_TREES && !isUnlisted(tree)) others.add(tree);
      else if (base && folder !== base && !isUnlisted(folder))
        gaps.unwatched(folder, runsIn.has(folder) ? "A command runs in" : "Claude may write in");
    }
    for (const root of others) onOther(root);
    const beginOther = async (root: string): Promise<Finish[]> => {
      const begun = await begin(root);
      if (!base || !finishes.length || !isInside(root, base)) return begun;
      return begun.map((finish) => async (until) => leaveOutBelow(base, await finish(until)));
    };
    return [...finishes, ...(await Promise.all([...others].map(beginOther))).flat()];
  }
}

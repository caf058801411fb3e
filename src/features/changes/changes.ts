import type { Bridge } from "../../core/bridge/bridge";
import type { Follower } from "../../core/buffers/follower";
import type { Foundation } from "../../core/foundation";
import type { Activity } from "../../core/sessions/activity";
import type { Sessions } from "../../core/sessions/sessions";
import type { Store } from "../../lib/store/store";
import { messageOf } from "../../lib/system/errors";
import { realPath } from "../../lib/system/files";
import * as lua from "../../transport/nvim/contract/changes";
import * as core from "../../transport/nvim/contract/core";
import { SharedCommands } from "./commands";
import { Commits } from "./commits";
import { Ledger } from "./ledger";
import { Recorder } from "./recorder";
import { Verdicts } from "./verdicts";
import { ChangesView } from "./view";

interface Parts {
  store: Store;
  bridge: Bridge;
  sessions: Sessions;
  activity: Activity;
  follower: Follower;
}

/** Review after the write: connects recording, the store, the editor's view and the user's verdicts. */
export function trackChanges(foundation: Foundation, parts: Parts): { recorder: Recorder; commits: Commits } {
  const { editor, workspace, hello } = foundation;
  const { store, bridge, sessions, activity, follower } = parts;
  const ledger = new Ledger(store, { pid: hello.pid, root: () => realPath(workspace.root) });
  const view = new ChangesView(editor, workspace, ledger);
  const commits = new Commits(
    ledger,
    new SharedCommands(store, hello.pid),
    hello.pid,
    () => view.paths(),
    (paths) => view.publish(paths),
  );
  const recorder = new Recorder(foundation, { ...parts, ledger, commits });

  // A note for a session that has ended goes to the next one that speaks.
  const orphans: string[] = [];
  bridge.on("prompt", (session) => {
    for (const text of orphans.splice(0)) bridge.tell(session, text);
  });
  const verdicts = new Verdicts(editor, workspace, ledger, view, {
    wrote(path, write) {
      recorder.noteWrite(path, write);
      follower.expect(path);
      if (write.after.kind === "absent") editor.tell(lua.removed, { path });
      void follower.follow(path);
    },
    tell(id, text) {
      const session = sessions.all.find((one) => one.id === id);
      if (session) bridge.tell(session, text);
      else orphans.push(text);
    },
  });

  // In turn, so that each of the user's commands sees what the one before it did.
  let queue: Promise<unknown> = Promise.resolve();
  const inTurn = (work: () => unknown): void => {
    queue = queue
      .then(work)
      .catch((error) => editor.notify("error", `Claude's changes cannot be read or stored: ${messageOf(error)}`));
  };
  const afterCommits = (work: () => unknown): void => inTurn(() => commits.checkAll().then(work));
  const refresh = (): void => afterCommits(() => view.publish(view.paths()));
  const prune = (): void =>
    inTurn(() => {
      const dropped = store.exists ? ledger.prune(Date.now()) : 0;
      if (dropped)
        editor.notify("warn", `The store is full: the oldest changes, to ${dropped} files, can no longer be undone.`);
      if (dropped) refresh();
    });

  recorder.on("stored", (paths) => view.publish(paths));
  follower.on("followed", (path) => view.has(path) && inTurn(() => view.publish([path])));
  activity.on("idle", prune);
  editor.on(core.foldersChanged, refresh);
  editor.on(lua.outdated, refresh);
  editor.on(lua.marksWanted, ({ path }) => view.mark(realPath(path)));
  editor.on(lua.saved, ({ path }) => view.publish([realPath(path)]));
  editor.on(lua.keep, ({ scope }) => {
    const askedAt = Date.now();
    afterCommits(() => verdicts.keep({ ...scope, askedAt }));
  });
  editor.on(lua.revert, ({ scope, reason, force }) => {
    const askedAt = Date.now();
    afterCommits(() => verdicts.revert({ ...scope, askedAt }, reason, force));
  });
  editor.on(lua.undo, () => inTurn(() => verdicts.undo()));
  editor.on(lua.list, ({ scope }) =>
    afterCommits(async () => {
      const entries: lua.Listed[][] = [];
      await verdicts.each({ kind: scope }, (current, placed) => entries.push(view.entries(current, placed)));
      view.publish(view.paths());
      editor.tell(lua.listed, {
        title: scope === "turn" ? "Claude's last turn" : "Claude's changes",
        entries: entries.flat(),
      });
    }),
  );
  prune();
  refresh();
  return { recorder, commits };
}

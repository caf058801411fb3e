import { expect, test } from "bun:test";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Session } from "../../src/editor/core/sessions/session";
import { Activity } from "../../src/lib/claude/activity";
import { readStatus, runningClaudes } from "../../src/lib/claude/status";
import { startTimeOf } from "../../src/lib/system/process";
import { until } from "../support/until";

function start(undo: DisposableStack) {
  const folder = undo.adopt(mkdtempSync(join(tmpdir(), "cc-")), (path) => rmSync(path, { recursive: true }));
  mkdirSync(join(folder, "sessions"));
  const activity = new Activity<Session>(() => folder);
  const session = Object.assign(new Session("id", "claude-1", folder), { pid: 1 });
  activity.watch(session);
  undo.defer(() => activity.unwatch(session));
  /** Each gives the state that follows. */
  return {
    folder,
    activity,
    session,
    hook(state: "working" | "waiting") {
      activity.observe(session, state);
      return session.state;
    },
    record(status: "busy" | "waiting" | "idle", statusUpdatedAt = Number.MAX_SAFE_INTEGER) {
      const record = { status, statusUpdatedAt, cwd: folder };
      writeFileSync(join(folder, "sessions/1.json"), JSON.stringify(record));
      activity.proposalEnded(session); // reads it at once, where the watcher would take a moment
      return session.state;
    },
  };
}

test("a subagent's hooks do not end the wait for the user", () => {
  using undo = new DisposableStack();
  const { hook, record } = start(undo);
  expect([record("waiting"), hook("working"), record("busy")]).toEqual(["waiting", "waiting", "working"]);
});

test("the CLI's late record of a prompt that is already answered does not make a session wait again", () => {
  using undo = new DisposableStack();
  const { hook, record } = start(undo);
  expect([hook("waiting"), hook("working"), record("waiting")]).toEqual(["waiting", "working", "working"]);
  expect([record("busy"), hook("working"), record("waiting")]).toEqual(["working", "working", "waiting"]);
});

test("a command of ours is neither work nor a wait, but a dialog that stays and the next turn are", async () => {
  using undo = new DisposableStack();
  const { activity, session, hook, record } = start(undo);
  record("idle");
  activity.expectCommand(session);
  expect([record("busy"), record("waiting"), record("idle")]).toEqual(["idle", "idle", "idle"]);
  record("waiting", Date.now() - 4800);
  await until("the dialog", () => session.state === "waiting");
  expect([record("idle"), hook("working"), record("idle"), record("waiting")]).toEqual([
    "idle",
    "working",
    "idle",
    "waiting",
  ]);
});

test("a status file counts while its own process runs, and an odd field costs only that field", () => {
  using undo = new DisposableStack();
  const { folder } = start(undo);
  const write = (name: string | number, text: string) => writeFileSync(join(folder, `sessions/${name}.json`), text);
  const procStart = startTimeOf(process.pid);
  write(process.pid, JSON.stringify({ procStart, sessionId: "a", cwd: 7 }));
  write(process.ppid, JSON.stringify({ procStart: `${procStart}9`, sessionId: "an earlier process with that pid" }));
  for (const name of [0, 2 ** 30, 2 ** 40, "other"]) write(name, "{}");
  write(1, '{"status":');
  expect(runningClaudes(folder)).toEqual([{ pid: process.pid, procStart, sessionId: "a" }]);
  expect(readStatus(folder, 1)).toBeUndefined();
});

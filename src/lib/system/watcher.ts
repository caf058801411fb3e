import { type FSWatcher, watch } from "node:fs";
import { dirname, relative, sep } from "node:path";
import { stampOf, statOf } from "./file-state";
import { hasFolderEvents, hasInotify } from "./platform";

/** A writer that truncates first is usually done by then. */
const SETTLE_MS = 15;
/** How often files are looked at: while events may be missing, and otherwise in case the system has dropped one. */
const POLL_MS = { quick: 100, slow: 2000 };
/** On macOS all watchers share one stream. Opening or closing any restarts it, and events are lost for a while. */
const RESTART_MS = 1500;

/** A check of some files' stamps, and whether it is all that watches them. */
const polls = new Map<() => void, boolean>();
let quickUntil = 0;
let pollTimer: Timer | undefined;

function pollLater(): void {
  const isQuick = performance.now() < quickUntil || polls.values().some(Boolean);
  const pollAll = (): void => {
    for (const check of polls.keys()) check();
    pollLater();
  };
  clearTimeout(pollTimer);
  pollTimer = polls.size ? setTimeout(pollAll, isQuick ? POLL_MS.quick : POLL_MS.slow).unref() : undefined;
}

function expectLostEvents(): void {
  const wasQuick = performance.now() < quickUntil;
  quickUntil = performance.now() + RESTART_MS;
  if (!wasQuick || !pollTimer) pollLater();
}

/**
 * Calls `onEvent` with the name of each entry that changes in the folders. Unless inotify watches them all, it also
 * looks at `files` now and then, and calls it with no name if one has changed. Gives the function that stops it.
 */
export function watchFolders(folders: string[], files: string[], onEvent: (name?: string) => void): () => void {
  const stampAll = (): string =>
    files
      .map(statOf)
      .map((stat) => stat && stampOf(stat))
      .join();
  let stamp = "";
  const check = (): void => {
    const before = stamp;
    stamp = stampAll();
    if (stamp !== before) onEvent();
  };
  const poll = (isAlone: boolean): void => {
    if (!polls.has(check)) stamp = stampAll();
    polls.set(check, isAlone);
    expectLostEvents();
  };
  const watchers: FSWatcher[] = [];
  try {
    for (const folder of hasFolderEvents() ? folders : [])
      watchers.push(watch(folder, (_, name) => onEvent(name ?? undefined)).on("error", () => poll(true)));
  } catch {
    // The user's limit on watches, perhaps.
  }
  const isDeaf = watchers.length < folders.length;
  if (isDeaf || !hasInotify()) poll(isDeaf);
  return () => {
    for (const watcher of watchers) watcher.close();
    if (polls.delete(check)) expectLostEvents();
  };
}

const nearestFolder = (path: string): string =>
  dirname(path) === path || statOf(path)?.isDirectory() ? path : nearestFolder(dirname(path));
/** The system may spell a name in another case or Unicode form than we were given. */
const loosely = (name = ""): string => name.normalize().toLowerCase();

/**
 * Calls `onChange` soon after the file is written, replaced or removed. It watches the folder, since
 * writers rename over the file, or the nearest folder that exists yet. Gives the function that stops it.
 * `onStart` is called at the first sign of each change, when the file may be half written.
 */
export function watchFile(path: string, onChange: () => void, onStart?: () => void): () => void {
  let stop: (() => void) | undefined;
  let timer: Timer | undefined;

  const arm = (): void => {
    stop?.();
    const folder = nearestFolder(dirname(path));
    const wanted = loosely(relative(folder, path).split(sep)[0]);
    stop = watchFolders([folder], [path], (name) => {
      if (name && loosely(name) !== wanted) return;
      if (!timer) onStart?.();
      timer ??= setTimeout(() => {
        timer = undefined;
        if (folder !== dirname(path)) arm();
        onChange();
      }, SETTLE_MS);
    });
  };
  arm();
  return () => {
    clearTimeout(timer);
    stop?.();
  };
}

import { EventEmitter } from "node:events";
import { existsSync, statSync } from "node:fs";
import { messageOf } from "../../lib/system/errors";
import { MIB, readRegularFile, realPath } from "../../lib/system/files";
import type { Log } from "../../lib/system/log";
import { watchFile } from "../../lib/system/watcher";
import * as lua from "../../transport/nvim/contract/buffers";
import type { Editor } from "../../transport/nvim/editor";
import { bufferLines, planPatch } from "./patch";

export const MAX_FILE_BYTES = 32 * MIB;
const MAX_WATCHED = 256;
/** For more files than this, it is quicker to ask Neovim first which of them it has loaded. */
const FEW = 8;
const MAX_ATTEMPTS = 20;
/** A command's last write is reported by its watcher within this time. */
const LINGER_MS = 100;
/** File times come from a coarse clock, which lags by up to this much. */
const CLOCK_TICK_MS = 20;

/** Gives the base for merging into this buffer, where the file's new bytes already hold some of its edits. */
export type BaseFinder = (path: string, bytes: Buffer, buf: number) => Buffer | undefined;

/**
 * Keeps the buffers of the files that Claude writes in step with the disk. Paths in events are real paths.
 * A file that has `changed` is later `followed`, or is among the `unloaded` ones, which have no buffer.
 */
export class Follower extends EventEmitter<{
  changed: [path: string];
  followed: [path: string];
  unloaded: [paths: string[]];
}> {
  findBase: BaseFinder = () => undefined;
  /** Oldest first. */
  readonly #watched = new Map<string, () => void>();
  readonly #running = new Map<string, Promise<void>>();
  #commands = 0;

  constructor(
    private readonly editor: Editor,
    private readonly log: Log,
  ) {
    super();
    editor.on(lua.outdated, ({ path }) => this.follow(path));
  }

  /** Claude may write this file at any time from now on. Only the most recent files stay watched. */
  expect(spelled: string): void {
    const path = realPath(spelled);
    const known = this.#watched.get(path);
    this.#watched.delete(path);
    known?.();
    this.#watched.set(
      path,
      watchFile(path, () => void this.follow(path)),
    );
    if (!known) this.editor.tell(lua.expect, { path, expected: true });
    const [oldest] = this.#watched.keys();
    if (oldest && this.#watched.size > MAX_WATCHED) this.forget(oldest);
  }

  /** Follows every loaded file until the function that it gives is called: a shell command may write any. */
  watchBuffers(): () => void {
    if (++this.#commands === 1) this.editor.tell(lua.expectAll, { expected: true });
    const since = Date.now() - CLOCK_TICK_MS;
    const watch = (path: string): (() => void) => {
      const stop = watchFile(path, () => void this.follow(path));
      // A buffer with no file would get W13. And the command does not wait for its watchers.
      if (!existsSync(path)) this.expect(path);
      else if ((statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0) >= since) void this.follow(path);
      return stop;
    };
    const stops = this.editor.call(lua.loaded, undefined, Infinity).then(
      (paths) => paths.map(realPath).map(watch),
      () => [], // what the command changed is still followed at its end
    );
    return async () => {
      await Bun.sleep(LINGER_MS);
      for (const stop of await stops) stop();
      await Promise.all(this.#running.values());
      if (--this.#commands === 0) this.editor.tell(lua.expectAll, { expected: false });
    };
  }

  forget(spelled: string): void {
    const path = realPath(spelled);
    this.#watched.get(path)?.();
    if (this.#watched.delete(path)) this.editor.tell(lua.expect, { path, expected: false });
  }

  /** Settles once the file's buffers show it. That waits for as long as Neovim is blocked. */
  follow(spelled: string): Promise<void> {
    const path = realPath(spelled);
    this.emit("changed", path);
    const run = (this.#running.get(path) ?? Promise.resolve())
      .then(() => this.#update(path))
      .catch((error) => this.log.warn("Could not update the buffer of %s: %s", path, messageOf(error)))
      .finally(() => {
        if (this.#running.get(path) !== run) return;
        this.#running.delete(path);
        this.emit("followed", path);
      });
    this.#running.set(path, run);
    return run;
  }

  /** Follows those of these real paths that have a buffer. With `andWatch`, it also expects further writes to them. */
  async followAll(paths: string[], { andWatch = false } = {}): Promise<void> {
    const distinct = [...new Set(paths)];
    if (distinct.length > FEW) for (const path of distinct) this.emit("changed", path);
    const loaded =
      distinct.length > FEW && new Set((await this.editor.call(lua.loaded, undefined, Infinity)).map(realPath));
    const { shown = [], others = [] } = Object.groupBy(distinct, (path) =>
      !loaded || loaded.has(path) ? "shown" : "others",
    );
    if (andWatch) for (const path of shown) this.expect(path);
    if (others.length) this.emit("unloaded", others);
    await Promise.all(shown.map((path) => this.follow(path)));
  }

  async #update(path: string): Promise<void> {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      // The buffers come first: a save of Neovim's own is then over before the file is read.
      const buffers = await this.editor.call(lua.read, { path }, Infinity);
      const file = buffers.length ? readRegularFile(path, MAX_FILE_BYTES) : undefined;
      if (!file) return;
      const disk = { size: file.stat.size, mtime_ms: file.stat.mtimeMs };
      const patches = buffers.map((buffer) => {
        const base = this.findBase(path, file.bytes, buffer.buf) ?? buffer.base;
        const patch = planPatch(buffer, file.bytes, base && bufferLines(base));
        return this.editor.call(lua.patch, { ...patch, disk }, Infinity);
      });
      if ((await Promise.all(patches)).every(Boolean)) return;
    }
    throw new Error("it kept changing");
  }
}

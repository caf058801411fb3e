import { type FSWatcher, watch } from "node:fs";
import { dirname, relative, sep } from "node:path";

/** A writer that truncates first is usually done by then. */
const SETTLE_MS = 15;

/**
 * Calls `onChange` soon after the file is written, replaced or removed. It watches the folder, since
 * writers rename over the file, or the nearest folder that exists yet. Gives the function that stops it.
 * `onStart` is called at the first sign of each change, when the file may be half written.
 */
export function watchFile(path: string, onChange: () => void, onStart?: () => void): () => void {
  let watcher: FSWatcher | undefined;
  let timer: Timer | undefined;

  const arm = (folder: string): void => {
    watcher?.close();
    const wanted = relative(folder, path).split(sep)[0];
    try {
      watcher = watch(folder, (_, name) => {
        if (name && name.normalize() !== wanted?.normalize()) return;
        if (!timer) onStart?.();
        timer ??= setTimeout(() => {
          timer = undefined;
          if (folder !== dirname(path)) arm(dirname(path));
          onChange();
        }, SETTLE_MS);
      });
      watcher.on("error", () => watcher?.close());
    } catch {
      if (dirname(folder) !== folder) arm(dirname(folder));
    }
  };
  arm(dirname(path));
  return () => {
    clearTimeout(timer);
    watcher?.close();
  };
}

/** On macOS and Windows, `lstat("src")` still succeeds after `mv src Src`. Only the folder's listing tells the spelling. */
import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";

/** Whether the file system there takes a name in either case, judged by the nearest existing name that has letters. */
export function ignoresCase(path: string): boolean {
  const [parent, name] = [dirname(path), basename(path)];
  const swapped = name === name.toUpperCase() ? name.toLowerCase() : name.toUpperCase();
  if (swapped === name || !existsSync(path)) return parent !== path && ignoresCase(parent);
  // Where case counts, both names can exist too. But then the folder lists both.
  return existsSync(join(parent, swapped)) && ![name, swapped].every((one) => namesIn(parent)?.has(one.normalize()));
}

/** By folder. A look at many files lists each folder once. */
const listings = new Map<string, Set<string> | undefined>();

/** Call it after renaming files. Otherwise listings last until the running code has finished. */
export const forgetListings = (): void => listings.clear();

/** Or call this, for a name that has just been added to its folder. */
export const noteListed = (path: string): void => void listings.get(dirname(path))?.add(basename(path).normalize());

function namesIn(folder: string): Set<string> | undefined {
  if (!listings.size) queueMicrotask(forgetListings);
  if (!listings.has(folder)) {
    try {
      listings.set(folder, new Set(readdirSync(folder).map((name) => name.normalize())));
    } catch {
      listings.set(folder, undefined);
    }
  }
  return listings.get(folder);
}

/** Whether the file, or a folder above it, exists only under another spelling. Ask `ignoresCase` first, which is quicker. */
export function isMisspelled(path: string): boolean {
  for (let at = path; at !== dirname(at); at = dirname(at)) {
    const [names, name] = [namesIn(dirname(at)), basename(at).normalize()];
    if (names && !names.has(name) && names.values().some((other) => other.toLowerCase() === name.toLowerCase()))
      return true;
  }
  return false;
}

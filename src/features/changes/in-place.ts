/** Changes are recorded by real path. Once a link has taken the place of a folder, a path under it leads to another file. */
import { dirname } from "node:path";
import { realPath } from "../system/files";
import { ABSENT, type FileState, readState, writeState } from "./file-state";

export const isInPlace = (path: string): boolean => realPath(dirname(path)) === dirname(path);

export const readInPlace = (path: string): FileState => (isInPlace(path) ? readState(path) : ABSENT);

export function writeInPlace(path: string, state: FileState): void {
  if (!isInPlace(path)) throw new Error("a link has taken the place of its folder");
  writeState(path, state);
}

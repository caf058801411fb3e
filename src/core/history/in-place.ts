/** Changes are recorded by real path. Once a link has taken the place of a folder, a path under it leads to another file. */
import { dirname } from "node:path";
import { ABSENT, type FileState, readState } from "../../lib/system/file-state";
import { realPath } from "../../lib/system/files";

export const isInPlace = (path: string): boolean => realPath(dirname(path)) === dirname(path);

export const readInPlace = (path: string): FileState => (isInPlace(path) ? readState(path) : ABSENT);

/**
 * Windows takes many spellings of one path, and we use two. The binary has `C:\proj\a.ts`, as `node:path` gives it.
 * The plugin, git and Git Bash have `C:/proj/a.ts`. On other systems, all of this leaves a path alone.
 */
import { platform } from "./platform";

const DRIVE_OR_SHARE = /^([a-z]:[\\/]|[\\/]{2}[^\\/])/i;

const respelled = (path: string, separator: string): string =>
  DRIVE_OR_SHARE.test(path) && platform() === "win32"
    ? path.replace(/^[a-z]/, (drive) => drive.toUpperCase()).replace(/[\\/]/g, separator)
    : path;

/** An absolute path as the plugin spells it. `spelled` in lua/claudecode/util/paths.lua must give the same answer. */
export const slashed = (path: string): string => respelled(path, "/");

/** An absolute path as the binary spells it. */
export const native = (path: string): string => respelled(path, "\\");

/** What follows `file://`, without the slash that a URI has before a drive. Some clients encode the drive's colon. */
export const withoutUriRoot = (path: string): string =>
  platform() === "win32" ? path.replace(/^\/([a-z])(?::|%3a)(?=[\\/])/i, "$1:") : path;

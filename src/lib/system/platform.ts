/** What differs between Linux, macOS and Windows. With `process.ts`, this is the only code that asks which one it is on. */

export type Platform = "linux" | "darwin" | "win32";

/** The system that really runs us. Only what cannot be pretended depends on it, such as the name of a library. */
export const HOST: Platform =
  process.platform === "darwin" || process.platform === "win32" ? process.platform : "linux";

/** The system whose rules apply. Tests set `CLAUDECODE_NVIM_PLATFORM` to take another system's paths on Linux. */
export function platform(): Platform {
  const forced = process.env.CLAUDECODE_NVIM_PLATFORM;
  return forced === "darwin" || forced === "win32" ? forced : HOST;
}

/** Whether the system reports every write in a watched folder, in order. Only Linux's inotify does. */
export const hasInotify = (): boolean => platform() === "linux";

/** Whether the system tells of changes in folders at all. A forced macOS has no events, which is the worst that it can do. */
export const hasFolderEvents = (): boolean => platform() !== "darwin" || HOST === "darwin";

/** The longest path of a socket, in bytes. A longer one is cut off without an error. */
export const maxSocketPath = (): number => (platform() === "darwin" ? 103 : 107);

/** Whether a file's mode says who may read it. Windows keeps that in access lists. */
export const hasPermissionBits = (): boolean => platform() !== "win32";

/** Whether a file's mode says that it is a program. On Windows only git's index knows. */
export const hasExecutableBit = (): boolean => platform() !== "win32";

const MANAGED_FOLDERS: Record<Platform, string> = {
  linux: "/etc/claude-code",
  darwin: "/Library/Application Support/ClaudeCode",
  win32: "C:\\Program Files\\ClaudeCode",
};

/** Where the CLI reads the settings that an administrator has fixed. */
export const managedSettingsFolder = (): string => MANAGED_FOLDERS[HOST];

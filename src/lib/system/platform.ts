/**
 * Whether the system reports every write in a watched folder, in order. Only Linux's inotify does. Tests and the
 * benchmark set `CLAUDECODE_NVIM_NO_INOTIFY` to take the path that macOS takes.
 */
export const hasInotify = (): boolean => process.platform === "linux" && !process.env.CLAUDECODE_NVIM_NO_INOTIFY;

/** Runs the command that follows with mounts of its own. */
export const UNSHARE = ["unshare", "--map-root-user", "--mount"];

export const canMount = Boolean(
  Bun.which("unshare") && Bun.spawnSync([...UNSHARE, "mount", "-t", "tmpfs", "none", "/tmp"]).success,
);

/** Kills this process just before its n-th change to the disk. Call it before anything imports `node:fs`. */
export function killAt(n: number): void {
  const fs = require("node:fs");
  let left = n;
  for (const name of ["writeFileSync", "symlinkSync", "renameSync", "unlinkSync", "rmdirSync", "mkdirSync"]) {
    const real = fs[name];
    fs[name] = (...args: unknown[]) => {
      if (!String(args[0]).includes(".local") && left-- === 0) process.kill(process.pid, "SIGKILL");
      return real(...args);
    };
  }
}

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { canMount, UNSHARE } from "../support/mounts";
import { Disk } from "./disk";
import { type Plan, soak } from "./soak";

/** Soaks in a process with mounts of its own, where it can fill the disk. Without those, it leaves that fault out. */
export async function launch(plan: Plan): Promise<Record<string, number>> {
  if (!canMount) return soak(plan);
  const TMPDIR = mkdtempSync(join(tmpdir(), "cc-"));
  const command = [...UNSHARE, process.execPath, import.meta.path, JSON.stringify(plan)];
  const child = Bun.spawn(command, { env: { ...process.env, TMPDIR }, stderr: "pipe" });
  const [counts, problem, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
  rmSync(TMPDIR, { recursive: true });
  if (code !== 0) throw new Error(problem);
  return JSON.parse(counts);
}

if (import.meta.main) {
  try {
    await Bun.write(Bun.stdout, JSON.stringify(await soak(JSON.parse(process.argv[2]!), new Disk(tmpdir()))));
    process.exit(0);
  } catch (error) {
    await Bun.write(Bun.stderr, (error as Error).message || Bun.inspect(error));
    process.exit(1);
  }
}

import { readFileSync } from "node:fs";
import { codeOf } from "./errors";
import { platform } from "./platform";

function procFile(pid: number, name: string): string | undefined {
  if (platform() !== "linux") return undefined;
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    return undefined;
  }
}

/** The fields of /proc/<pid>/stat from the state on; the command before it may hold spaces. */
function statFields(pid: number): string[] | undefined {
  const stat = procFile(pid, "stat");
  return stat?.slice(stat.lastIndexOf(")") + 2).split(" ");
}

/** False only where the process is provably gone. */
export function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) !== "ESRCH";
  }
  return statFields(pid)?.[0] !== "Z";
}

/** A variable that the process was started with, where the system shows it (Linux). */
export function environmentValue(pid: number, name: string): string | undefined {
  const entries = procFile(pid, "environ")?.split("\0");
  return entries?.find((entry) => entry.startsWith(`${name}=`))?.slice(name.length + 1);
}

function ps(pid: number, column: string): string | undefined {
  if (!Bun.which("ps")) return undefined;
  return (
    Bun.spawnSync(["ps", "-o", `${column}=`, "-p", String(pid)], {
      env: { LC_ALL: "C", TZ: "UTC", PATH: process.env.PATH },
    })
      .stdout.toString()
      .trim() || undefined
  );
}

/** The process's parent, that one's parent, and so on. */
export function ancestors(pid: number): number[] {
  const parent = Number(platform() === "linux" ? statFields(pid)?.[1] : ps(pid, "ppid"));
  return parent > 1 ? [parent, ...ancestors(parent)] : [];
}

/** Tells a process from a later one with the same pid. Empty where the system does not say. */
export function startTimeOf(pid: number): string {
  return (platform() === "linux" ? statFields(pid)?.[19] : ps(pid, "lstart")) ?? "";
}

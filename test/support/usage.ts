import { existsSync, readdirSync, readFileSync } from "node:fs";

/** What a process uses is read from /proc, so the tests that need it are skipped elsewhere. */
export const canMeasure = existsSync("/proc/self/status");

/** Resident memory in MiB: now, or at its highest. */
export function memoryOf(pid: number, field: "VmRSS" | "VmHWM" | "RssAnon" = "VmRSS"): number {
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
}

export const descriptorsOf = (pid: number): number => readdirSync(`/proc/${pid}/fd`).length;

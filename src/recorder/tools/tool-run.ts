import { basename, dirname } from "node:path";
import type { Doubt } from "../../history/weave/weave";
import { isInside } from "../../lib/system/files";
import type { Scene } from "../editors/scene";
import type { ToolCall } from "../sessions/session";
import type { Difference } from "../snapshots/difference";
import type { Finish } from "../snapshots/snapshots";
import type { CommandProcesses } from "./command-processes";
import type { RunFacts, RunNote } from "./run-note";
import type { Write } from "./subtract";
import type { Targets } from "./targets";

/** A proposal that the user has accepted. */
export interface Accepted {
  /** The text as Claude proposed it. Without it, the user has had no part in what is written. */
  proposed?: string | undefined;
  /** Whether a file holds the text as the user accepted it. */
  isIn(bytes: Buffer): boolean;
}

/** What the runs of a command that has gone on in the background hand on to each other. */
export interface Detached {
  /** Whether every commit meanwhile is Claude's, and not only one that its processes may have made. */
  ownsCommits: boolean;
  /** What it is cloning. */
  newRepositories: string[];
  processes: CommandProcesses | undefined;
}

/** A tool that has started, and may be writing. */
export interface ToolRun extends RunFacts {
  call: Pick<ToolCall, "cwd" | "path" | "command" | "original">;
  scene: Scene;
  /** By path: what other tools wrote, and what the user saved, meanwhile. */
  writes: Map<string, Write[]>;
  /** The real path, for an edit. */
  target?: string;
  accepted?: Accepted | undefined;
  detached?: Detached | undefined;
  /** For a command: the files that it names. */
  targets?: Targets | undefined;
  /** The folders of the files that other commands have named while it ran. */
  othersFolders?: Set<string>;
  /** Whether a real path is bookkeeping or a scratch file, which is never listed. */
  isUnlisted(path: string): boolean;
  /** Set where it is less sure than usual that the changes are the tool's. */
  doubt?: Doubt | undefined;
}

/** A run that this process watches, as against one that a killed process left behind. */
export interface LiveRun extends ToolRun {
  call: ToolCall;
  /** The edit is recorded, and the user's hooks may still rewrite its file. */
  isAfterEdit?: boolean;
  /** The CLI has reported the tool's end. */
  hasReturned?: boolean;
  /** For a command, if its Claude's pid is known. */
  processes?: CommandProcesses | undefined;
  /** For a command: the files in its project that the user has first saved while it ran. */
  usersNewFiles?: Set<string>;
  note?: RunNote;
  finishing?: Promise<void>;
  finish: Finish;
}

export const MID_EDIT: Doubt = "as Claude ended";

/** Whether its Claude died before the edit's end was reported. The file may have been written, or not. */
export const diedMidEdit = ({ doubt }: ToolRun): boolean => doubt === MID_EDIT;

/** What `sed -i` writes beside its file, before it renames that: on Linux, and on macOS. */
const SED_TEMP_FILE = /^(sed[A-Za-z\d]{6}|\.!\d+!.+)$/;

/** Lets a run know where another, which runs at the same time, is writing. */
export function noteOverlap(run: ToolRun, other: ToolRun): void {
  run.othersFolders ??= new Set();
  for (const path of other.targets?.files.keys() ?? []) run.othersFolders.add(dirname(path));
}

/**
 * Takes out what is never listed: bookkeeping, the backup of a file that the user saved, another command's temporary file,
 * and a new repository's files.
 */
export function leaveOutUnlisted(run: ToolRun, difference: Difference): void {
  const { isUnlisted, writes, targets, detached, othersFolders } = run;
  const isOthers = (path: string): boolean => !!othersFolders?.has(dirname(path)) && SED_TEMP_FILE.test(basename(path));
  const isBackup = (path: string): boolean => path.endsWith("~") && writes.has(path.slice(0, -1));
  for (const known of [difference.files, difference.uncovered])
    for (const path of known.keys()) if (isUnlisted(path) || isBackup(path) || isOthers(path)) known.delete(path);
  for (const path of difference.unchanged) targets?.files.delete(path);

  detached?.newRepositories.push(...difference.newRepositories);
  const repositories = detached?.newRepositories ?? difference.newRepositories;
  if (!repositories.length) return;
  const isInNew = (path: string): boolean =>
    repositories.some((folder) => isInside(folder, path)) && !targets?.moves.has(path);
  for (const known of [difference.files, difference.newFolders, targets?.files])
    for (const path of known?.keys() ?? []) if (isInNew(path)) known?.delete(path);
}

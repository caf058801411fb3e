import type { ToolCall } from "../../core/bridge/bridge";
import type { NewTurn } from "../../core/history/turns";
import type { Doubt } from "../../core/history/weave/weave";
import type { Difference } from "../../core/projects/snapshot/difference";
import type { Write } from "./subtract";
import type { Targets } from "./targets";

/** A proposal that the user has accepted. */
export interface Accepted {
  /** The text as Claude proposed it. */
  proposed: string;
  /** Whether a file holds the text as the user accepted it. */
  isIn(bytes: Buffer): boolean;
}

/** A tool that has started, and may be writing. */
export interface ToolRun {
  call: ToolCall;
  turn: NewTurn;
  project: string;
  startedAt: number;
  /** The log's last operation when it started. */
  since: number;
  /** By path: what others in this Neovim wrote meanwhile. */
  writes: Map<string, Write[]>;
  /** The real path, for an edit. */
  target?: string;
  accepted?: Accepted | undefined;
  finishing?: boolean;
  /** Set for a command that has gone on in the background: whether a commit meanwhile is Claude's. */
  detached?: { ownsCommits: boolean } | undefined;
  /** For a command: the files that it names. */
  targets?: Targets | undefined;
  /** Whether a real path is bookkeeping or a scratch file, which is never listed. */
  isUnlisted(path: string): boolean;
  /** Set where it is less sure than usual that the changes are the tool's. */
  doubt?: Doubt | undefined;
  finish(): Promise<Difference>;
}

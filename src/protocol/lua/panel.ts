import * as z from "zod";
import { HunksScope, Where } from "./changes";
import { Bytes, notice, order } from "./method";
import { Gist } from "./outcome";
import { Reason } from "./reasons";

export const PanelHunk = z.lazy(() =>
  z.object({
    /** With `print`, what a verdict names it by. See `HunksScope`. */
    id: z.string(),
    print: z.string(),
    /** 0-based, in the file's buffer; in `text` where there is that. */
    start: z.int(),
    count: z.int(),
    old: Bytes,
    added: z.int(),
    removed: z.int(),
    /** 1-based, in the file. */
    row: z.int(),
    summary: z.string(),
    /** Set where it is about the file as a whole. */
    whole: z.string().optional(),
    /** Such as `644 → 755`, where the file's new mode has no hunk of its own and is judged with its lines. */
    mode: z.string().optional(),
    /** The operation that last wrote it or brought it back, which a check must follow. Absent once it is reviewed. */
    written: z.number().optional(),
    /** The last operation of Claude's that has a part in it. */
    made_by: z.number().optional(),
    /** Set once it needs no verdict. */
    state: z.enum(["kept", "reverted", "changed since", "committed", "uncommitted"]).optional(),
    /** In a branch: the number of the last turn that wrote some of it. */
    turn: z.int().optional(),
    /** In a branch: it is the unreviewed part of another hunk that is listed. */
    inner: z.boolean().optional(),
    /** What to show in the file's place: its lines as they were, where the file no longer has them. */
    text: Bytes.optional(),
    /** What to say in the file's place, where there are no lines to show. */
    notice: z.string().optional(),
  }),
);
export type PanelHunk = z.infer<typeof PanelHunk>;

export const PanelTree = z.lazy(() => z.object({ path: z.string(), name: z.string(), branch: z.string() }));
export type PanelTree = z.infer<typeof PanelTree>;

export const PanelFile = z.lazy(() =>
  z.object({
    id: z.int(),
    path: z.string(),
    /** Its path from its tree, if it has one. */
    label: z.string(),
    /** The worktree that it is in, unless Neovim is in there too. */
    tree: PanelTree.optional(),
    kind: z.enum(["modified", "created", "deleted", "moved", "binary", "mode"]),
    /** Why it comes last, as one entry. */
    aside: z.enum(["generated", "ignored"]).optional(),
    /** The messages of the errors that Claude's edits caused. */
    errors: z.array(z.string()),
    hunks: z.array(PanelHunk),
  }),
);
export type PanelFile = z.infer<typeof PanelFile>;

export const GroupMember = z.lazy(() =>
  z.object({
    file: z.int(),
    /** The hunk's `id`. It is a member only while it has this `print`. */
    hunk: z.string(),
    print: z.string(),
    /** In a move: its new lines that differ from the other end, as 0-based offsets. Empty where lines were only lost. */
    edited: z.array(z.int()).optional(),
  }),
);
export type GroupMember = z.infer<typeof GroupMember>;

/** Hunks that are read as one. A move with an `edited` member differs between its ends, so it must not be closed. */
export const Group = z.lazy(() =>
  z.object({
    /** It lasts while the group's change is the same. */
    id: z.string(),
    kind: z.enum(["repeat", "format", "move"]),
    /** Plain text without counts, such as `getUser → fetchUser`. */
    label: z.string(),
    members: z.array(GroupMember),
  }),
);
export type Group = z.infer<typeof Group>;

/** Each message names its panel, so that a late one is not taken for the next panel's. */
const Of = z.object({ panel: z.int() });

/**
 * The first files of a panel. No files means that there is nothing to review. `turn` is an id in the log.
 * With `more`, the next update has the other files.
 */
export const opened = order("panel.opened", () =>
  z.object({
    panel: z.int(),
    title: z.string(),
    turn: z.int().optional(),
    files: z.array(PanelFile),
    more: z.boolean(),
    /** Set where they are known already, or quickly found. They may name files that are still to come. */
    groups: z.array(Group).optional(),
    outcome: Gist.optional(),
  }),
);
/** What made an operation. Each text is one plain line, and may be empty. */
export const Cause = z.lazy(() =>
  z.object({ operation: z.number(), tool: z.string(), command: z.string(), said: z.string() }),
);
/** For the `made_by` of the hunks that come next. A panel hears of each operation once. */
export const causes = order("panel.causes", () => z.object({ panel: z.int(), causes: z.array(Cause) }));
/** The outcome of the panel's turn has changed. A panel of all changes shows that of the last turn. */
export const outcome = order("panel.outcome", () => z.object({ panel: z.int(), outcome: Gist.optional() }));
/** The panel could not be filled. The user has been told why. */
export const failed = order("panel.failed", () => z.object({ panel: z.int() }));
/** These files replace what the panel has of them, and those in `gone` leave it. */
export const update = order("panel.update", () =>
  z.object({ panel: z.int(), files: z.array(PanelFile), gone: z.array(z.int()) }),
);
/** These replace all the groups that the panel has. */
export const groups = order("panel.groups", () => z.object({ panel: z.int(), groups: z.array(Group) }));
/** The oldest verdict that had no answer is over, however it ended. Its update has come before this. */
export const judged = order("panel.judged", () => z.object({ panel: z.int() }));
/** An undo is over. Its update has come before this. */
export const undone = order("panel.undone", () => z.object({ panel: z.int(), files: z.array(z.int()) }));

export const Subject = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("all") }),
  z.object({ kind: z.literal("turn") }),
  z.object({ kind: z.literal("number"), number: z.number() }),
  /** An absolute path, of a file or a folder. */
  z.object({ kind: z.literal("under"), path: z.string() }),
  /** With `tree`, it is what an Apply of the worktree in that folder would bring. */
  z.object({ kind: z.literal("branch"), base: z.string().optional(), tree: z.string().optional() }),
]);
export type Subject = z.infer<typeof Subject>;
export const open = notice("panel_open", () => Where.extend({ ...Of.shape, scope: Subject }));
export const closed = notice("panel_closed", Of);
/** The user has typed in this file, so its hunks may be on other rows. */
export const edited = notice("panel_edited", () => z.object({ file: z.int() }));
/** The user may have changed files of the branch. */
export const branchOutdated = notice("panel_branch_outdated", z.unknown);
export const judge = notice("panel_judge", () =>
  Of.extend({ verdict: z.enum(["keep", "revert"]), scope: HunksScope, reason: Reason.optional() }),
);
export const undo = notice("panel_undo", () => Where.extend(Of.shape));

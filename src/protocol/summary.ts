/** What the count and the list need to know of a file's unreviewed hunks. `history/summary.ts` makes it. */
import * as z from "zod";

export const Summary = z.object({
  /**
   * A key for the file's row and contents when the summary was made: see `basisOf`. Absent if a change might go
   * unnoticed.
   */
  basis: z.string().optional(),
  /** How many lines the file has. */
  lines: z.int(),
  hunks: z.array(
    z.object({
      start: z.int(),
      count: z.int(),
      removed: z.int(),
      whole: z.enum(["created", "deleted", "replaced", "mode", "moved", "no undo"]).optional(),
      turns: z.array(z.int()),
      /** The operation that last wrote it. */
      written: z.number(),
      doubt: z.string().optional(),
      conflicted: z.boolean(),
      /**
       * The start of its first line, a character for each byte. For a move, the earlier path, and for a change that no
       * line shows, words for it.
       */
      sample: z.string(),
    }),
  ),
});
export type Summary = z.infer<typeof Summary>;
export type HunkSummary = Summary["hunks"][number];

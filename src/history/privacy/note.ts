/** A file's text inside a note. It reaches the model only if the gate lets that file through. */
export interface Quote {
  path: string;
  /** Of a file that has moved: its other path. */
  other?: string | undefined;
  /** The paths that the file had before those. Their rules hold for it too. */
  former?: string[] | undefined;
  text: string;
  /** The user has sent this text themselves. */
  isSent?: boolean;
  /** The quote is the file's name, and none of its text. */
  isName?: boolean | undefined;
}

export const nameOf = (path: string): Quote => ({ path, text: path, isName: true });

/** What the model is told at its next chance: our own words, and quotes. It is plain JSON, so it can be stored. */
export type Note = (string | Quote)[];

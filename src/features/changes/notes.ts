const MAX_IN_FULL = 10;
const MAX_NAMED = 100;

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** What the models are told of one verdict, which may cover thousands of files: a few in full, and the rest by name. */
export class Notes {
  /** By session. */
  readonly #paths = new Map<string, string[]>();

  constructor(private readonly tell: (session: string, text: string) => void) {}

  add(session: string, path: string, text: () => string): void {
    const paths = this.#paths.get(session) ?? [];
    this.#paths.set(session, paths);
    if (paths.push(path) <= MAX_IN_FULL) this.tell(session, text());
  }

  /** `summary` gets a phrase like "12 more files". */
  finish(summary: (files: string) => string): void {
    for (const [session, paths] of this.#paths) {
      const rest = paths.slice(MAX_IN_FULL);
      const names = [...rest.slice(0, MAX_NAMED), ...(rest.length > MAX_NAMED ? ["…"] : [])];
      if (rest.length) this.tell(session, [summary(plural(rest.length, "more file")), ...names].join("\n"));
    }
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The system's code for a failure, such as `ENOENT`. */
export const codeOf = (error: unknown): string | undefined =>
  error instanceof Error && "code" in error ? String(error.code) : undefined;

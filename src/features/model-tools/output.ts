export const MAX_ENTRIES = 200;
export const MAX_CHARACTERS = 30_000;
const MAX_LINE = 200;

/** At most `most` characters, with a mark where more were. */
export const cut = (text: string, most: number, mark = "…"): string =>
  text.length > most ? text.slice(0, most).toWellFormed() + mark : text;

export const oneLine = (text: string, most = MAX_LINE): string => cut(text.trim().replace(/\s+/g, " "), most);

export const bounded = (text: string): string =>
  cut(text, MAX_CHARACTERS, `\n[Truncated: ${text.length - MAX_CHARACTERS} more characters are not shown.]`);

/** One entry a line, and a count of those left out. */
export function listing(entries: string[], none: string, total = entries.length): string {
  let size = 0;
  const shown = entries.slice(0, MAX_ENTRIES).filter((entry) => {
    size += entry.length + 1;
    return size < MAX_CHARACTERS - 1000;
  });
  const rest = total > shown.length ? [`[Truncated: ${total - shown.length} more are not shown.]`] : [];
  return [...shown, ...rest].join("\n") || none;
}

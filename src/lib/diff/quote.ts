const MAX_HUNKS = 12;
const MAX_LINES = 10;
const MAX_LINE_LENGTH = 200;
const MAX_LENGTH = 6000;

export interface QuotedHunk {
  title: string;
  removed: string[];
  added: string[];
}

/** Hunks as text for the model, bounded however many and long they are. */
export function quoteHunks(hunks: QuotedHunk[]): string {
  const side = (sign: string, lines: string[]): string[] => [
    ...lines.slice(0, MAX_LINES).map((line) => `${sign} ${line.slice(0, MAX_LINE_LENGTH)}`),
    ...(lines.length > MAX_LINES ? [`${sign} … ${lines.length - MAX_LINES} more lines`] : []),
  ];
  let [text, shown] = ["", 0];
  for (const { title, removed, added } of hunks.slice(0, MAX_HUNKS)) {
    const next = `${[title, ...side("-", removed), ...side("+", added)].join("\n")}\n`;
    if (shown && text.length + next.length > MAX_LENGTH) break;
    [text, shown] = [text + next, shown + 1];
  }
  return text + (hunks.length > shown ? `… and ${hunks.length - shown} more.\n` : "");
}

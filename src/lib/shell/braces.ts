import { UNKNOWN } from "./paths";

const MAX_WORDS = 1024;

function sequence(body: string): string[] | undefined {
  const match = /^(?:(-?\d+)\.\.(-?\d+)|([a-zA-Z])\.\.([a-zA-Z]))(?:\.\.-?(\d+))?$/.exec(body);
  if (!match) return undefined;
  const [, first = "", last = "", firstLetter, lastLetter, step] = match;
  const from = firstLetter?.charCodeAt(0) ?? Number(first);
  const to = lastLetter?.charCodeAt(0) ?? Number(last);
  const stride = (Number(step) || 1) * (to < from ? -1 : 1);
  const width = /^0\d/.test(first) || /^0\d/.test(last) ? Math.max(first.length, last.length) : 0;
  return Array.from({ length: Math.min(Math.floor((to - from) / stride) + 1, MAX_WORDS) }, (_, index) => {
    const value = from + index * stride;
    return firstLetter ? String.fromCharCode(value) : String(value).padStart(width, "0");
  });
}

/** The words that the first pair of braces to close gives, or undefined when there is no such pair. */
function expandOnce(pattern: string): string[] | undefined {
  const open: number[][] = [];
  for (const { 0: token, index } of pattern.matchAll(/\\.|[{},]/gs)) {
    if (token === "{") open.push([index]);
    else if (token === ",") open.at(-1)?.push(index);
    const marks = token === "}" ? open.pop() : undefined;
    if (!marks) continue;
    const pieces = marks.map((mark, n) => pattern.slice(mark + 1, marks[n + 1] ?? index));
    const choices = pieces.length > 1 ? pieces : sequence(pieces.join(""));
    if (choices) return choices.map((choice) => pattern.slice(0, marks[0]) + choice + pattern.slice(index + 1));
  }
  return undefined;
}

/** Brace expansion of a pattern. What lies past the limit becomes one unknown word. */
export function expandBraces(pattern: string): string[] {
  const words = new Set<string>();
  const pending = [pattern];
  for (let steps = 0; steps < 2 * MAX_WORDS && pending.length > 0; steps++) {
    const word = pending.pop() ?? "";
    const choices = expandOnce(word);
    if (choices) pending.push(...choices.reverse());
    else words.add(word);
  }
  return pending.length > 0 ? [...words, UNKNOWN] : [...words];
}

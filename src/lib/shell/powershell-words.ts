/** Splits PowerShell into commands and their words. It knows quotes, comments and brackets, and no more of the grammar. */
import { UNKNOWN } from "./paths";

export interface Word {
  text: string;
  /** It begins without a quote, so it may be a command's name or a parameter. */
  isBare: boolean;
  /** A comma ties it to the word before. */
  continues: boolean;
}

export interface Statement {
  words: Word[];
  /** The files after `>` and `>>`. */
  outputs: string[];
  /** It is in braces or after `||`, so it may not run. */
  conditional: boolean;
  /** The variable that it sets, in lower case. */
  assigns?: string;
}

const QUOTED = /@'\r?\n[\s\S]*?(?:\n'@|$)|@"\r?\n[\s\S]*?(?:\n"@|$)|'[^']*(?:''[^']*)*'?|"(?:[^"`]+|`[\s\S]?|"")*"?/;
const BARE = /(?:\$\{[^{}\n]{1,200}\}|`[^\r\n]|[^\s'"`;|&(){},>])+/;
const TOKEN = new RegExp(
  [
    /(?<blank>[^\S\n]+|`\r?\n|<#[\s\S]*?(?:#>|$)|#.*|[\d*]>&\d)/.source,
    /(?<output>[\d*]?>>?)/.source,
    /(?<assigned>\$[\w:]+)[ \t]*(?<operator>[-+*/]?=)/.source,
    /(?<opening>\$\(|@?[({])/.source,
    `(?<word>(?:${QUOTED.source}|${BARE.source})+)`,
    /&&|\|\||[\s\S]/.source,
  ].join("|"),
  "gy",
);
const PIECE = new RegExp(`${QUOTED.source}|${BARE.source}`, "g");
const EXPANSION = /`([\s\S])|\$\{([^{}\n]{1,200})\}|\$((?:env:)?\w+)|\$\([^()]*\)?|\$$|""/gi;
/** A property or an element of a variable, or a list of arguments in one. */
const COMPUTED = /^(\$[\w:]+[.[]|@\w)/;
const MAX_VALUE = 4096;

function textOf(word: string, variables: ReadonlyMap<string, string>): string {
  if (COMPUTED.test(word)) return UNKNOWN;
  let room = MAX_VALUE;
  const expand = (text: string): string =>
    text.replace(EXPANSION, (match, escaped?: string, braced?: string, plain?: string) => {
      if (escaped || match === '""') return escaped ?? '"';
      const value = variables.get((braced ?? plain ?? "").toLowerCase()) ?? UNKNOWN;
      room -= value.length;
      return room < 0 ? UNKNOWN : value;
    });
  return word.replace(PIECE, (piece) => {
    if (piece.startsWith("'")) return piece.slice(1, -1).replaceAll("''", "'");
    if (/^@['"]/.test(piece)) return piece.slice(2, -2).trim();
    return expand(piece.startsWith('"') ? piece.slice(1, -1) : piece);
  });
}

/** In the order in which they run. `variables` is read as late as possible, so the caller can keep it up to date. */
export function* statementsOf(source: string, variables: ReadonlyMap<string, string>): Generator<Statement> {
  const begin = (conditional: boolean): Statement => ({ words: [], outputs: [], conditional });
  const outer: { statement: Statement; before: string; inBraces: boolean }[] = [];
  let [statement, before, inBraces] = [begin(false), "", false];
  const add = (text: string, isBare: boolean): void => {
    if (before === ">") statement.outputs.push(text);
    else statement.words.push({ text, isBare: isBare || before === "&", continues: before === "," });
    before = "";
  };
  for (const { 0: token, groups = {} } of source.matchAll(TOKEN)) {
    if (groups.blank || (token === "\n" && before === ",")) continue;
    if (groups.assigned) {
      statement.assigns = groups.assigned.slice(1).toLowerCase();
      if (groups.operator !== "=") add(UNKNOWN, false);
    } else if (groups.word) add(textOf(token, variables), !/^(@?['"]|\$)/.test(token));
    else if (groups.output) before = ">";
    else if (token === "," || token === "&") before = token;
    else if (groups.opening) {
      outer.push({ statement, before, inBraces });
      inBraces ||= token.endsWith("{") || statement.conditional;
      [statement, before] = [begin(inBraces), ""];
    } else {
      yield statement;
      const around = token === ")" || token === "}" ? outer.pop() : undefined;
      ({ statement, before, inBraces } = around ?? {
        statement: begin(inBraces || token === "||"),
        before: "",
        inBraces,
      });
      // Brackets stand for a value that only running them would give.
      if (around) add(UNKNOWN, false);
    }
  }
  yield statement;
}

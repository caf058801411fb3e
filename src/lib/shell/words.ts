import type { ParameterExpansionPart, Word, WordPart } from "unbash";
import { expandBraces } from "./braces";
import { expandGlob, matcher, quote, unquote } from "./glob";
import { readOptions } from "./options";
import { isKnown, type Survey, UNKNOWN } from "./paths";
import { type Scope, temporaryPath, valuesOf } from "./scope";

/** Marks where one field of a word ends and the next begins. */
const BREAK = "\ufffe";
const MAX_PATH = 4096;
const MAX_VALUE = 100_000;

function trim(value: string, operator: string, pattern: string): string {
  if (!isKnown(value + pattern) || value.length + pattern.length > 512) return UNKNOWN;
  const matches = matcher(pattern);
  for (let step = 0; step <= value.length; step++) {
    const length = operator.length === 1 ? step : value.length - step;
    const rest = value.length - length;
    if (operator.startsWith("#") && matches(value.slice(0, length))) return value.slice(length);
    if (operator.startsWith("%") && matches(value.slice(rest))) return value.slice(0, rest);
  }
  return value;
}

function parameter({ parameter: name, prefix, index, operation }: ParameterExpansionPart, scope: Scope): string[] {
  if (prefix) return [UNKNOWN];
  const all = valuesOf(scope, name);
  const values = name === "@" || index?.text === "@" ? all : [all[Number(index?.text ?? 0)] ?? UNKNOWN];
  if (!operation) return values;
  if (operation.type === "Remove") {
    return values.map((value) => trim(value, operation.operator, patternOf(operation.operand, scope, true)));
  }
  const isKept = operation.type === "Default" && !operation.operator.endsWith("+") && values[0];
  return isKept ? values : [UNKNOWN];
}

/** Whether a substitution is a `mktemp` in the temporary folder. With a bare template, it is one in the current folder. */
function isTemporary(text: string): boolean {
  const [, rest] = /^(?:\$\(|`)\s*mktemp\b([^;|&]*)[)`]$/.exec(text) ?? [];
  if (rest === undefined) return false;
  const { has, values, operands } = readOptions(rest.match(/\S+/g) ?? [], { valued: "p suffix" });
  const places = has("p") ? values("p") : has("t tmpdir") ? values("tmpdir").filter(Boolean) : operands;
  return places.every((place) => /^["']?(\/tmp\b|\$\{?TMPDIR\b)/.test(place));
}

function substitution(part: WordPart, scope: Scope): string[] {
  if (part.type === "ParameterExpansion") return parameter(part, scope);
  if (part.type === "SimpleExpansion") {
    return valuesOf(scope, part.text.slice(1)).slice(0, part.text === "$@" ? undefined : 1);
  }
  if (part.type === "ProcessSubstitution") return ["/dev/fd/63"];
  if (isTemporary(part.text)) return [temporaryPath()];
  return [/^(\$\(|`)\s*pwd\s*[)`]$/.test(part.text) ? scope.cwd : UNKNOWN];
}

function partPattern(part: WordPart, scope: Scope, whole: boolean): string {
  switch (part.type) {
    case "Literal":
      return part.text.replace(/\\./gs, (pair) => (pair === "\\\n" ? "" : pair));
    case "Glob":
      return /[$`'"]/.test(part.text) ? UNKNOWN : part.text;
    case "SingleQuoted":
    case "AnsiCQuoted":
      return quote(part.value);
    case "DoubleQuoted":
    case "LocaleString":
      return part.parts
        .map((child) => quote(child.type === "Literal" ? child.value : substitution(child, scope).join(BREAK)))
        .join("");
    case "BraceExpansion":
      return part.parts ? `{${part.parts.map((child) => partPattern(child, scope, whole)).join("")}}` : part.text;
    default: {
      const value = substitution(part, scope).join(" ");
      if (whole) return quote(value);
      return value.replace(/[\\{},~]/g, "\\$&").replace(/[ \t\n]+/g, BREAK);
    }
  }
}

function patternOf(word: Word, scope: Scope, whole: boolean): string {
  const parts = word.parts ?? [{ ...word, type: "Literal", text: word.text, value: word.value }];
  let pattern = "";
  for (const part of parts) {
    pattern += partPattern(part, scope, whole);
    if (pattern.length > MAX_VALUE) return UNKNOWN;
  }
  return pattern;
}

function expandTilde(pattern: string, scope: Scope): string {
  return pattern.replace(/^(\w+=)?~([^/]*)/, (_, assignment: string | undefined, user: string) => {
    const name = user === "" ? "HOME" : user === "+" ? "PWD" : user === "-" ? "OLDPWD" : "";
    return (assignment ?? "") + quote(valuesOf(scope, name).join(""));
  });
}

/** The value that an assignment gives: neither split nor matched against files. */
export function expandValue(word: Word, scope: Scope): string {
  return unquote(expandTilde(patternOf(word, scope, true), scope)).replaceAll(BREAK, " ");
}

/** The arguments that a word becomes. */
export function expandWord(word: Word, scope: Scope, survey: Survey): string[] {
  const pattern = patternOf(word, scope, false);
  if (pattern === "") return /['"]/.test(word.text) ? [""] : [];
  if (pattern.length > MAX_PATH) return unquote(pattern).split(BREAK);
  return expandBraces(pattern)
    .flatMap((choice) => expandTilde(choice, scope).split(BREAK))
    .filter((field) => field !== "")
    .flatMap((field) => (isKnown(field) ? expandGlob(field, scope.cwd, survey) : [unquote(field)]));
}

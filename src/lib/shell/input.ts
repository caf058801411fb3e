import type { Redirection } from "unbash";
import { UNKNOWN } from "./paths";
import { type Scope, valuesOf } from "./scope";
import { expandValue } from "./words";

/** The text that a heredoc or a here-string gives a command. */
export function inputOf(redirects: readonly Redirection[], scope: Scope): string | undefined {
  const input = redirects.findLast(({ operator }) => operator.startsWith("<"));
  if (input?.type === "HereString" && input.target) return expandValue(input.target, scope);
  if (input?.type !== "HereDoc") return undefined;
  if (input.delimiter?.quoted) return input.body.text;
  return input.body.text.replace(
    /\\([$`\\])|\$(\w+)|\$\{([^{}]*)\}|\$\([^()]*\)|`[^`]*`/g,
    (_, escaped?: string, plain?: string, braced?: string) =>
      escaped ?? valuesOf(scope, plain ?? braced ?? "")[0] ?? UNKNOWN,
  );
}

import { homedir, tmpdir } from "node:os";
import type { SyntaxNode } from "unbash";
import { UNKNOWN } from "./paths";

/** What one shell process remembers from one command to the next. */
export interface Scope {
  cwd: string;
  /** The folders that `pushd` has left. */
  folders: string[];
  /** Every value is a list, as an array is. `@` holds the positional parameters. */
  variables: Map<string, string[]>;
  exported: Set<string>;
  functions: Map<string, SyntaxNode>;
}

/** Somewhere in the temporary folder. The CLI may give a command a `TMPDIR` of its own. */
export const temporaryPath = (): string => `${tmpdir()}/${UNKNOWN}`;

export function newScope(cwd: string): Scope {
  const variables = new Map([
    ["HOME", [homedir()]],
    ["TMPDIR", [temporaryPath()]],
  ]);
  return { cwd, folders: [], variables, exported: new Set(variables.keys()), functions: new Map() };
}

export function fork(scope: Scope): Scope {
  return {
    cwd: scope.cwd,
    folders: [...scope.folders],
    variables: new Map(scope.variables),
    exported: new Set(scope.exported),
    functions: new Map(scope.functions),
  };
}

/** Goes on after one of several branches has run: what they disagree about is unknown. */
export function rejoin(scope: Scope, branches: Scope[]): void {
  const [first, ...others] = branches;
  if (!first) return;
  Object.assign(scope, first);
  for (const other of others) {
    if (other.cwd !== scope.cwd) scope.cwd = UNKNOWN;
    for (const [name, value] of scope.variables) {
      if (!Bun.deepEquals(value, other.variables.get(name))) scope.variables.delete(name);
    }
  }
}

export function valuesOf(scope: Scope, name: string): string[] {
  if (name === "PWD") return [scope.cwd];
  if (/^[1-9]\d*$/.test(name)) return [scope.variables.get("@")?.[Number(name) - 1] ?? UNKNOWN];
  return scope.variables.get(name) ?? [UNKNOWN];
}

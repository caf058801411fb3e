/**
 * Git may spell a file's name otherwise than the disk does. With `core.ignoreCase` it keeps the letter case that it
 * first saw, and with `core.precomposeUnicode` it writes "é" as one character where the disk may have two.
 */
import { join } from "node:path";
import { MIB, readRegularFile } from "../system/files";
import { asStored } from "../system/letter-case";
import { commonFolderOf } from "./git-folder";

export interface NameRules {
  ignoresCase: boolean;
  precomposes: boolean;
}

/** `git init` and `git clone` probe the disk, and write both settings into the repository's own file. */
export function nameRulesOf(repository: string): NameRules {
  let text = "";
  try {
    text = readRegularFile(join(commonFolderOf(repository), "config"), MIB)?.bytes.toString() ?? "";
  } catch {
    // Git will fail on it too.
  }
  const isOn = (key: string): boolean =>
    new RegExp(`^\\s*${key}\\s*(=\\s*(true|yes|on|1)\\s*)?([#;].*)?$`, "im").test(text);
  return { ignoresCase: isOn("ignorecase"), precomposes: isOn("precomposeunicode") };
}

/** The form in which git stores a new name. */
export const composed = ({ precomposes }: NameRules, name: string): string => (precomposes ? name.normalize() : name);

/** The same for two paths that git takes for one file. */
export const nameKey = (rules: NameRules, path: string): string =>
  rules.ignoresCase ? composed(rules, path).toLowerCase() : composed(rules, path);

/** Looks a path of ours up among paths that git has given. The exact spelling comes first. */
export function lookupIn<Value>(repository: string, byPath: Map<string, Value>): (path: string) => Value | undefined {
  const rules = nameRulesOf(repository);
  let byKey: Map<string, Value> | undefined;
  return (path) => {
    if (byPath.has(path) || !(rules.ignoresCase || rules.precomposes)) return byPath.get(path);
    byKey ??= new Map(byPath.entries().map(([one, value]) => [nameKey(rules, one), value]));
    return byKey.get(nameKey(rules, path));
  };
}

/** Gives the function that turns a name from git's output into a path, in the Unicode form that the disk has. */
export function pathsIn(repository: string): (name: string) => string {
  const { precomposes } = nameRulesOf(repository);
  return (name) => {
    const path = join(repository, name);
    return precomposes && name.normalize("NFD") !== name ? asStored(path) : path;
  };
}

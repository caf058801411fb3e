/** What a PowerShell command writes by its common cmdlets, its redirections and the programs that we know. */
import { homedir, tmpdir } from "node:os";
import { posix } from "node:path";
import { expandGlob } from "./glob";
import { inlineWrites } from "./inline";
import { attempt, isKnown, locate, type Survey, UNKNOWN } from "./paths";
import { type Statement, statementsOf, type Word } from "./powershell-words";
import { programWrites } from "./programs";

const MAX_SOURCE = 200_000;
const MAX_STATEMENTS = 5000;

type Action = "write" | "new" | "mkdir" | "rm" | "cp" | "mv" | "rename" | "cd" | "pushd" | "popd";

/** Each action, with its cmdlets and their aliases. */
const CMDLETS: [Action, RegExp][] = [
  ["write", /^((set|add|clear)-content|ac|clc|out-file|tee(-object)?|export-(csv|clixml)|epcsv)$/],
  ["new", /^(new-item|ni)$/],
  ["mkdir", /^(mkdir|md)$/],
  ["rm", /^(remove-item|ri|rm|rmdir|rd|del|erase)$/],
  ["cp", /^(copy-item|cpi|cp|copy)$/],
  ["mv", /^(move-item|mi|mv|move)$/],
  ["rename", /^(rename-item|rni|ren)$/],
  ["cd", /^(set-location|sl|cd|chdir)$/],
  ["pushd", /^(push-location|pushd)$/],
  ["popd", /^(pop-location|popd)$/],
];
/** The parameters that take no value. Any name may be cut short. */
const SWITCHES =
  "recurse force append nonewline noclobber notypeinformation passthru whatif confirm verbose debug asbytestream".split(
    " ",
  );
const NAMED =
  "path literalpath filepath destination newname name itemtype type value variable filter include exclude".split(" ");
/** The .NET methods that write. Their arguments are not followed. */
const METHOD = /^\[(system\.)?io\.file\]::(write|append|create|copy|replace|(move|delete))/;
/** `Env:`, `HKCU:` and the like hold no files. */
const OTHER_PROVIDER = /^\w{2,}:/;

/** Each value is a list, since `a, b` is one argument. */
function parametersOf(words: Word[]): { named: Map<string, string[]>; positional: string[][] } {
  const [named, positional] = [new Map<string, string[]>(), [] as string[][]];
  let [values, isAwaited] = [[] as string[], false];
  for (const { text, isBare, continues } of words) {
    const [, typed, attached] = (isBare && /^-([a-z]+)(?::(.*))?$/is.exec(text)) || [];
    if (typed) {
      const name = [...NAMED, ...SWITCHES].find((known) => known.startsWith(typed.toLowerCase())) ?? typed;
      values = attached ? [attached] : [];
      named.set(name, values);
      isAwaited = !attached && !SWITCHES.includes(name);
      continue;
    }
    if (!isAwaited && !continues) {
      values = [];
      positional.push(values);
    }
    values.push(text);
    isAwaited = false;
  }
  return { named, positional };
}

class Reader {
  readonly variables = new Map([
    ...["home", "env:home", "env:userprofile"].map((name) => [name, homedir()] as const),
    ...["env:temp", "env:tmp"].map((name) => [name, tmpdir()] as const),
    ["null", "/dev/null"],
    ["true", "true"],
    ["false", "false"],
  ]);
  readonly #left: string[] = [];

  constructor(
    private cwd: string,
    private readonly survey: Survey,
  ) {
    this.variables.set("pwd", cwd);
  }

  follow({ words, outputs, conditional, assigns }: Statement): void {
    const [first, ...rest] = words;
    this.survey.conditional = conditional;
    this.survey.program = "";
    for (const name of outputs) this.survey.write(this.#locate(name));
    if (first?.isBare) this.#run(first.text, rest);
    if (!assigns || assigns === "null") return;
    const isPlain = first && !first.isBare && rest.length === 0 && !conditional;
    this.variables.set(assigns, isPlain ? first.text : UNKNOWN);
  }

  /** Unlike in Git Bash, `/c/a` is on the current drive. */
  #spell(name: string): string {
    const path = name.replace(/^~(?=[\\/]|$)/, homedir).replaceAll("\\", "/");
    return /^\/(?!\/|dev\/null$)/.test(path) ? (/^[A-Z]:/.exec(this.cwd)?.[0] ?? "") + path : path;
  }

  #locate(name: string): string {
    return locate(this.cwd, this.#spell(name));
  }

  #run(command: string, words: Word[]): void {
    const name = posix.basename(command.replaceAll("\\", "/")).toLowerCase();
    const [action] = CMDLETS.find(([, names]) => names.test(name)) ?? [];
    const method = METHOD.exec(name);
    this.survey.program = name;
    this.survey.runsIn(this.cwd);
    if (action) this.#cmdlet(action, words);
    else if (method) this.survey.suspect(UNKNOWN, { effect: method[3] ? "remove" : "edit" });
    else {
      const [program, args] = [name.replace(/\.exe$/, ""), words.map(({ text }) => text)];
      programWrites(program, args, this.cwd, this.survey);
      inlineWrites(program, args, "", this.cwd, this.survey);
    }
  }

  #cmdlet(action: Action, words: Word[]): void {
    const { cwd, survey } = this;
    const { named, positional } = parametersOf(words);
    const isOn = (name: string): boolean => named.has(name) && named.get(name)?.[0] !== "false";
    if (isOn("whatif") || named.has("variable")) return;
    const [leaf] = named.get("name") ?? [];
    const isNarrowed = ["filter", "include", "exclude"].some((name) => named.has(name));
    const hasWildcards = !named.has("literalpath") && !["new", "mkdir"].includes(action);
    // Without a path, it takes its files from the pipeline.
    const given = named.get("path") ?? named.get("literalpath") ?? named.get("filepath") ?? positional.shift();
    const paths = (given ?? [leaf ? "." : UNKNOWN])
      .filter((name) => !OTHER_PROVIDER.test(name))
      .map((name) => this.#spell(name))
      .flatMap((name) => (hasWildcards && isKnown(name) ? expandGlob(name, cwd, survey) : [name]))
      .map((name) => (isNarrowed ? `${name}/${UNKNOWN}` : leaf ? `${name}/${this.#spell(leaf)}` : name));
    const [second = "."] = named.get("destination") ?? named.get("newname") ?? positional[0] ?? [];
    const isFolder = action === "mkdir" || /^d/i.test((named.get("itemtype") ?? named.get("type"))?.[0] ?? "");
    const like = (program: string, ...operands: string[]): void =>
      programWrites(program, [...(isOn("recurse") ? ["-r"] : []), "--", ...operands], cwd, survey);
    if (action === "cd" || action === "pushd" || action === "popd") this.#enter(action, paths[0] ?? UNKNOWN);
    else if (isFolder) like("mkdir", ...paths);
    else if (action === "rm") like("rm", ...paths);
    else if (action === "cp" || action === "mv") like(action, ...paths, this.#spell(second));
    else if (action === "rename")
      for (const path of paths) like("mv", path, `${posix.dirname(path)}/${posix.basename(this.#spell(second))}`);
    else for (const path of paths) survey.write(locate(cwd, path));
  }

  #enter(action: Action, name: string): void {
    if (action === "pushd") this.#left.push(this.cwd);
    const folder = action === "popd" ? (this.#left.pop() ?? this.cwd) : locate(this.cwd, name);
    this.cwd = this.survey.conditional || name === "-" ? UNKNOWN : folder;
    this.variables.set("pwd", this.cwd);
  }
}

export function followPowerShell(source: string, cwd: string, survey: Survey): void {
  const reader = new Reader(cwd, survey);
  for (const statement of statementsOf(source.slice(0, MAX_SOURCE), reader.variables).take(MAX_STATEMENTS))
    attempt(() => reader.follow(statement));
}

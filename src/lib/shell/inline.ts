// What a script in another language plainly writes. This goes by patterns, so it is a guess.
import { readOptions } from "./options";
import { locate, type Survey, type Target, UNKNOWN } from "./paths";

/** Each interpreter, the options whose value is a script, and its other options that take a value. */
const INTERPRETERS: [name: RegExp, script: string, valued: string][] = [
  [/^(python|pypy)[\d.]*$/, "c", "m W X"],
  [/^(node|nodejs|bun|tsx)$/, "e eval p print", "r require import input-type"],
  [/^ruby$/, "e", "r I"],
  [/^perl$/, "e E", "I M m"],
  [/^php$/, "r", "d"],
];

/** One argument, with at most one level of brackets inside it. */
const ARGUMENT = String.raw`((?:[^(),\n]|\([^()\n]{0,200}\)){1,200}?)`;
/** What stands before a method's dot. */
const RECEIVER = String.raw`(?<![\w.])([\w.]{0,60}(?:\([^()\n]{0,200}\))?)`;
const MODE = `["'](?:[wax][bt+]*|r[bt]?\\+[bt]?)["']`;
const call = (names: string): RegExp => new RegExp(String.raw`\b(?:${names})\(\s*${ARGUMENT}\s*[,)]`, "g");

/** The first group is the path. */
const PATTERNS: [RegExp, Target["effect"]][] = [
  [new RegExp(String.raw`\bopen(?:Sync)?\(\s*${ARGUMENT}\s*,(?:[^()\n]{0,80}mode\s*=)?\s*${MODE}`, "g"), "edit"],
  [
    new RegExp(String.raw`${RECEIVER}\.(?:write_(?:text|bytes)\(|open\(\s*(?:mode\s*=\s*)?${MODE}\s*[,)])`, "g"),
    "edit",
  ],
  [call(String.raw`(?:write|append)File(?:Sync)?|createWriteStream|(?:Bun|File|IO)\.write|file_put_contents`), "edit"],
  [new RegExp(String.raw`\b(?:input|FileInput)\(\s*${ARGUMENT}\s*,[^\n]{0,80}inplace\s*=\s*(?:True|1)`, "g"), "edit"],
  [new RegExp(String.raw`\bshutil\.copy\w*\([^,\n]{1,200},\s*${ARGUMENT}\s*[,)]`, "g"), "edit"],
  [/\bopen\b[ (][\w $]{1,40},\s*["']>>?(?::[^"'\n]{1,40})?["']\s*,\s*("[^"\n]*"|'[^'\n]*'|\$\w+)/g, "edit"],
  [call(String.raw`os\.(?:remove|unlink)|shutil\.rmtree|(?:unlink|rm)Sync|File\.delete`), "remove"],
  [new RegExp(String.raw`${RECEIVER}\.unlink\(\s*(?:\)|missing_ok)`, "g"), "remove"],
  [call(String.raw`os\.(?:rename|replace)|shutil\.move|renameSync|File\.rename`), "move"],
];

/** The path that an expression gives: a string, `Path` of one, or a variable that is set once to either. */
function pathIn(expression: string, source: string, depth = 0): string {
  const bare = expression.trim().replace(/^(?:pathlib\.)?Path\((.*)\)$/, "$1");
  const [, , text] = /^[rf]?(["'`])([^"'`\\]*)\1$/.exec(bare) ?? [];
  if (text !== undefined) return text.replace(/[$#]?\{.*\}|\$\w+/g, UNKNOWN);
  if (depth > 2 || !/^\$?\w+$/.test(bare)) return UNKNOWN;
  const values = [...source.matchAll(new RegExp(String.raw`(?<![\w.])${RegExp.escape(bare)} *=(?!=)([^;\n]*)`, "g"))];
  return values.length === 1 ? pathIn(values[0]?.[1] ?? "", source, depth + 1) : UNKNOWN;
}

const MAX_SOURCE = 200_000;
const MAX_MATCHES = 100;

/** `input` is the program's standard input, where the command spells it out. */
export function inlineWrites(program: string, args: string[], input: string, cwd: string, survey: Survey): void {
  const [, script, valued] = INTERPRETERS.find(([name]) => name.test(program)) ?? [];
  if (!script) return;
  const { has, values, operands } = readOptions(args, { valued: `${script} ${valued}`, ordered: true });
  const [file = "-"] = operands;
  const given = file === "-" ? input : survey.texts.get(locate(cwd, file));
  const source = (has(script) ? values(script).join("\n") : (given ?? "")).slice(0, MAX_SOURCE);
  for (const [pattern, effect] of PATTERNS) {
    for (const [, path = ""] of source.matchAll(pattern).take(MAX_MATCHES)) {
      if (!/^(sys\.std(out|err)\.fileno\(\)|Bun\.std(out|err)|[12])$/.test(path))
        survey.suspect(locate(cwd, pathIn(path, source)), { effect });
    }
  }
}

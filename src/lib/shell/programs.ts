import { isAbsolute } from "node:path";
import { copyWrites } from "./copies";
import { gitWrites } from "./git";
import { likelyFiles } from "./likely";
import { readOptions } from "./options";
import { exists, isLink, locate, type Survey, UNKNOWN } from "./paths";

function withBackups(files: string[], suffix: string | undefined): string[] {
  return suffix && !suffix.includes("*") ? files.flatMap((file) => [file, file + suffix]) : files;
}

function sedFiles(args: string[]): string[] {
  const spelled = args.map((arg) => arg.replace(/^--i[n\-place]*(?==|$)/, "--in-place"));
  // BSD sed takes the suffix as an argument of its own: `-i ''`, `-i .bak`.
  const at = args.findIndex((arg) => /^-[Ernsu]*[iI]$/.test(arg));
  if (at >= 0 && args[at + 2] && /^(\.\w+)?$/.test(args[at + 1] ?? "") && !readOptions(args.slice(0, at)).has("e f")) {
    spelled.splice(at, 2, args.slice(at, at + 2).join(""));
  }
  const options = readOptions(spelled, { valued: "e expression f file l line-length", attached: "iI" });
  if (!options.has("i I in-place")) return [];
  return withBackups(options.operands.slice(options.has("e expression f file") ? 0 : 1), options.value("i I in-place"));
}

function perlFiles(args: string[]): string[] {
  const options = readOptions(args, { valued: "e E I", attached: "iMmFxCdDV", ordered: true });
  if (!options.has("i") || options.has("c")) return [];
  return withBackups(options.operands.slice(options.has("e E") ? 0 : 1), options.value("i"));
}

function awkFiles(args: string[]): string[] {
  const options = readOptions(args, { valued: "i include f file e source v assign F", ordered: true });
  if (!options.values("i include").some((name) => name.startsWith("inplace"))) return [];
  return options.operands.slice(options.has("f file e source") ? 0 : 1).filter((name) => !/^\w+=/.test(name));
}

function patchFiles(args: string[]): string[] {
  const options = readOptions(args, { valued: "p strip i input o output d directory r reject-file F fuzz z B D V" });
  if (options.has("dry-run C check")) return [];
  const file = options.value("o output") ?? options.operands[0] ?? `./${UNKNOWN}`;
  return file === "-" ? [] : [isAbsolute(file) ? file : `${options.value("d directory") ?? "."}/${file}`];
}

function removalWrites(args: string[], cwd: string, survey: Survey): void {
  const options = readOptions(args);
  for (const name of options.operands) {
    const path = locate(cwd, name);
    const isTree = survey.isFolder(path) && (!isLink(path) || name.endsWith("/"));
    if (!isTree || options.has("r R recursive")) survey.write(path, { recursive: isTree, effect: "remove" });
  }
}

/** A file that is there already only gets a new time, which is no change. */
function touchWrites(args: string[], cwd: string, survey: Survey): void {
  const { has, operands } = readOptions(args, { valued: "d date r reference t A" });
  if (has("c no-create")) return;
  for (const path of operands.map((name) => locate(cwd, name))) if (!exists(path)) survey.write(path);
}

function chmodWrites(args: string[], cwd: string, survey: Survey): void {
  // A mode may look like an option: `chmod -x a`.
  const names = args.filter((arg) => !/^(-[RfvchHLP]+|--.*)$/.test(arg));
  const files = names.slice(args.some((arg) => arg.startsWith("--reference=")) ? 0 : 1);
  for (const path of files.map((name) => locate(cwd, name))) if (!survey.isFolder(path)) survey.write(path);
}

/** The single files that a program writes. */
function filesOf(program: string, args: string[]): string[] {
  switch (program) {
    case "tee":
    case "sponge":
      return readOptions(args).operands;
    case "sed":
      return sedFiles(args);
    case "perl":
      return perlFiles(args);
    case "ruby":
      return perlFiles(args.filter((arg) => !/^-r./.test(arg)));
    case "awk":
    case "gawk":
      return awkFiles(args);
    case "patch":
      return patchFiles(args);
    case "truncate":
      return readOptions(args, { valued: "s size r reference" }).operands;
    case "dd":
      return args.filter((arg) => arg.startsWith("of=")).map((arg) => arg.slice("of=".length));
    case "sort":
      return readOptions(args, { valued: "o output k key t field-separator S T" }).values("o output");
    default:
      return [];
  }
}

/** Records what a program writes by the arguments that it is given. */
export function programWrites(name: string, args: string[], cwd: string, survey: Survey): void {
  // Homebrew installs the GNU programs with a `g` in front.
  const program = name.replace(/^g(?=(sed|cp|mv|rm|ln|tee|install|truncate|dd|sort)$)/, "");
  survey.program = program;
  survey.runsIn(cwd);
  if (args[0] === "--help" || args[0] === "--version") return;
  if (program === "git") gitWrites(args, cwd, survey);
  else if (["cp", "mv", "install", "ln"].includes(program)) copyWrites(program, args, cwd, survey);
  else if (program === "mkdir") {
    for (const folder of readOptions(args, { valued: "m mode" }).operands) survey.makeFolder(locate(cwd, folder));
  } else if (program === "rm" || program === "unlink") removalWrites(args, cwd, survey);
  else if (program === "touch") touchWrites(args, cwd, survey);
  else if (program === "chmod") chmodWrites(args, cwd, survey);
  else for (const file of filesOf(program, args)) survey.write(locate(cwd, file));
  for (const file of likelyFiles(program, args)) survey.suspect(locate(cwd, file));
  if (!["echo", "printf", "ls", "cat", "mkdir", "rm", "true", "set"].includes(program)) survey.uncertain = true;
}

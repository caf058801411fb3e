import { readOptions } from "./options";
import { UNKNOWN } from "./paths";

const VIM_SAVE = /(^|[+|:])\s*(wq?a?|x|up(date)?)!?\s*(\||$)/;
const AWK_REDIRECTION = /\bprintf?\b(?:"[^"]*"|[^;}"(]){0,200}?>\s*"([^"]+)"/g;
/** A `w` after an address or a substitution, at the start of a line of the script. */
const SED_WRITE = /^(?:[\d,$]|\/(?:\\.|[^\\/\n])*\/){0,20}(?:s(?:\/(?:\\.|[^\\/\n])*){2}\/[gp]*)? ?w (\S+)$/gm;

const captures = (texts: string[], pattern: RegExp): string[] =>
  texts.flatMap((text) => [...text.matchAll(pattern)].map(([, file = ""]) => file));

function filesOf(program: string, args: string[]): string[] {
  const options = (valued: string) => readOptions(args, { valued });
  switch (program) {
    case "ed":
    case "ex":
      return options("c p").operands;
    case "vi":
    case "vim":
    case "nvim":
      return args.some((arg) => VIM_SAVE.test(arg)) ? options("c cmd u i S").operands : [];
    case "sd":
      return options("f n").has("p preview") ? [] : options("f flags n").operands.slice(2);
    case "yq":
      return options("o p I").has("i inplace in-place") ? args.slice(-1) : [];
    case "sed": {
      const { has, values, operands } = options("e expression f file");
      const scripts = has("e expression f file") ? values("e expression") : operands.slice(0, 1);
      return captures(scripts, SED_WRITE);
    }
    case "awk":
    case "gawk":
      return captures(args, AWK_REDIRECTION);
    case "curl":
      return options("o output H d X u w A").values("o output");
    case "wget":
      return options("O output-document").values("O output-document");
    case "rsync": {
      const { has, operands } = options("e rsh f filter exclude include");
      const last = operands.at(-1) ?? "";
      if (operands.length < 2 || has("n dry-run list-only") || /^[^/]*:/.test(last)) return [];
      return [last.endsWith("/") ? last + UNKNOWN : last];
    }
    case "tar": {
      // The first argument is options, with or without a dash.
      const spelled = args.map((arg, at) => (at === 0 ? arg.replace(/^(?!-)/, "-") : arg));
      const { has, value } = readOptions(spelled, { valued: "f file C directory" });
      return has("x extract") && !has("O to-stdout") ? [`${value("C directory") ?? "."}/${UNKNOWN}`] : [];
    }
    case "unzip":
      return options("d").has("l t p c v z Z") ? [] : [`${options("d").value("d") ?? "."}/${UNKNOWN}`];
    default:
      return [];
  }
}

/** The files that a program may write: that depends on its script, an archive or the network. */
export const likelyFiles = (program: string, args: string[]): string[] =>
  filesOf(program, args).filter((name) => !/^[-+]/.test(name));

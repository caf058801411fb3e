export interface Grammar {
  /** The options that take a value, with spaces between them: a letter, or a long name. */
  valued?: string;
  /** The letters whose value is the rest of their argument, which may be empty: `-i.bak`. */
  attached?: string;
  /** The first operand ends the options. */
  ordered?: boolean;
}

export interface Options {
  operands: string[];
  /** How many operands came before `--`, if there was one. */
  separator: number | undefined;
  /** These take names with spaces between them, as a grammar does. */
  has(names: string): boolean;
  value(names: string): string | undefined;
  values(names: string): string[];
}

/** Reads arguments as getopt does. `util.parseArgs` has no optional values, on which `sed -i` depends. */
export function readOptions(args: string[], { valued = "", attached = "", ordered = false }: Grammar = {}): Options {
  const takesValue = new Set(valued.split(" "));
  const given: [name: string, value: string][] = [];
  const operands: string[] = [];
  let separator: number | undefined;
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] ?? "";
    if (separator !== undefined || (ordered && operands.length > 0) || !/^-./s.test(arg)) operands.push(arg);
    else if (arg === "--") separator = operands.length;
    else if (arg.startsWith("--")) {
      const [name = "", ...value] = arg.slice(2).split("=");
      given.push([name, value.length === 0 && takesValue.has(name) ? (args[++at] ?? "") : value.join("=")]);
    } else {
      for (let column = 1; column < arg.length; column++) {
        const letter = arg.charAt(column);
        const rest = arg.slice(column + 1);
        if (takesValue.has(letter)) given.push([letter, rest || (args[++at] ?? "")]);
        else if (attached.includes(letter)) given.push([letter, rest]);
        else {
          given.push([letter, ""]);
          continue;
        }
        break;
      }
    }
  }
  const values = (names: string): string[] => {
    const wanted = names.split(" ");
    return given.filter(([name]) => wanted.includes(name)).map(([, value]) => value);
  };
  return {
    operands,
    separator,
    values,
    has: (names) => values(names).length > 0,
    value: (names) => values(names).at(-1),
  };
}

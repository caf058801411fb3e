import { readOptions } from "./options";

interface Wrapper {
  valued?: string;
  /** Options with which the command is not run. */
  inert?: string;
  /** Options that name the folder to run in. */
  chdir?: string;
  /** How many operands come before the command. */
  skip?: number;
}

const WRAPPERS: ReadonlyMap<string, Wrapper> = new Map<string, Wrapper>([
  ["builtin", {}],
  ["busybox", {}],
  ["command", { inert: "v V" }],
  ["doas", { valued: "u C" }],
  ["env", { valued: "u unset C chdir", chdir: "C chdir" }],
  ["exec", { valued: "a" }],
  ["nice", { valued: "n adjustment" }],
  ["nohup", {}],
  ["setsid", {}],
  ["stdbuf", { valued: "i o e input output error" }],
  ["sudo", { valued: "u user g group p prompt C D chdir h R r T t U", inert: "l list v V", chdir: "D chdir" }],
  ["time", { valued: "f format o output" }],
  ["timeout", { valued: "s signal k kill-after", skip: 1 }],
]);

export interface Wrapped {
  argv: string[];
  folder: string | undefined;
  environment: [name: string, value: string][];
}

/** The command that a program such as `sudo` runs, or undefined for any other program. */
export function unwrap(program: string, args: string[]): Wrapped | undefined {
  const wrapper = WRAPPERS.get(program);
  if (!wrapper) return undefined;
  const options = readOptions(args, { valued: wrapper.valued, ordered: true });
  const argv = wrapper.inert && options.has(wrapper.inert) ? [] : options.operands.slice(wrapper.skip);
  const environment: Wrapped["environment"] = [];
  for (const arg of argv) {
    const [, name, value = ""] = /^(\w+)=(.*)/s.exec(arg) ?? [];
    if (!name) break;
    environment.push([name, value]);
  }
  return { argv: argv.slice(environment.length), folder: wrapper.chdir && options.value(wrapper.chdir), environment };
}

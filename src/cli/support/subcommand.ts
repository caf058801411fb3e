import { stripVTControlCharacters } from "node:util";
import { type ArgsDef, type CommandDef, defineCommand, type ParsedArgs } from "citty";
import { codeOf } from "../../lib/system/errors";

/** The command line itself is wrong: exit code 2. */
export class UsageError extends Error {}

export interface Subcommand {
  definition: CommandDef;
  args: ArgsDef;
  examples: string[];
  /** What the words after `--` are: a program's own command line, or more positional arguments. */
  passesOn: boolean;
}

export function subcommand<const Args extends ArgsDef>(command: {
  name: string;
  description: string;
  hidden?: boolean;
  args: Args;
  examples?: string[];
  passesOn?: boolean;
  /** `rest` is what followed `--`. */
  run(args: ParsedArgs<Args>, rest: string[]): unknown;
}): Subcommand {
  const { name, description, hidden = false, args, examples = [], passesOn = false } = command;
  const run = ({ args, data }: { args: ParsedArgs<Args>; data?: string[] }): unknown => command.run(args, data ?? []);
  const definition = defineCommand({ meta: { name, description, hidden }, args, run }) as CommandDef;
  return { definition, args, examples, passesOn };
}

export const JSON_FLAG = { type: "boolean", description: "Print JSON" } as const;

/** Throws the error of a write to stdout, unless the reader has just had enough, as `head` does. */
export function unlessReaderLeft(error: unknown): void {
  if (codeOf(error) !== "EPIPE") throw error;
}

/** Data goes to stdout, with colours only on a terminal and without NO_COLOR. */
export function print(text: string): void {
  const coloured = process.stdout.isTTY && !process.env.NO_COLOR;
  if (!process.stdout.listenerCount("error")) process.stdout.on("error", unlessReaderLeft);
  process.stdout.write(`${coloured ? text : stripVTControlCharacters(text)}\n`);
}

export const printJson = (value: unknown): void => print(JSON.stringify(value, null, 2));

/** Messages go to stderr. */
export function say(text: string): void {
  process.stderr.write(`claudecode-nvim: ${stripVTControlCharacters(text)}\n`);
}

export function table(rows: string[][]): string {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const padded = (row: string[]): string[] => row.map((cell, column) => cell.padEnd(width(column)));
  return rows.map((row) => padded(row).join("  ").trimEnd()).join("\n");
}

export function parsePort(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (!/^\d{1,5}$/.test(text)) throw new UsageError(`--port takes a number, not "${text}".`);
  return Number(text);
}

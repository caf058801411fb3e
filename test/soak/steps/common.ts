import { readFileSync } from "node:fs";
import { until } from "../../support/until";
import { SLOTS, type World } from "../world";

/** A step yields wherever a fault may strike. After one it goes on as far as it can, and expects less. */
export type Step = (world: World, path: string) => AsyncGenerator<void>;

export const PROPOSAL = `local review = require("claudecode.features.proposals.registry").list()[1]
  if not (review and review.opened) then return false end
  vim.api.nvim_set_current_win(review.win)`;
export const typeUnder = (title: string) => `vim.fn.search("^${title}$", "cw"); vim.cmd("normal! o" .. ...)`;

export const read = (path: string) => readFileSync(path, "utf8");
export const show = (world: World, path: string) => world.user(`vim.cmd("hide buffer " .. vim.fn.bufadd(...))`, path);

export function claudesVersion(world: World, path: string): { text: string; word: string } {
  const word = `claude ${world.count("changes of Claude's")}.`;
  return { word, text: read(path).replace(new RegExp(`^(slot ${world.random(SLOTS)}).*`, "m"), `$1 ${word}`) };
}

export function followed(world: World, path: string, word: string, isThere = true): Promise<unknown> {
  return until(
    `the buffer to follow "${word}"`,
    async () => world.isCut || (await world.text(path)).includes(word) === isThere,
  );
}

export function markSaved(world: World, path: string, text: string): void {
  for (const line of world.typed.keys()) if (text.includes(`${line}\n`)) world.typed.set(line, { path, saved: true });
}

export async function typeInFile(world: World, path: string): Promise<void> {
  const line = `typed in a file ${world.count("lines typed in files")}`;
  const code = `local line, path = ...
    vim.api.nvim_buf_call(vim.fn.bufadd(path), function() vim.cmd("keepjumps normal! ggo" .. line) end)
    return true`;
  if (await world.user(code, line, path)) world.typed.set(line, { path });
}

export async function* change(world: World, path: string): AsyncGenerator<void, string> {
  const { text, word } = claudesVersion(world, path);
  const end = await world.claude.begin(path);
  yield;
  world.write(path, text);
  if (world.random(2)) await typeInFile(world, path);
  yield;
  await end();
  yield;
  await followed(world, path, word);
  return word;
}

/** Writes a comment on a line of the current buffer. */
export async function comment(world: World): Promise<void> {
  const word = world.words.make("comment");
  if (!(await world.user(`vim.cmd(...) return true`, `${1 + world.random(20)}ClaudeCodeComment ${word}`))) return;
  world.words.comments.set(word, { isStored: !(await world.wasTold(word)) });
  world.count("comments");
}

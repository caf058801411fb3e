import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { Editor } from "../support/editor";
import { treeOf } from "../support/history";
import { isRunning } from "../support/processes";
import type { Sandbox } from "../support/sandbox";
import { until } from "../support/until";
import { SoakClaude } from "./claude";

export const FAULTS = ["binary killed", "client killed", "Neovim killed", "server stopped"] as const;
export type Fault = (typeof FAULTS)[number];

export const SLOTS = 4;
/** The user types under `file` and `proposal`, and Claude changes the slots. */
const TEXT = ["file", "proposal", ...Array.from({ length: SLOTS }, (_, slot) => `slot ${slot}`)]
  .map((title, index) => `${title}\n${index} a\n${index} b\n${index} c\n`)
  .join("");

const BUFFERS = `return vim.tbl_map(function(buf)
    return { name = vim.api.nvim_buf_get_name(buf), text = table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, false), "\\n") .. "\\n" }
  end, vim.tbl_filter(function(buf) return vim.bo[buf].buftype ~= "quickfix" end, vim.api.nvim_list_bufs()))`;

/** A real Neovim, its binary and a Claude, with the record of what the user has typed. */
export class World {
  readonly paths: string[];
  readonly counts: Record<string, number> = {};
  /** By line: the file that it belongs in, or undefined while it is only in a proposal. */
  readonly typed = new Map<string, { path?: string; saved?: boolean }>();
  editor!: Editor;
  claude!: SoakClaude;
  fault: Fault | undefined;
  #binary = 0;
  #state: number;

  constructor(
    readonly box: Sandbox,
    seed: number,
  ) {
    this.#state = seed;
    this.paths = ["a.txt", "b c.txt", "deep/d.txt"].map((name) => box.write(name, TEXT));
    box.commit();
  }

  /** From 0 to below `limit`. */
  random(limit: number): number {
    return Bun.hash.xxHash32(String(this.#state++), 1) % limit;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.random(choices.length)]!;
  }

  /** Gives the new count. */
  count(name: string): number {
    this.counts[name] = (this.counts[name] ?? 0) + 1;
    return this.counts[name];
  }

  async start(): Promise<void> {
    this.editor = await Editor.start(this.box);
    // The handler stands for a user who answers W12 with "OK": after a crash, Neovim asks as it does without us.
    await this.editor.command("set noswapfile | autocmd FileChangedShell * :");
    for (const path of this.paths) await this.editor.edit(path);
    await this.#connect();
  }

  async #connect(): Promise<void> {
    this.#binary = this.editor.binaries()[0]!;
    this.claude = await SoakClaude.start(this.box, this.editor.lock);
    const sessions = () => this.editor.lua<unknown[]>(`return require("claudecode").sessions()`);
    await until(
      "the new Claude to be the only one",
      async () => (await sessions()).length === 1 && this.editor.isConnected(),
    );
    this.count("connections");
  }

  /** Lua for the user's part. Gives undefined where Neovim is killed before it answers. */
  async user<T = any>(code: string, ...args: unknown[]): Promise<T | undefined> {
    return this.fault === "Neovim killed" ? undefined : this.editor.lua(code, ...args);
  }

  /** Does not wait for the effect, so that it races with whatever comes next. */
  strike(fault: Fault): void {
    this.fault = fault;
    this.count(fault);
    if (fault === "binary killed") process.kill(this.#binary, "SIGKILL");
    else if (fault === "client killed") this.claude.kill();
    else if (fault === "Neovim killed") this.editor.process.kill("SIGKILL");
    else void this.editor.command("ClaudeCodeStop");
  }

  /** Brings all back after a fault, checking what it left. */
  async recover(): Promise<void> {
    const { fault, editor, box } = this;
    this.claude.kill();
    if (fault !== "client killed") await until("the binary to end", () => !isRunning(this.#binary));
    if (fault === "Neovim killed" || fault === "server stopped")
      await until("the lock file to go", () => !box.locks().length);
    if (fault === "Neovim killed") {
      for (const [line, { saved }] of this.typed) if (!saved) this.typed.delete(line); // that is the swap file's job
      await this.start();
    } else {
      if (fault !== "client killed") {
        // It may also have given up after several crashes, and then starts anew.
        await until(
          "a new binary",
          async () => (await editor.lua(`return require("claudecode").start(false)`)) && editor.binaries().length,
        );
        editor.lock = await until("the lock file", () => box.locks()[0]);
      }
      await this.#connect();
      await this.#reviewsGone();
      await editor.command("ClaudeCodeCloseAllDiffs");
      await this.#expectTyped(true);
      // The user has seen where their text is, and goes back to what is on disk.
      for (const [line, { saved }] of this.typed) if (!saved) this.typed.delete(line);
      await this.#dropKept();
      await editor.command("cclose | silent only");
      for (const path of this.paths)
        await editor.lua(`vim.cmd("hide buffer " .. vim.fn.bufadd(...)); vim.cmd("edit!")`, path);
    }
    // A write whose hooks were lost counts as the user's, and a revert would rightly refuse to cross it.
    await this.editor.command("ClaudeCodeKeep all");
    this.fault = undefined;
  }

  /** What has to hold between any two steps. */
  async check(): Promise<void> {
    const { editor, box } = this;
    await this.#reviewsGone();
    await this.#expectTyped(false);
    await this.#dropKept();
    const names = (await editor.lua<{ name: string }[]>(BUFFERS)).map(({ name }) => name);
    assert.deepEqual(names.sort(), this.paths.toSorted(), "buffers were left");
    const [windows, diff, error] = await editor.lua(`return { #vim.api.nvim_list_wins(), vim.wo.diff, vim.v.errmsg }`);
    assert.deepEqual({ windows, diff, error }, { windows: 1, diff: false, error: "" });
    assert.deepEqual(this.claude.client.strays, [], "a request was answered twice");
    assert.deepEqual(readdirSync(box.lockDir), [basename(editor.lock.path)], "lock files were left");
    assert.deepEqual(Object.keys(treeOf(box)), ["a.txt", "b c.txt", "deep/d.txt"]);
    const notes = await editor.lua<{ text: string; level: number }[]>(
      "local notes = _G.notes; _G.notes = {}; return notes",
    );
    const errors = notes.filter(
      ({ text, level }) => level > 3 && !/keeps dying|binary crashed|not running|Could not send/.test(text),
    );
    assert.deepEqual(errors, [], "an error was shown");
  }

  async text(path: string): Promise<string> {
    return `${(await this.editor.lines(path))?.join("\n")}\n`;
  }

  #reviewsGone(): Promise<unknown> {
    return until(
      "the review to go",
      async () =>
        !(await this.editor.lua<{ name: string }[]>(BUFFERS)).some(({ name }) => name.includes("write guard")),
    );
  }

  /** A file's line is in its buffer, and on disk once saved. After a fault, and for a proposal's, any buffer will do. */
  async #expectTyped(anywhere: boolean): Promise<void> {
    const buffers = await this.editor.lua<{ name: string; text: string }[]>(BUFFERS);
    const disk = new Map(this.paths.map((path) => [path, readFileSync(path, "utf8")]));
    for (const [line, { path, saved }] of this.typed) {
      const times = (text = "") => text.split(`${line}\n`).length - 1;
      if (saved) assert.equal(times(disk.get(path!)), 1, `"${line}" is not once in the file ${path}`);
      if (path && !anywhere)
        assert.equal(
          times(buffers.find(({ name }) => name === path)?.text),
          1,
          `"${line}" is not once in the buffer of ${path}`,
        );
      else assert(saved || buffers.some(({ text }) => times(text)), `"${line}" is lost`);
    }
  }

  async #dropKept(): Promise<void> {
    for (const [line, { path }] of this.typed) if (!path) this.typed.delete(line);
    await this.editor.lua(`for _, buf in ipairs(vim.api.nvim_list_bufs()) do
      if vim.fn.bufname(buf):find("your edited proposal") then vim.cmd("bwipeout! " .. buf) end
    end`);
  }
}

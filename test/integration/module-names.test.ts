// Lua modules are named by strings and load on first use, so a move could break one silently.
// contract.test.ts checks that each call which the binary names is there.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Editor, PLUGIN, Sandbox } from "../support";

const box = new Sandbox();
let editor: Editor;

beforeAll(async () => {
  editor = await Editor.bare(box);
});

afterAll(() => box[Symbol.asyncDispose]());

/** Each match of the pattern in these files, as its groups. */
function matchesIn(glob: string, pattern: RegExp): string[][] {
  const texts = [...new Bun.Glob(glob).scanSync(PLUGIN)].map((file) => readFileSync(join(PLUGIN, file), "utf8"));
  return texts.flatMap((text) => [...text.matchAll(pattern)].map((match) => match.slice(1)));
}

/** Runs Lua that calls `check(type, module, key...)`, and expects each value to be there with that type. */
async function expectAllThere(atLeast: number, code: string, ...args: unknown[]): Promise<void> {
  const { count, missing } = await editor.lua(
    `local count, missing = 0, {}
    local function check(kind, name, ...)
      local module = require(name)
      count = count + 1
      if type(vim.tbl_get(module, ...)) ~= kind then table.insert(missing, table.concat({ name, ... }, " ")) end
    end
    ${code}
    return { count = count, missing = missing }`,
    ...args,
  );
  expect(missing).toEqual([]);
  expect(count).toBeGreaterThanOrEqual(atLeast);
}

test("every area of the calls table has calls", () =>
  expectAllThere(
    14,
    `for _, name in pairs(require("claudecode.app.calls").areas) do check("table", name, "calls") end`,
  ));

test("every command has its function, and its completion", () =>
  expectAllThere(
    31,
    `for _, command in ipairs(require("claudecode.app.commands").list) do
      check("function", command.run[1], "commands", command.run[2])
      if type(command.complete) == "string" then check("function", command.run[1], command.complete) end
    end`,
  ));

test("every provider that the option allows is there", () =>
  expectAllThere(
    5,
    `local option = vim.iter(require("claudecode.config.options")):find(function(o) return o[1] == "terminal.provider" end)
    for name in option[2]:gmatch('"(%a+)"') do
      if name ~= "auto" then check("function", require("claudecode.core.terminals.providers").BUILT_IN[name], "open") end
    end`,
  ));

test("the entry points that the binary names are there", () =>
  expectAllThere(
    2,
    `for _, entry in ipairs(...) do check("function", entry[1], entry[2]) end`,
    matchesIn("src/**/*.ts", /require\('(claudecode[\w.-]*)'\)\.(\w+)/g),
  ));

test("every module that is required late, or loaded ahead from a list, is there", async () => {
  const names = matchesIn("{lua,plugin}/**/*.lua", /(?:require\(|^ +)"(claudecode[\w.-]*)"/gm).flat();
  expect(names).toContain("claudecode.core.terminals.reveal");
  const missing = `return vim.tbl_filter(function(name) return not pcall(require, name) end, ...)`;
  expect(await editor.lua(missing, [...new Set(names)])).toEqual([]);
});

test("the native provider and the lock files' folder are the very tables that the plugin uses", async () => {
  const same = await editor.lua(`return {
    require("claudecode.terminal.native") == require("claudecode.core.terminals.providers").current(),
    require("claudecode.lockfile") == require("claudecode.binary.lockfile"),
  }`);
  expect(same).toEqual([true, true]);
});

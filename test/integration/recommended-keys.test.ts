import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Client, Editor, HookedSession, PLUGIN, Sandbox, until } from "../support";
import { numbered, signRows } from "../support/changes";
import { Picker } from "../support/picker";

const block = (file: string, pattern: RegExp) => pattern.exec(readFileSync(join(PLUGIN, file), "utf8"))![1]!;

test("the README and the help recommend the same keys, and each does its job", async () => {
  await using box = new Sandbox();
  const path = box.write("a.txt", numbered());
  const editor = await Editor.start(box, { mention_target: "all" });
  const [inReadme, inHelp] = await editor.lua<string[][]>(
    `local spec, help = ...
    local set, lists = vim.keymap.set, { {}, {} }
    local function note(list, modes, keys, does) table.insert(list, vim.inspect({ modes, keys, does })) end
    for _, key in ipairs(loadstring("return " .. spec)().keys) do note(lists[1], key.mode or "n", key[1], key[2]) end
    local function map(...) note(lists[2], ...) set(...) end
    setfenv(loadstring(help), { vim = { keymap = { set = map } } })()
    return lists`,
    block("README.md", /## Install.*?```lua\r?\n(.*?)```/s),
    block("doc/claudecode.txt", /\*claudecode-keys\*.*?>lua(.*?)\n</s),
  );
  expect(inReadme).toHaveLength(11);
  expect(inHelp).toEqual(inReadme!);

  const press = async (keys: string, outcome: string) => {
    await editor.keys(keys.replaceAll("<leader>", "<Bslash>"));
    await until(`${keys} to give ${outcome}`, () => editor.lua(`return ${outcome}`));
  };
  await editor.edit(path);
  const session = await HookedSession.start(box, editor);
  await session.write(path, numbered({ 5: "five", 15: "fifteen", 25: "twenty-five" }));
  await until("the signs", async () => (await signRows(editor)).length === 3);
  await press("2]k", `vim.fn.line(".") == 15`);
  await press("[k", `vim.fn.line(".") == 5`);
  await press("<leader>ak", `#require("claudecode").hunks() == 2 and vim.fn.line(".") == 15`);
  await press("<leader>ax", `#require("claudecode").hunks() == 1 and vim.fn.getline(15) == "line 15"`);
  await press("<leader>ar", `vim.bo.filetype == "claudecode-review"`);
  await press("q", `vim.fn.expand("%:t") == "a.txt"`);
  await press("<leader>ah", `vim.bo.filetype == "claudecode-history"`);
  await press("q", `vim.fn.expand("%:t") == "a.txt"`);
  await press("<leader>aaj", "vim.b.claudecode_prompt");
  await press("<Esc>:q!<CR>", `vim.fn.expand("%:t") == "a.txt"`);

  const picker = await Picker.install(editor);
  await editor.keys("2GVj<Bslash>am");
  expect((await picker.offer()).labels.join()).toContain("Ask about lines 2-3");
  await picker.pick();

  const client = await Client.connect(box, editor.lock);
  await editor.keys("<Bslash>ab2GVj<Bslash>as");
  await until("the mentions", () => client.received("at_mentioned").length === 2);
  expect(client.received("at_mentioned")).toEqual([{ filePath: path }, { filePath: path, lineStart: 1, lineEnd: 2 }]);

  await editor.setup(box, { terminal_cmd: "sh -c cat", terminal: { provider: "native" } });
  await press("<leader>ac", `vim.bo.buftype == "terminal"`);
});

import { expect, test } from "bun:test";
import { Client, type Editor, Sandbox, until } from "../support";
import { Crew } from "../support/crew";

const SCENE = `return { vim.api.nvim_list_wins(), vim.api.nvim_list_bufs(), vim.fn.win_getid(), vim.fn.bufnr(),
  vim.fn.getline(1, "$"), vim.bo.modified, vim.o.autowriteall, vim.o.confirm, vim.o.write }`;

/** Neovim on `a.txt`, with a working Claude out of sight. Its questions get `_G.answer`, and are counted in a file. */
async function start(box: Sandbox, { options = {}, hasUi = true } = {}) {
  const crew = await Crew.start(box, options);
  const { editor } = crew;
  await editor.edit(box.write("a.txt", "one\n"));
  const session = await crew.add("count the zebras");
  await editor.command("ClaudeCodeClose");
  if (hasUi) await editor.api.request("nvim_ui_attach", [200, 50, { ext_linegrid: true }]);
  // The stand-in for the question waits for no key, so Neovim's own messages would pile up to a hit-enter prompt.
  await editor.command("set cmdheight=10");
  await editor.lua(
    `local path = ...
    _G.answer = 2
    vim.fn.confirm = function(text)
      vim.fn.writefile({ text }, path, "a")
      vim.wait(20) -- scheduled functions run during a real question too
      return _G.answer
    end`,
    box.write("../asked", ""),
  );
  return { crew, editor, session, asked: () => box.read("../asked").split("\n").slice(0, -1) };
}

async function exits(editor: Editor, keys: string): Promise<void> {
  editor.keys(keys).catch(() => {});
  await until("Neovim to exit", () => editor.hasExited);
}

/** Presses the keys, says no, and waits until all is as it was. */
async function stays(editor: Editor, keys: string): Promise<void> {
  const before = await editor.lua(`_G.notes = {}; ${SCENE}`);
  await editor.keys(keys);
  await until(`the refusal of ${keys}`, async () => (await editor.notes()).some(({ text }) => /stays open/.test(text)));
  await until(`the scene after ${keys}`, async () => Bun.deepEquals(await editor.lua(SCENE), before));
}

test("every way to quit asks, and no changes nothing", async () => {
  await using box = new Sandbox();
  const { editor, asked } = await start(box);
  const ways = [":qa<CR>", ":wqa<CR>", ":q<CR>", "ZZ", "<Cmd>confirm qa<CR>", "<Cmd>lua pcall(vim.cmd.qall)<CR>"];
  for (const keys of ways) await stays(editor, keys);
  expect(asked()).toEqual(ways.map(() => expect.stringContaining("count the zebras")));
});

test("a proposal still waits after a no, and does not stand in the way of a yes", async () => {
  await using box = new Sandbox();
  const { editor } = await start(box);
  const client = await Client.connect(box, editor.lock);
  let isSettled = false;
  client.openDiff(`${box.project}/a.txt`, "two\n").then(
    () => {
      isSettled = true;
    },
    () => {},
  );
  await editor.enterProposal();
  for (const keys of [":qa<CR>", ":wqa<CR>"]) await stays(editor, keys);
  expect(isSettled).toBe(false);
  await exits(editor, "<Cmd>lua _G.answer = 1<CR>:qa<CR>");
  expect(box.read("a.txt")).toBe("one\n");
});

test("unsaved text is written by :wqa alone", async () => {
  await using box = new Sandbox();
  const { editor, asked } = await start(box);
  await editor.lua(`vim.fn.setline(1, "mine")`);
  for (const keys of [":qa<CR>", ":enew<CR>:qa<CR>", ":enew<CR>:q!<CR>"]) {
    await editor.command(`let v:errmsg = ""`);
    await editor.keys(keys);
    await until(`Neovim's own refusal of ${keys}`, async () => {
      await editor.keys("<Esc>"); // it ends in a hit-enter prompt
      if ((await editor.api.request("nvim_get_mode", [])).blocking) return false;
      return editor.lua(`return vim.v.errmsg:find("E162.*a.txt") ~= nil and #vim.api.nvim_list_wins() == 1`);
    });
  }
  expect([box.read("a.txt"), asked()]).toEqual(["one\n", []]);
  await exits(editor, "<Cmd>lua _G.answer = 1<CR>:wqa<CR>");
  expect([box.read("a.txt"), asked().length]).toEqual(["mine\n", 1]);
});

test.each([
  ["a bang", {}, "<Cmd>qa!<CR>"],
  ["no UI", { hasUi: false }, ":qa<CR>"],
  ["the option off", { options: { confirm_quit: false } }, ":qa<CR>"],
])("with %s nothing asks", async (_, how, keys) => {
  await using box = new Sandbox();
  const { editor, asked } = await start(box, how);
  await editor.command("autocmd VimLeavePre * call writefile([&autowriteall], 'left')");
  await exits(editor, keys);
  expect([asked(), box.read("left")]).toEqual([[], "0\n"]);
});

test("an idle Claude is no reason to ask", async () => {
  await using box = new Sandbox();
  const { crew, editor, session, asked } = await start(box);
  await session.post("Stop");
  await crew.reaches(session, "idle");
  await exits(editor, ":qa<CR>");
  expect(asked()).toEqual([]);
});

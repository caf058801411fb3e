import { describe, expect, test } from "bun:test";
import { chmodSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { Client, Editor, Sandbox, until } from "../support";

const FILES = ["a b.txt", "b$HOME.txt", "c[id].txt"];

/** `needs` are the variables that hold the folders of the plugin and its dependencies. */
const EXPLORERS = [
  { name: "netrw", needs: [], open: `vim.cmd.Explore()`, mark: "mf" },
  {
    name: "nvim-tree",
    needs: ["NVIM_TREE_DIR"],
    open: `require("nvim-tree").setup(); require("nvim-tree.api").tree.open()`,
    mark: "m",
  },
  {
    name: "neo-tree",
    needs: ["NEO_TREE_DIR", "NUI_DIR", "PLENARY_DIR"],
    open: `require("neo-tree").setup({}); require("neo-tree.command").execute({})`,
    mark: "<Tab>",
  },
  { name: "oil", needs: ["OIL_DIR"], open: `require("oil").setup(); require("oil").open()` },
  { name: "mini.files", needs: ["MINI_FILES_DIR"], open: `require("mini.files").setup(); MiniFiles.open()` },
  {
    name: "snacks",
    needs: ["SNACKS_DIR"],
    open: `require("snacks").setup({ picker = {}, explorer = {} }); Snacks.explorer()`,
    mark: "<Tab>",
  },
];

async function explore(box: Sandbox, open: string, needs: string[] = []) {
  for (const name of [...FILES, "sub/inner.txt"]) box.write(name, "text\n");
  const editor = await Editor.start(box);
  const client = await Client.connect(box, editor.lock);
  for (const name of needs) await editor.lua("vim.opt.rtp:append(...)", process.env[name]);
  await editor.lua(`vim.fn.mkdir(vim.fn.stdpath("data"), "p"); ${open}`);
  const rowOf = (name: string) =>
    until(`${name} in the listing`, () =>
      editor.lua<number>(`local row = vim.fn.search("\\\\V" .. ..., "nw"); return row > 0 and row`, name),
    );
  const goTo = async (name: string) => {
    const row = await rowOf(name);
    await editor.keys(`:${row}<CR>`);
    await until(`the cursor on ${name}`, async () => (await editor.lua("return vim.fn.line('.')")) === row);
  };
  let seen = 0;
  /** Types the keys, and gives all that they mention: the home folder, mentioned next, marks the end. */
  const mentionedBy = async (keys: string) => {
    await editor.keys(`${keys}<Cmd>ClaudeCodeAdd ~<CR>`);
    const paths = await until("the mentions", () => {
      const all = client.received("at_mentioned").slice(seen);
      return all.at(-1)?.filePath === box.home && all;
    });
    seen += (paths as any[]).length;
    return (paths as any[]).slice(0, -1).map(({ filePath, ...rest }) => {
      expect(rest).toEqual({});
      return relative(box.project, filePath);
    });
  };
  return { editor, goTo, mentionedBy };
}

for (const { name, needs, open, mark } of EXPLORERS) {
  describe.skipIf(needs.some((variable) => !process.env[variable]))([name, ...needs].join(" "), () => {
    test.each(["ClaudeCodeTreeAdd", "ClaudeCodeSend"])(":%s mentions the entry, range or marks", async (command) => {
      await using box = new Sandbox();
      const { editor, goTo, mentionedBy } = await explore(box, open, needs);
      const run = `<Cmd>${command}<CR>`;
      await goTo("b$HOME.txt");
      expect(await mentionedBy(run)).toEqual(["b$HOME.txt"]);
      await goTo("sub");
      expect(await mentionedBy(run)).toEqual(["sub"]);
      await goTo("a b.txt");
      expect(await mentionedBy(`Vjj${run}`)).toEqual(FILES);
      expect(await editor.lua("return vim.fn.mode()")).toBe("n");
      await goTo("c[id].txt");
      expect(await mentionedBy(`Vk:${command}<CR>`)).toEqual(FILES.slice(1));
      if (mark) {
        for (const file of ["a b.txt", "c[id].txt"]) {
          await goTo(file);
          await editor.keys(mark);
        }
        await goTo("b$HOME.txt");
        expect(await mentionedBy(run)).toEqual(["a b.txt", "c[id].txt"]);
        expect(await mentionedBy(`V${run}`)).toEqual(["b$HOME.txt"]);
      }
      expect(await editor.complaints()).toEqual([]);
    });
  });
}

test.each([
  ["thin", 0],
  ["long", 1],
  ["tree", 3],
])("netrw's %s style: links, programs and the banner", async (_, style) => {
  await using box = new Sandbox();
  chmodSync(box.write("run.sh", ""), 0o755);
  symlinkSync("run.sh", join(box.project, "link"));
  const { editor, goTo, mentionedBy } = await explore(box, `vim.g.netrw_liststyle = ${style}; vim.cmd.Explore()`);
  const all = await mentionedBy("ggVG<Cmd>ClaudeCodeTreeAdd<CR>");
  expect(all.filter(Boolean).sort()).toEqual([...FILES, "link", "run.sh", "sub"]);
  await goTo("sub/");
  await editor.keys("<CR>");
  await goTo("inner.txt");
  expect(await mentionedBy(":ClaudeCodeTreeAdd<CR>")).toEqual(["sub/inner.txt"]);
  expect(await editor.complaints()).toEqual([]);
  expect(await mentionedBy("gg:ClaudeCodeTreeAdd<CR>")).toEqual([]);
  expect(await editor.complaints()).toEqual([expect.stringContaining("no local file or folder")]);
});

test("netrw's wide style: the entry under the cursor, and every entry of a selected row", async () => {
  await using box = new Sandbox();
  const { mentionedBy } = await explore(box, "vim.g.netrw_liststyle = 2; vim.cmd.Explore()");
  expect(await mentionedBy("/HOME.txt<CR>:ClaudeCodeTreeAdd<CR>")).toEqual(["b$HOME.txt"]);
  expect((await mentionedBy("ggVG:ClaudeCodeTreeAdd<CR>")).sort()).toEqual([...FILES, "sub"]);
});

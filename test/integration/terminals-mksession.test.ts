import { describe, expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { Editor, Sandbox, until } from "../support";
import { StandIn } from "../support/stand-in";

const SNACKS = process.env.SNACKS_DIR;
const layout = (editor: Editor) =>
  editor.lua<string[]>(`return vim.tbl_map(function(win)
    return vim.fs.basename(vim.api.nvim_buf_get_name(vim.api.nvim_win_get_buf(win)))
  end, vim.api.nvim_list_wins())`);
const terminals = (editor: Editor) =>
  editor.lua<string[]>(`return vim.iter(vim.api.nvim_list_bufs()):map(vim.api.nvim_buf_get_name)
    :filter(function(name) return name:find("^term://") end):map(vim.fs.basename):totable()`);

for (const provider of ["native", "snacks"]) {
  describe.skipIf(provider === "snacks" && !SNACKS)(provider, () => {
    /** A file, with Claude beside it. */
    async function start(box: Sandbox) {
      const standIn = new StandIn(box);
      const terminal_cmd = join(box.project, "claude");
      symlinkSync(standIn.path, terminal_cmd);
      const editor = await Editor.bare(box);
      if (provider === "snacks") await editor.lua("vim.opt.rtp:append(...)", SNACKS);
      await editor.setup(box, { terminal_cmd, terminal: { provider } });
      await editor.edit(box.write("a.txt", "one\n"));
      await editor.command("ClaudeCode");
      await standIn.launch();
      return editor;
    }
    async function restore(box: Sandbox) {
      const editor = await Editor.bare(box, join(box.home, "not-installed"));
      await editor.command("source Session.vim");
      return editor;
    }

    test.each([
      ["beside a file", "", ["a.txt"]],
      ["with local options saved", "set sessionoptions+=localoptions | wincmd p", ["a.txt"]],
      [
        "hidden, listed and the alternate buffer",
        "setlocal buflisted | let t = bufnr() | close | let @# = t",
        ["a.txt"],
      ],
      ["in the first window", "wincmd H", ["a.txt"]],
      ["in two tabs", "tab split | tabnew b.txt", ["a.txt", "b.txt"]],
      ["alone", "only", [""]],
    ])("a :mksession file restores no Claude, even without the plugin: %s", async (_, arrange, windows) => {
      await using box = new Sandbox();
      const editor = await start(box);
      await editor.command(arrange);
      await editor.command("mksession");
      const restored = await restore(box);
      expect(await terminals(restored)).toEqual([]);
      expect((await layout(restored)).sort()).toEqual(windows);
    });

    test.each(["VimLeavePre", "VimLeave"])("nor does one written at %s; other terminals come back", async (event) => {
      await using box = new Sandbox();
      const editor = await start(box);
      await editor.command("tabnew | terminal cat");
      await editor.command(`autocmd ${event} * mksession`);
      await editor.lua(`vim.schedule(function() vim.cmd("qa!") end)`);
      await until("the exit", () => editor.hasExited);
      const programs = (await terminals(await restore(box))).map((name) => name.replace(/^\d+:/, ""));
      expect(new Set(programs)).toEqual(new Set(["cat"]));
    });

    test("a Claude that a file restores all the same is ended", async () => {
      await using box = new Sandbox();
      await (await start(box)).command("noautocmd mksession");
      const restored = await Editor.bare(box);
      await restored.command("set noswapfile | source Session.vim");
      await until("the message", async () => (await restored.notes()).length);
      expect(await restored.notes()).toEqual([{ level: 2, text: expect.stringContaining("was not restored") }]);
      expect(await layout(restored)).toEqual(["a.txt"]);
      expect(await terminals(restored)).toEqual([]);
    });
  });
}

import { expect, test } from "bun:test";
import { TAB, until } from "../support";
import { overwrite } from "../support/overwrite";
import { Desk, LAYOUTS, OLD } from "../support/proposals";
import { canMeasure, descriptorsOf, memoryOf } from "../support/usage";

/** `uv.walk()` crashes Neovim 0.10, where only Vim's own timers are counted. */
const WALK = `local walk = vim.fn.has("nvim-0.12") == 1 and vim.uv.walk or function() end; walk`;
const COUNTS = `collectgarbage(); collectgarbage()
  local api, timers = vim.api, #vim.fn.timer_info()
  ${WALK}(function(handle)
    timers = timers + (handle:get_type() == "timer" and not handle:is_closing() and 1 or 0)
  end)
  local autocommands = vim.tbl_filter(function(a) return a.event ~= "SafeState" or a.group end, api.nvim_get_autocmds({}))
  return { buffers = #api.nvim_list_bufs(), windows = #api.nvim_list_wins(), autocommands = #autocommands, timers = timers,
    groups = #vim.fn.getcompletion("claudecode", "augroup"), namespaces = vim.tbl_count(api.nvim_get_namespaces()), listeners = vim.on_key() }`;

test.skipIf(!canMeasure)(
  "after 1,000 reviews, Neovim and the binary hold what they held at the start",
  async () => {
    await using desk = await Desk.open("vertical");
    const { editor, client, path } = desk;
    const pids = [editor.process.pid!, editor.binaries()[0]!];
    const filler = "a line that both sides have, so that a text that is kept would show\n".repeat(150);
    await editor.lua(`vim.o.undolevels = 10
    vim.api.nvim_create_autocmd("User", { pattern = { "ClaudeCodeDiffOpened", "ClaudeCodeDiffClosed" },
      callback = function(event) vim.rpcnotify(1, event.match) end })`);
    const event = (name: string) =>
      new Promise<void>((resolve) => {
        const listener = (method: string) => method === name && editor.api.off("notification", listener) && resolve();
        editor.api.on("notification", listener);
      });
    const endings = [":w<CR>", ":q<CR>", "Amine<Esc>:w<CR>", undefined, ":ClaudeCodeDiffDeny<CR>"];
    const review = async (count: number) => {
      for (const layout of LAYOUTS) {
        await editor.setup(desk.box, { diff_opts: { layout } });
        for (let n = 0; n < count / LAYOUTS.length; n++) {
          const [opened, closed] = [event("ClaudeCodeDiffOpened"), event("ClaudeCodeDiffClosed")];
          const reply = client.openDiff(path, `${OLD}${layout} ${n}\n${filler}`);
          await opened;
          const keys = endings[n % endings.length];
          await (keys ? editor.keys(keys) : client.call("close_tab", { tab_name: TAB }));
          const [verdict, text] = await reply;
          expect(verdict).toBe(keys?.includes(":w") ? "FILE_SAVED" : "DIFF_REJECTED");
          if (verdict === "FILE_SAVED") overwrite(path, text!);
          await closed;
          if (verdict === "FILE_SAVED") await until("the buffer", async () => (await desk.text(path)) === text);
        }
      }
    };
    const counts = async () => ({ ...(await editor.lua(COUNTS)), descriptors: pids.map(descriptorsOf) });
    const memory = async () => [
      (await editor.lua(`collectgarbage(); return collectgarbage("count")`)) / 1024,
      ...pids.map((pid) => memoryOf(pid, "RssAnon")),
    ];

    await review(15); // loads what is loaded on first use
    const isTicking = `local any = false
    ${WALK}(function(handle) any = any or handle:get_type() == "timer" and handle:is_active() end)
    return any`;
    await until("running timers to end", async () => !(await editor.lua(isTicking)));
    const before = await counts();
    await review(498);
    const halfway = await memory();
    await review(504);
    await until("the counts", async () => Bun.deepEquals(await counts(), before), 3000).catch(() => {});
    expect(await counts()).toEqual(before);
    const growth = async () => (await memory()).map((mib, index) => mib - halfway[index]!);
    // The binary's collector runs when it likes. Garbage goes once it has, and a leak stays.
    await until("the binary's collector", async () => (await growth())[2]! < 16).catch(() => {});
    const [lua, neovim, binary] = await growth();
    expect(lua).toBeLessThan(1);
    expect(neovim).toBeLessThan(4);
    expect(binary).toBeLessThan(16);
    await desk.expectNoErrors();
  },
  300_000,
);

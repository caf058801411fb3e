// What both plugins do, measured from the outside.
import { Claude, Editor, ScriptedModel } from "../support";
import { connected, elapsed, type Job, medianOf, memoryMib, source, spin } from "./job";

const PROPOSAL_IS_WHOLE = `local lines = ...
  for _, win in ipairs(vim.api.nvim_list_wins()) do
    local buf = vim.api.nvim_win_get_buf(win)
    if vim.b[buf].claudecode_diff_tab_name and vim.api.nvim_buf_line_count(buf) >= lines then
      return vim.api.nvim_win_call(win, function() return vim.fn.diff_hlID(lines, 1) >= 0 end)
    end
  end`;

/** The longest gap between the ticks of a 1 ms timer on Neovim's main loop. */
const TICKER = `local last = vim.uv.hrtime()
  _G.gap = 0
  vim.uv.new_timer():start(1, 1, vim.schedule_wrap(function()
    _G.gap, last = math.max(_G.gap, (vim.uv.hrtime() - last) / 1e6), vim.uv.hrtime()
  end))`;

export const review = (layout: string, lines: number, every = 100, name = `${layout} review, ${lines} lines`): Job => ({
  name,
  of: every === 100 ? "both" : "plugin",
  async run(box, plugin) {
    const { editor, client } = await connected(box, plugin, { diff_opts: { layout } });
    const [path, proposal] = [box.write("big.txt", source(lines)), source(lines, every)];
    await editor.lua(TICKER);
    const shown = await elapsed(() => {
      void client.openDiff(path, proposal);
      return spin(() => editor.lua(PROPOSAL_IS_WHOLE, lines));
    });
    await Bun.sleep(100);
    return {
      [name]: shown,
      ...(layout === "unified" && { [`${name}: longest stall`]: await editor.lua("return _G.gap") }),
    };
  },
});

const floor = (lines: number): Job => ({
  name: `vertical review, ${lines} lines`,
  of: "floor",
  async run(box) {
    const editor = await Editor.bare(box);
    box.write("old.txt", source(lines));
    box.write("new.txt", source(lines, 100));
    return {
      [this.name]: await elapsed(() =>
        editor.command(`edit old.txt | vertical diffsplit new.txt | call diff_hlID(${lines}, 1)`),
      ),
    };
  },
});

export const editorJobs: Job[] = [
  {
    name: "start",
    of: "both",
    async run(box, plugin) {
      const editor = await Editor.bare(box, plugin);
      let blocks = 0;
      const listens = await elapsed(async () => {
        blocks = await editor.lua(`local start = vim.uv.hrtime()
          require("claudecode").setup({ terminal = { provider = "none" } })
          return (vim.uv.hrtime() - start) / 1e6`);
        await spin(() => box.locks()[0]);
      });
      await Bun.sleep(500);
      return {
        "setup() blocks the editor": blocks,
        "setup() to lock file": listens,
        "idle memory, MiB": await memoryMib(editor.process.pid!, ...editor.binaries()),
      };
    },
  },
  {
    name: "tools and mentions",
    of: "both",
    async run(box, plugin) {
      const { editor, client } = await connected(box, plugin);
      const paths = Array.from({ length: 101 }, (_, index) => box.write(`f${index}.txt`, ""));
      await editor.edit(paths[0]!);
      await Bun.sleep(800);
      const mention = (from: number, to: number) =>
        elapsed(async () => {
          await editor.lua(
            `for _, path in ipairs(...) do require("claudecode").send_at_mention(path) end`,
            paths.slice(from, to),
          );
          await spin(() => client.received("at_mentioned").length >= to);
        });
      return {
        "1 mention": await mention(0, 1),
        "100 mentions": await mention(1, 101),
        "tool round trip": await medianOf(2000, () => client.call("getOpenEditors")),
      };
    },
  },
  {
    name: "cold add",
    of: "both",
    async run(box, plugin) {
      new ScriptedModel(box);
      box.write("a.txt", "one\n");
      const editor = await Editor.bare(box, plugin);
      await editor.setup(box, Claude.options("manual"));
      const isShown = `return vim.iter(vim.api.nvim_list_bufs()):any(function(buf)
        return table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, false)):find("@a.txt", 1, true) end)`;
      const time = await elapsed(() =>
        editor.command("ClaudeCodeAdd a.txt").then(() => spin(() => editor.lua(isShown))),
      );
      return { "cold :ClaudeCodeAdd to the real prompt": time };
    },
  },
  ...[10_000, 100_000].flatMap((lines) => [review("vertical", lines), floor(lines), review("unified", lines)]),
];

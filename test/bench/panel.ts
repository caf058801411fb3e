import { Editor } from "../support";
import { numbered } from "../support/changes";
import { HookedSession } from "../support/hooks";
import { until } from "../support/until";
import { type Job, median } from "./job";

const HUNKS = 25;

/** Presses the key in the list, and gives the milliseconds until the screen has been drawn. */
const PRESS = `local started = vim.uv.hrtime()
  vim.cmd.normal(...)
  vim.cmd.redraw()
  return (vim.uv.hrtime() - started) / 1e6`;

export const panelJobs: Job[] = [
  {
    name: "review panel",
    of: "plugin",
    async run(box) {
      const path = box.write("a.txt", numbered({}, 2000));
      box.commit();
      const editor = await Editor.start(box);
      const claude = await HookedSession.start(box, editor);
      const changes = Array.from({ length: HUNKS }, (_, index) => [(index + 1) * 70, `changed line ${index}`]);
      await claude.write(path, numbered(Object.fromEntries(changes), 2000));
      await editor.command("ClaudeCodeReview");
      await until("the list", () => editor.lua(`return vim.fn.search("a.txt", "nw") > 0`));
      const press = async (key: string): Promise<number> => {
        const times: number[] = [];
        while (times.length < HUNKS / 2 - 1) times.push(await editor.lua(PRESS, key));
        return median(times);
      };
      return { "panel: j to the next hunk": await press("j"), "panel: a to the next hunk": await press("a") };
    },
  },
];

// How soon a write shows in a large buffer, beside a reload of the same file.
import { writeFileSync } from "node:fs";
import { Editor, HookedSession } from "../support";
import { elapsed, type Job, spin } from "./job";

const LINES = 100_000;
const ROW = LINES / 2;
const FIGURE = `a write to its buffer, ${LINES} lines`;

const text = (middle: string) =>
  Array.from({ length: LINES }, (_, index) => (index + 1 === ROW ? `${middle}\n` : `line ${index + 1}\n`)).join("");

export const followJobs: Job[] = [
  {
    name: "follow",
    of: "plugin",
    async run(box) {
      const [path, changed] = [box.write("big.txt", text("old")), text("changed")];
      const editor = await Editor.start(box);
      await editor.edit(path);
      const claude = await HookedSession.start(box, editor);
      await Bun.sleep(500); // a model thinks before its first tool
      const { end } = await claude.begin("Edit", { file_path: path });
      writeFileSync(path, changed);
      const time = await elapsed(() => spin(() => editor.lua(`return vim.fn.getline(...) == "changed"`, ROW)));
      await end();
      return { [FIGURE]: time };
    },
  },
  {
    name: "follow: floor",
    of: "floor",
    async run(box, plugin) {
      const editor = await Editor.bare(box, plugin);
      await editor.command(`noswapfile view ${box.write("big.txt", text("old"))}`);
      box.write("big.txt", text("changed"));
      return { [FIGURE]: await elapsed(() => editor.command("edit!")) };
    },
  },
];

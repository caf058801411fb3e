import { join } from "node:path";
import { Claude } from "../support/claude";
import { PLUGIN, Sandbox } from "../support/sandbox";
import { foreground } from "./foreground";
import { COMMENT, FILE, ORIGINAL, prepareSample, TURNS } from "./sample";

const TERMINAL_VARIABLES = /^(TERM|TERMINFO|TERMINFO_DIRS|COLORTERM)$/;

/** Opens Neovim on the sample project, with a line of guidance above it. */
export async function guidedDemo(): Promise<boolean> {
  await using box = new Sandbox();
  prepareSample(box);
  const terminal = Object.entries(process.env).filter(([name]) => TERMINAL_VARIABLES.test(name));
  const env = {
    ...box.env,
    ...Object.fromEntries(terminal),
    PLUGIN,
    PLUGIN_OPTIONS: JSON.stringify(Claude.options()),
    DEMO_SCRIPT: JSON.stringify({ turns: TURNS, comment: COMMENT.text }),
  };
  const succeeded = await foreground(
    [box.nvim, "--clean", "-u", join(import.meta.dir, "guide.lua"), FILE],
    box.project,
    env,
  );
  const outcome = box.read(FILE) === ORIGINAL ? "was not changed" : "was changed on disk";
  console.log(`${FILE} ${outcome}. The sample project is now removed.`);
  console.log("To use your own project and your own Claude: npm start -- <folder>");
  return succeeded;
}

import { Claude } from "../support/claude";
import { Sandbox } from "../support/sandbox";
import { until } from "../support/until";
import { BUG, FILE, FIX, ORIGINAL, prepareSample } from "./sample";

const AMENDMENT = "// Amended in the review.";

function report(step: string, text = ""): void {
  console.log(text ? `${step}\n${text.trimEnd().replace(/^/gm, "     | ")}` : step);
}

/** Plays the user's part of the guided demo. Every line is printed after the thing it tells of was seen. */
export async function headlessDemo(): Promise<boolean> {
  await using box = new Sandbox();
  const { path } = prepareSample(box);
  const editor = await Claude.editor(box, "manual");
  await editor.edit(path);
  report(`1. There is no terminal, so Neovim runs headless. It opened ${FILE} in a throwaway project:`, box.read(FILE));

  const claude = await Claude.open(box, editor, "1,3ClaudeCodeSend");
  await claude.shows(`@${FILE}#L1-3`);
  report("2. :1,3ClaudeCodeSend started Claude, and put the mention in its prompt:", await claude.input());

  await claude.say("fix this");
  await editor.enterProposal();
  const proposal = await editor.lua<string[]>("return vim.api.nvim_buf_get_lines(0, 0, -1, false)");
  report(`3. Asked to "fix this", Claude proposed an edit, and Neovim opened it for review:`, proposal.join("\n"));

  await editor.lua("vim.fn.append(0, ...)", AMENDMENT);
  await editor.command("write");
  report("4. A comment was added to the proposal, and :w accepted it.");

  const expected = `${AMENDMENT}\n${ORIGINAL.replace(BUG, FIX)}`;
  await until(`the amended edit to reach ${FILE} on disk`, () => box.read(FILE) === expected);
  report("5. Claude wrote the amended edit to disk:", box.read(FILE));

  await until("the buffer to reload", async () => `${(await editor.lines(path))?.join("\n")}\n` === expected);
  report("6. The buffer in Neovim shows the same text.");
  return true;
}

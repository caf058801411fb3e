import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { Claude, Sandbox, ScriptedModel, until } from "../support";
import { dropMod } from "../support/bridge";
import { numbered } from "../support/changes";

test.each(["the mod", "pasting"])(
  "asking starts Claude, and the composer sends from its window, by %s",
  async (route) => {
    await using box = new Sandbox();
    const model = new ScriptedModel(box);
    const editor = await Claude.editor(box, "manual");
    if (route === "pasting") await dropMod(editor);
    const hears = (text: string) => until(text, () => JSON.stringify(model.requests.at(-1) ?? "").includes(text));
    const place = () => editor.lua<unknown[]>(`return { vim.fn.expand("%:t"), vim.fn.mode(), vim.fn.line(".") }`);
    await editor.edit(box.write("a.txt", numbered({}, 6000)));
    await editor.command("call setline(3, 'unsaved okapi') | 9");
    await Claude.open(box, editor, "2,3ClaudeCodeAsk is this right?");
    await hears(
      String.raw`is this right?\n\na.txt:2-3 (in my editor, which has unsaved edits)\n${"```"}text\nline 2\nunsaved okapi`,
    );
    expect(await place()).toEqual(["a.txt", "n", 9]);

    box.write(".env", "KEY=hush\n");
    await editor.command("call setline(5999, 'see @.env now') | 5999ClaudeCodeAsk and this?");
    await hears(route === "pasting" ? String.raw`see \\@.env now` : "see @.env now");
    expect(JSON.stringify(model.requests)).not.toContain("hush");

    await editor.command("%ClaudeCodePrompt review");
    await hears("cut at 50000 bytes");
    await hears(JSON.stringify(numbered({ 3: "unsaved okapi" }, 5000)).slice(1, -1));

    await editor.command("ClaudeCodeFocus");
    await until("Terminal mode", async () => (await place())[1] === "t");
    await editor.command("ClaudeCodeAsk");
    await until("Insert mode", async () => (await place())[1] === "i");
    await editor.keys("!touch made<CR>in {file}<Esc>:w<CR>");
    await hears(String.raw`!touch made\nin a.txt`);
    expect(await editor.lua<string>("return vim.bo.buftype")).toBe("terminal");
    expect(existsSync(`${box.project}/made`)).toBe(false);
  },
);

import { describe, expect, test } from "bun:test";
import { readFileSync, renameSync, symlinkSync } from "node:fs";
import { Client, Editor, HookedSession, Sandbox, until } from "../support";
import { signRows } from "../support/changes";

const TEXT =
  "first\ncafé\nsame\nsame too\nsame again, on a line so long that one NUL does not make the file a binary one\nlast\n";
const utf8 = (text: string) => Buffer.from(text);
const crlf = (text: string) => text.replaceAll("\n", "\r\n");
const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, "utf16le");

/** `sent` is the text as the CLI puts it in `openDiff`: decoded, with LF, and with its mark. */
type Form = { save: (text: string) => Buffer; sent?: (text: string) => string; name?: string; linked?: boolean };
const marked = (text: string) => `\ufeff${text}`;
const withNul = (text: string) => text.replace("same too", "same\0too");
const unended = (text: string) => text.slice(0, -1);
const withCr = (text: string) => text.replace("same too", "same\rtoo \t");
const FORMS: Record<string, Form> = {
  CRLF: { save: (text) => utf8(crlf(text)) },
  "mixed ends": { save: (text) => utf8(text.replace(/(first|one)\n/gi, "$1\r\n")) },
  "a lone CR and trailing blanks": { save: (text) => utf8(withCr(text)), sent: withCr },
  "a UTF-8 mark": { save: (text) => utf8(marked(text)), sent: marked },
  "a mark, CRLF, no final newline": {
    save: (text) => utf8(marked(crlf(unended(text)))),
    sent: (text) => marked(unended(text)),
  },
  "UTF-16LE": { save: (text) => utf16(crlf(text)), sent: marked },
  "UTF-16BE": { save: (text) => utf16(text).swap16(), sent: marked },
  "Latin-1": { save: (text) => Buffer.from(text, "latin1") },
  "Windows-1252": {
    save: (text) => Buffer.from(text.replace("same too", "\x93same\x94 \x80"), "latin1"),
    sent: (text) => text.replace("same too", "\x93same\x94 \x80"),
  },
  NUL: { save: (text) => utf8(withNul(text)), sent: withNul },
  "no final newline": { save: (text) => utf8(unended(text)), sent: unended },
  "a decomposed name": { save: utf8, name: "re\u0301sume\u0301 [1] %#.txt" },
  "a linked project folder": { save: utf8, linked: true },
};

describe.each(Object.entries(FORMS))("%s", (_, { save, sent = (text) => text, name = "a.txt", linked }) => {
  test("goes through review, follow and revert with its bytes intact", async () => {
    await using box = new Sandbox();
    if (linked) {
      renameSync(box.project, `${box.project}-real`);
      symlinkSync(`${box.project}-real`, box.project);
    }
    const path = box.write(name, save(TEXT));
    const editor = await Editor.start(box);
    await editor.command("set nofixendofline");
    await editor.edit(path);
    const [client, claude] = [await Client.connect(box, editor.lock), await HookedSession.start(box, editor)];
    const buf = await editor.lua("return vim.fn.bufnr()");
    const holds = (word: string) =>
      until(word, () =>
        editor.lua(
          `local buf, word = ...; return vim.fn.join(vim.fn.getbufline(buf, 1, "$")):find(word) ~= nil`,
          buf,
          word,
        ),
      );
    const onDisk = async (text: string) => {
      await until("the file", () => readFileSync(path).equals(save(text)), 10_000).catch(() => {});
      expect(readFileSync(path).toString("latin1")).toBe(save(text).toString("latin1"));
    };
    const saved = async (text: string) => {
      await editor.lua(`vim.api.nvim_buf_call(..., function() vim.cmd("silent write") end)`, buf);
      await onDisk(text);
    };

    const reviewed = TEXT.replace("first", "FIRST");
    for (const [keys, text] of [
      [":w<CR>", reviewed],
      [":3s/same/mine/<CR>:w<CR>", reviewed.replace("same", "mine")],
    ] as const) {
      const reply = client.openDiff(path, sent(reviewed));
      await editor.enterProposal();
      const hunks = await editor.lua(`return #require("claudecode.features.proposals.registry").list()[1].hunks`);
      await editor.keys(keys);
      expect([hunks, await reply]).toEqual([1, ["FILE_SAVED", sent(text)]]);
      await onDisk(TEXT);
    }
    const base = reviewed.replace("same", "mine");
    box.write(name, save(base));
    await holds("mine");
    await saved(base);

    const both = base.replace("café", "thé").replace("last", "dernière");
    await claude.write(path, save(both));
    await holds("dernière");
    await saved(both);
    await until("the signs", async () => (await signRows(editor)).join() === "2,6", 10_000).catch(() => {});
    expect(await signRows(editor)).toEqual([2, 6]);
    await editor.command("call cursor(2, 1) | ClaudeCodeHunkReject");
    await onDisk(both.replace("thé", "café"));
    await editor.command("ClaudeCodeRevert");
    await onDisk(base);
    await holds("last");
    await saved(base);
    expect(await editor.complaints()).toEqual([]);
  });
});

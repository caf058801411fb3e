import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { Client, Editor, Sandbox, until } from "../support";

async function start(box: Sandbox, content: string | Uint8Array, options = {}, name = "a.txt") {
  const editor = await Editor.start(box, options);
  const client = await Client.connect(box, editor.lock);
  const path = box.write(name, content);
  await editor.edit(path);
  const all = () => client.received("selection_changed");
  const last = (what: string, wanted: (sent: any) => boolean) =>
    until(what, () => all().length > 0 && wanted(all().at(-1)) && all().at(-1));
  await last("the file", (sent) => sent.filePath === path);
  return { editor, client, path, all, last };
}

const corners = ({ selection: { start, end } }: any) => [start.line, start.character, end.line, end.character];
/** Gives the debounce and the demotion their turns: Neovim fires timers in order. */
const rest = (editor: Editor) => editor.lua("vim.wait(400)");

test.each([
  ["an accent", "un café noir\n", "wviw", "café", [0, 3, 0, 7]],
  ["a combining accent", "cafe\u0301 x\n", "viw", "cafe\u0301", [0, 0, 0, 5]],
  ["emoji and CJK", "😀 你好😀界\n", "wvll", "你好😀", [0, 3, 0, 7]],
  ["tabs, backwards", "\ta\tb\nc\td\n", "j$vk0l", "a\tb\nc\td", [0, 1, 1, 3]],
  ["$", "one é\ntwo\n", "wv$", "é", [0, 4, 0, 5]],
  ["lines", "one\ntwo😀\nthree\n", "lVj", "one\ntwo😀", [0, 0, 1, 5]],
  ["a block with $", "abcdef\nab\nabcd\n", "l<C-v>jj$", "bcdef\nb\nbcd", [0, 1, 2, 4]],
  ["a block from its other corners", "abcd\nefgh\n", "ll<C-v>jh", "bc\nfg", [0, 1, 1, 3]],
  ["selection=exclusive", "één twee\n", ":set selection=exclusive<CR>vll", "éé", [0, 0, 0, 2]],
  ["Select mode", "one two\n", "wviw<C-g>", "two", [0, 4, 0, 7]],
  ["a closed fold", "a\nb\nc\nd\n", "zfjV", "a\nb", [0, 0, 1, 1]],
  ["Latin-1", Buffer.from("é café\n", "latin1"), "wviw", "café", [0, 2, 0, 6]],
  ["UTF-16 with CRLF", Buffer.from("\ufeff😀 é\r\nb\r\n", "utf16le"), "wvj", "é\nb", [0, 3, 1, 1]],
])("text and positions are exact: %s", async (_, content, keys, text, expected) => {
  await using box = new Sandbox();
  const { editor, client, last } = await start(box, content);
  await editor.keys(keys);
  const sent = await last("the selection", (sent) => !sent.selection.isEmpty);
  expect([sent.text, corners(sent)]).toEqual([text, expected]);
  expect(await client.json("getCurrentSelection")).toEqual({ success: true, ...sent });
  expect(await client.json("getLatestSelection")).toEqual({ success: true, ...sent });
});

test.each([
  "selection=inclusive",
  "selection=exclusive",
  "virtualedit=block",
  "linebreak columns=14",
  "list tabstop=3",
])("a selection, live or just left, is what y yanks under %s", async (settings) => {
  await using box = new Sandbox();
  const { editor, client } = await start(box, "", { visual_demotion_delay_ms: 60_000 });
  await editor.command(`set ${settings}`);
  const type = (keys: string) => editor.lua("vim.api.nvim_feedkeys(vim.keycode(...), 'nx!', false)", keys);
  const line = fc.array(fc.constantFrom("a", "bcd", " ", "\t", "é", "e\u0301", "你", "😀"), { maxLength: 10 });
  const lines = fc.array(
    line.map((parts) => parts.join("")),
    { minLength: 3, maxLength: 3 },
  );
  const column = fc.integer({ min: 1, max: 18 }).map((cell) => `${cell}|`);
  const row = fc.constantFrom("1G", "2G", "3G");
  const kind = fc.constantFrom("v", "V", "<C-v>", "<C-v>", "<C-v>");
  const keys = fc.tuple(row, column, kind, row, fc.oneof(column, column, fc.constant("$")));
  const property = fc.asyncProperty(lines, keys, async (text, parts) => {
    await editor.lua("vim.api.nvim_buf_set_lines(0, 0, -1, false, ...); vim.fn.setreg('0', '')", text);
    await type(parts.join(""));
    const live = (await client.json("getCurrentSelection")).text;
    await type("<Esc>");
    const left = (await client.json("getCurrentSelection")).text;
    await type(`${parts.join("")}y`);
    const yanked = await editor.lua<string>("return vim.fn.getreg('0')");
    // The line break that ends a yank of lines, or of `v$`, is not sent.
    const isLineEnd = parts[2] !== "<C-v>" && yanked === `${live}\n`;
    const expected = isLineEnd ? yanked.slice(0, -1) : yanked;
    expect([live, left]).toEqual([expected, expected]);
  });
  await fc.assert(property, { seed: 4, numRuns: 200 });
});

test("a burst of moves is sent once, no change is not sent, and a later Claude is told", async () => {
  await using box = new Sandbox();
  const { editor, all, last } = await start(box, "a\nb\nc\nd\n");
  const before = all().length;
  await editor.keys("jjj");
  const sent = await last("the cursor", (sent) => sent.selection.start.line === 3);
  await editor.keys("kj:<Esc>");
  await rest(editor);
  expect(all().slice(before)).toEqual([sent]);
  const later = await Client.connect(box, editor.lock);
  expect(await until("the cursor", () => later.received("selection_changed")[0])).toEqual(sent);
});

test("a selection made and left within the debounce is sent, and then the cursor", async () => {
  await using box = new Sandbox();
  const { editor, all, last } = await start(box, "one two\n");
  await editor.keys("wviw<Esc>");
  await last("the cursor", (sent) => sent.selection.isEmpty && sent.selection.start.character === 6);
  expect(all().at(-2).text).toBe("two");
});

test("a selection that was left ends even if the cursor never rests", async () => {
  await using box = new Sandbox();
  const { editor, client, last } = await start(box, "one two\n");
  await editor.keys("viw");
  await last("the selection", (sent) => sent.text === "one");
  await editor.keys("<Esc>");
  let moves = 0;
  const current = await until("the cursor", async () => {
    await editor.keys(moves++ % 2 ? "h" : "l");
    const answer = await client.json("getCurrentSelection");
    return answer.selection.isEmpty && answer;
  });
  expect(current.text).toBe("");
});

test.each([
  "<C-w>p",
  "<Esc><C-w>p",
  ":<C-u>wincmd p<CR>",
  "<Cmd>lua vim.api.nvim_set_current_win(vim.g.terminal)<CR>",
  "<Cmd>lua vim.api.nvim_open_win(vim.fn.winbufnr(vim.g.terminal), true, { split = 'right' })<CR>",
])("a selection survives the move to a terminal by %s, until the user is back", async (move) => {
  await using box = new Sandbox();
  const { editor, client, all, last } = await start(box, "one two\nthree four\n");
  await editor.command("vsplit | terminal cat");
  await editor.command("let g:terminal = win_getid() | wincmd p");
  await editor.keys(`w<C-v>j$${move}`);
  await last("the selection", (sent) => sent.text === "two\ne four");
  await rest(editor);
  expect(all().at(-1).text).toBe("two\ne four");
  expect((await client.json("getCurrentSelection")).text).toBe("two\ne four");
  await editor.keys("<C-\\><C-n><C-w>p");
  await last("the cursor", (sent) => sent.selection.isEmpty);
});

test.each(["ved", "vec", "vecnew<Esc>", "Vj>", "vey", "veU", "Vjd", "<C-v>jIx<Esc>", "V:s/o/0/<CR>"])(
  "after %s the last thing sent is the cursor",
  async (keys) => {
    await using box = new Sandbox();
    const { editor, all, last } = await start(box, "zero\none two\nthree\nfour\nfive\n");
    await editor.keys(`j${keys}`);
    await last("the cursor", (sent) => sent.selection.isEmpty && sent.selection.start.line === 1);
    await rest(editor);
    const column = await editor.lua("return vim.fn.col('.') - 1");
    expect(corners(all().at(-1))).toEqual([1, column, 1, column]);
    expect(all().flatMap((sent) => sent.text || [])).toEqual(keys === "vey" ? ["one"] : []);
  },
);

test("terminals, proposals and other special buffers are not reported", async () => {
  await using box = new Sandbox();
  const { editor, client, path, all } = await start(box, "one\n");
  const select = async () => {
    await editor.keys("ggVG");
    await rest(editor);
    expect(await client.json("getLatestSelection")).toMatchObject({ filePath: path, text: "" });
    await editor.keys("<Esc>");
  };
  // Some builds of 0.10 lack the parser that help's ftplugin starts.
  await editor.command("filetype plugin off");
  for (const open of ["help", "new | call setline(1, 'x')", "new | terminal cat", "copen", "new | Explore"]) {
    await editor.command(open);
    await select();
  }
  void client.openDiff(path, "proposed\n");
  await editor.enterProposal();
  await select();
  expect(all().filter((sent) => sent.filePath !== path || sent.text !== "")).toEqual([]);
});

test.each([
  [".env", undefined],
  ["app/.env.local", undefined],
  [".ENV", undefined],
  ["../.ssh/id_ed25519", undefined],
  ["tls/server.key", undefined],
  ["a/secrets/.deep/b.txt", ["secrets/"]],
  ["config/prod.yml", ["config/*.{yml,json}"]],
  ["../vault/a.txt", ["~/vault/**"]],
])("the text of %s is never sent", async (name, exclude) => {
  await using box = new Sandbox();
  const { editor, client, all } = await start(box, "hunter2\n", exclude ? { exclude } : {}, name);
  await editor.keys("V");
  await rest(editor);
  const seen = [all(), await client.call("getCurrentSelection"), await client.call("getLatestSelection")];
  expect(JSON.stringify(seen)).not.toContain("hunter2");
});

test("a link to an excluded file is excluded, and a name that only resembles one is not", async () => {
  await using box = new Sandbox();
  const { editor, client, last } = await start(box, "public\n", {}, "a.environment");
  await editor.keys("V");
  await last("the selection", (sent) => sent.text === "public");
  const link = join(box.project, "link.txt");
  symlinkSync(box.write(".env", "hunter2\n"), link);
  await editor.keys("<Esc>:edit link.txt<CR>V");
  expect((await last("the link", (sent) => sent.filePath === link)).text).toBe("");
  expect((await client.json("getCurrentSelection")).text).toBe("");
});

test("a file excluded by a second setup() is kept from a later Claude", async () => {
  await using box = new Sandbox();
  const { editor, last } = await start(box, "hunter2\n");
  await editor.keys("V");
  await last("the selection", (sent) => sent.text === "hunter2");
  await editor.setup(box, { exclude: ["a.txt"] });
  const later = await Client.connect(box, editor.lock);
  expect((await until("the file", () => later.received("selection_changed")[0])).text).toBe("");
});

test.each([
  ["many lines", `${"你".repeat(99)}\n`.repeat(5000)],
  ["one line", `${"你".repeat(500_000)}\n`],
])("a selection over 1 MiB is cut between characters, and says so: %s", async (_, content) => {
  await using box = new Sandbox();
  const { editor, last } = await start(box, content);
  await editor.keys("VG");
  const { text } = await last("the selection", (sent) => sent.text !== "");
  const [kept, note] = text.split("\n[");
  expect(Buffer.byteLength(text)).toBeWithin(2 ** 20 - 4, 2 ** 20 + 1);
  expect(content.startsWith(kept)).toBe(true);
  expect(note).toContain("was cut");
});

test("with track_selection off nothing is sent, and with no file the tools say so", async () => {
  await using box = new Sandbox();
  const editor = await Editor.start(box, { track_selection: false });
  const client = await Client.connect(box, editor.lock);
  for (const tool of ["getCurrentSelection", "getLatestSelection"]) {
    expect(await client.json(tool)).toEqual({ success: false, message: expect.any(String) });
  }
  await editor.edit(box.write("a.txt", "one\n"));
  await editor.keys("V");
  await rest(editor);
  expect((await client.json("getCurrentSelection")).text).toBe("one");
  expect(client.received("selection_changed")).toEqual([]);
});

test("a search that would extend the selection leaves it as it is meanwhile", async () => {
  await using box = new Sandbox();
  const { editor, client } = await start(box, "one two\nthree\n");
  await editor.keys(":set noincsearch<CR>jve<Esc>gg0ve/th");
  await until("the search", () => editor.lua(`return vim.fn.getcmdline() == "th"`));
  expect((await client.json("getCurrentSelection")).text).toBe("one");
});

import { describe, expect, test } from "bun:test";
import { Client, Editor, Sandbox, Tmux, until } from "../support";

const numbered = (changes: Record<number, string | null> = {}, length = 40) =>
  Array.from({ length }, (_, index) => (index + 1 in changes ? changes[index + 1] : `line ${index + 1}`))
    .filter((line) => line !== null)
    .map((line) => `${line}\n`)
    .join("");
const THREE = { 5: "first", 20: null, 38: "third" };

async function review(box: Sandbox, layout: string, before: string, after: string, name = "a.txt") {
  const editor = await Editor.start(box, { diff_opts: { layout } });
  const reply = (await Client.connect(box, editor.lock)).openDiff(box.write(name, before), after);
  await editor.enterProposal();
  const winbar = () =>
    editor.lua<string>("return vim.api.nvim_eval_statusline(vim.wo.winbar, { use_winbar = true }).str");
  return { editor, reply, winbar, row: () => editor.lua<number>("return vim.fn.line('.')") };
}

describe.each(["vertical", "horizontal", "unified"])("%s", (layout) => {
  test("starts on the first hunk, moves round them, and says where it is", async () => {
    await using box = new Sandbox();
    const { editor, winbar, row } = await review(box, layout, numbered(), numbered(THREE), "100%{x}.txt");
    expect(await winbar()).toMatch(/100%\{x\}\.txt.* \+2 −3 hunk 1\/3 .*:w accept.*:q reject/);
    const rows = [await row()];
    for (const command of ["Next", "Next", "Next", "Prev", "Prev"]) {
      await editor.command(`ClaudeCodeHunk${command}`);
      rows.push(await row());
    }
    expect(rows).toEqual([5, 20, 37, 5, 37, 20]);
    await editor.keys("<Plug>(ClaudeCodeHunkAccept)");
    await until("the next hunk", async () => (await winbar()).includes("hunk 3/3"));
    await editor.command("ClaudeCodeHunkPrev");
    expect(await winbar()).toContain("hunk 2/3 ✓");
  });

  test("a reject, typed straight after an edit and before :wq, counts", async () => {
    await using box = new Sandbox();
    const { editor, reply } = await review(box, layout, numbered(), numbered(THREE));
    await editor.keys("ggOmine<Esc>/third<CR>:ClaudeCodeHunkReject<CR>:wq<CR>");
    expect(await reply).toEqual(["FILE_SAVED", `mine\n${numbered({ 5: "first", 20: null })}`]);
  });

  test("a macro can move and reject faster than the hunks come back", async () => {
    await using box = new Sandbox();
    const { editor, reply } = await review(box, layout, numbered(), numbered(THREE));
    await editor.lua(`vim.fn.setreg("q", ":ClaudeCodeHunkReject\\r:ClaudeCodeHunkNext\\r", "c")`);
    await editor.keys("2@q:w<CR>");
    expect(await reply).toEqual(["FILE_SAVED", numbered({ 38: "third" })]);
  });

  test("a range rejects its hunks as one step, which u undoes", async () => {
    await using box = new Sandbox();
    const { editor, reply, winbar } = await review(box, layout, numbered(), numbered(THREE));
    await editor.command("1,25ClaudeCodeHunkReject");
    await until("one hunk", async () => (await winbar()).includes("+1 −1"));
    await editor.keys("u");
    await until("three hunks", async () => (await winbar()).includes("+2 −3"));
    await editor.keys("G:ClaudeCodeHunkPrev<CR>V<Plug>(ClaudeCodeHunkReject):w<CR>");
    expect(await reply).toEqual(["FILE_SAVED", numbered({ 5: "first", 20: null })]);
  });

  test.each([
    ["an emptied file", "one\ntwo\n", ""],
    ["a filled file", "", "one\n"],
    ["a lost end", "one\ntwo", "one\n"],
    ["a lost start", "one\ntwo\n", "two\n"],
  ])("rejecting every hunk gives the old text: %s", async (_, before, after) => {
    await using box = new Sandbox();
    const { editor, reply } = await review(box, layout, before, after);
    await editor.keys(":%ClaudeCodeHunkReject<CR>:w<CR>");
    expect(await reply).toEqual(["FILE_SAVED", before]);
  });
});

test("a large proposal, which is put in by slices, is exact and leaves the registers alone", async () => {
  await using box = new Sandbox();
  const before = `${'é\r\t | "x"\n\n'.repeat(60_000)}end\n\n`;
  const after = before.replace("end", "END");
  const { editor, reply } = await review(box, "vertical", before, after);
  expect(
    await editor.lua(
      `return { vim.fn.sha256(table.concat(vim.fn.getline(1, "$"), "\\n") .. "\\n"), vim.fn.getreg("=", 1), vim.fn.getreg('"') }`,
    ),
  ).toEqual([Bun.SHA256.hash(after, "hex"), "", ""]);
  await editor.keys("u:ClaudeCodeHunkReject<CR>:w<CR>");
  expect(await reply).toEqual(["FILE_SAVED", before]);
});

test("the old side takes hunk commands by its own lines", async () => {
  await using box = new Sandbox();
  const { editor, reply } = await review(box, "vertical", numbered(), numbered(THREE));
  await editor.keys("<C-w>h38G:ClaudeCodeHunkReject<CR>:ClaudeCodeDiffAccept<CR>");
  expect(await reply).toEqual(["FILE_SAVED", numbered({ 5: "first", 20: null })]);
});

test("unified marks changed words, and the marks follow typing", async () => {
  await using box = new Sandbox();
  const { editor } = await review(box, "unified", "keep\nlet old = 1\n", "keep\nlet fresh = 1\n");
  const words = () =>
    editor.lua(`return vim.iter(vim.api.nvim_buf_get_extmarks(0, -1, 0, -1, { details = true }))
      :filter(function(m) return m[4].hl_group == "ClaudeCodeInlineDiffAddWord" end)
      :map(function(m) return vim.api.nvim_buf_get_text(0, m[2], m[3], m[2], m[4].end_col, {})[1] end):totable()`);
  expect(await words()).toEqual(["fresh"]);
  await editor.keys("$r2");
  await until("the second word", async () => (await words()).join() === "fresh,2");
});

describe.skipIf(Tmux.missing)("on screen", () => {
  async function unified(box: Sandbox, before: string, after: string) {
    const path = box.write("a.txt", before);
    const tmux = Tmux.neovim(box, { diff_opts: { layout: "unified" } });
    void (await Client.connect(box, await until("the lock file", () => box.locks()[0]))).openDiff(path, after);
    await tmux.shows(":w accept");
    return tmux;
  }

  test("lines removed above line 1 show, also after gg", async () => {
    await using box = new Sandbox();
    const tmux = await unified(box, `gone\n${numbered({}, 200)}`, numbered({}, 200));
    await tmux.shows("gone");
    tmux.keys("G");
    await tmux.shows("line 200");
    tmux.keys("g", "g");
    await tmux.shows("gone");
  });

  test("a first line that the user deletes shows as removed", async () => {
    await using box = new Sandbox();
    const tmux = await unified(box, `gone\n${numbered()}`, `gone\n${numbered({ 9: "new" })}`);
    tmux.command("1delete");
    await tmux.shows(/\+1 −2.*\n.*│ +gone/);
  });

  test("a block taller than the window scrolls, opens whole, and long lines wrap", async () => {
    await using box = new Sandbox();
    const tmux = await unified(box, `top\n${numbered({ 2: `${"long ".repeat(50)}tail` }, 120)}end\n`, "top\nend\n");
    await tmux.shows(/line 1 *\n[\s\S]*tail[\s\S]*of 120/);
    tmux.keys(...Array(90).fill("C-e"));
    await tmux.shows("line 120");
    tmux.command("ClaudeCodeHunkPreview");
    await tmux.shows("120 removed lines");
  });
});

import { describe, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { Client, TAB, until } from "../support";
import { Desk, LAYOUTS, NEW, OLD, REJECTED } from "../support/proposals";

const SAVED = ["FILE_SAVED", NEW];
const EDITED = `mine\n${NEW}`;
const EDIT = "ggOmine<Esc>";

describe.each(LAYOUTS)("%s", (layout) => {
  test("each gesture gives its answer, and leaves Neovim as it was", async () => {
    await using desk = await Desk.open(layout);
    await desk.editor.lua(`vim.keymap.set("n", "<F2>", function() vim.cmd.write() end)
      vim.keymap.set("n", "<F3>", "<Cmd>update<CR>")
      vim.keymap.set("n", "<F4>", function() vim.wait(5); vim.cmd.write() end) -- as after a formatter
      vim.keymap.set("n", "<F5>", function() vim.api.nvim_feedkeys(":w\\r", "n", false) end)
      vim.api.nvim_create_user_command("Save", function() vim.cmd.write() end, {})`);
    await desk.propose();
    await desk.type(":q<CR>"); // loads the filetype's scripts
    await desk.tidy();
    const { previous: _, ...before } = await desk.scene();
    const accepts = [
      ":w<CR>",
      ":w!<CR>",
      ":wq<CR>",
      ":x<CR>",
      "ZZ",
      ":ClaudeCodeDiffAccept<CR>",
      ":Save<CR>",
      ":w<CR>:w<CR>",
    ];
    const rejects = [":ClaudeCodeDiffDeny<CR>", ":q<CR>", ":q!<CR>", "ZQ", "<C-w>c", ":bd<CR>", ":bd!<CR>", ":bw!<CR>"];
    const cases = [
      ...[
        ...accepts,
        "<F2>",
        "<F3>",
        "<F4>",
        "<F5>",
        "<C-w>T:w<CR>",
        "<C-w>s<C-w>p:q<CR>:ClaudeCodeDiffAccept<CR>",
      ].map((keys) => [keys, SAVED] as const),
      ...[...rejects, ":enew<CR>", "<C-w>T:tabclose<CR>", ":ClaudeCodeCloseAllDiffs<CR>"].map(
        (keys) => [keys, REJECTED] as const,
      ),
    ];
    for (const [keys, answer] of cases) {
      const { reply } = await desk.propose();
      await desk.editor.keys(keys);
      await until(`an answer to ${keys}`, () => Bun.peek.status(reply) !== "pending");
      expect(await reply, keys).toEqual([...answer]);
      await desk.tidy();
      expect(desk.box.read("a.txt"), keys).toBe(OLD);
      if (keys.includes("CloseAll")) continue; // it also recovers the texts accepted above
      const { previous: _, ...after } = await desk.scene();
      expect(after, keys).toEqual(before);
    }
    expect(desk.client.strays).toEqual([]);
    await desk.expectNoErrors();
  });

  test("switching the window to another buffer rejects, and shows that buffer", async () => {
    await using desk = await Desk.open(layout);
    desk.box.write("b.txt", "b\n");
    await desk.editor.command("set autowriteall nohidden");
    const { reply } = await desk.propose();
    await desk.type(":edit b.txt<CR>");
    expect(await reply).toEqual(REJECTED);
    await desk.tidy();
    expect(await desk.editor.lua(`return { vim.fn.bufname(), vim.fn.winnr("$"), vim.wo.diff, vim.wo.winbar }`)).toEqual(
      ["b.txt", 1, false, ""],
    );
  });

  test("settling in the only window does not exit", async () => {
    await using desk = await Desk.open(layout);
    for (const keys of [":wq<CR>", "ZZ", ":w<CR>", ":q<CR>", ":q!<CR>", ":bd!<CR>"]) {
      const { reply } = await desk.propose();
      await desk.type(":only<CR>");
      await desk.type(keys);
      expect(await reply, keys).toEqual(/w|ZZ/.test(keys) ? SAVED : REJECTED);
      await desk.tidy();
      const state = `return { vim.fs.basename(vim.fn.bufname()), vim.fn.winnr("$"), vim.wo.diff, vim.wo.winbar, vim.wo.foldmethod }`;
      expect(await desk.editor.lua(state), keys).toEqual(["a.txt", 1, false, "", "manual"]);
    }
    await desk.expectNoErrors();
  });

  test("writes that the user did not aim at the proposal never accept, and one hint is given", async () => {
    await using desk = await Desk.open(layout);
    await desk.editor.lua(`_G.saves = 0
      function _G.save() _G.saves = _G.saves + 1; vim.cmd("silent! write") end`);
    const { reply } = await desk.propose();
    const typed = [
      ":wall<CR>",
      ":wall<CR>:wall<CR>",
      ":wall | wall<CR>",
      ":w! copy.txt<CR>",
      ":w! a.txt<CR>",
      ":set autowrite<CR>:silent !true<CR>",
      ":wall | silent make! -v<CR>",
      ":set autowriteall<CR>:silent! edit<CR>",
      ":silent! edit %<CR>",
      ":silent! e +3<CR>",
      ":set noautowrite noautowriteall<CR>",
    ];
    const automatic = [
      "vim.schedule(save)",
      "vim.defer_fn(save, 1)",
      "vim.fn.timer_start(1, save)",
      `vim.cmd("call timer_start(1, {-> execute('let g:n = 1 | lua save()')})")`,
      "vim.schedule(function() coroutine.wrap(save)() end)",
      "vim.schedule(save); vim.wait(5)",
      `vim.api.nvim_create_autocmd("User", { once = true, nested = true, callback = save }); vim.cmd("doautocmd User X")`,
      `vim.cmd("autocmd User X ++once ++nested lua save()"); vim.cmd("doautocmd User X")`,
      `vim.api.nvim_create_autocmd("InsertLeave", { once = true, callback = vim.schedule_wrap(save) }); vim.api.nvim_input("i<Esc>")`,
    ];
    for (const edit of ["", EDIT]) {
      await desk.type(edit);
      for (const keys of typed) {
        await desk.type(keys);
        expect(await desk.pending(), edit + keys).toBe(1);
      }
      for (const code of automatic) {
        await desk.editor.lua(`_G.saves = 0; ${code}`);
        await desk.sees("_G.saves == 1");
        expect(await desk.pending(), edit + code).toBe(1);
      }
    }
    expect(await desk.editor.complaints()).toEqual([expect.stringContaining(":ClaudeCodeDiffAccept")]);
    expect([desk.box.read("copy.txt"), desk.box.read("a.txt")]).toEqual([EDITED, OLD]);
    await desk.editor.api.command("write");
    expect(await reply).toEqual(["FILE_SAVED", EDITED]);
  });

  test.each([":qa", ":wqa"])("%s waits for an edited proposal, and exits past an untouched one", async (command) => {
    await using desk = await Desk.open(layout);
    const { reply } = await desk.propose();
    await desk.type(EDIT);
    await desk.editor.keys(`${command}<CR><Esc>`);
    await desk.told(/edited.*:ClaudeCodeDiffDeny/);
    expect([await desk.pending(), await desk.text()]).toEqual([1, EDITED]);
    await desk.editor.keys(`u${command}<CR>`);
    expect(await reply).toEqual(REJECTED);
    await until("Neovim to exit", () => desk.editor.hasExited);
    expect(desk.box.read("a.txt")).toBe(OLD);
  });

  test("a ClaudeCodeDiffOpened handler can settle the review", async () => {
    await using desk = await Desk.open(layout);
    const cases = { ClaudeCodeDiffAccept: SAVED, ClaudeCodeDiffDeny: REJECTED, close: REJECTED, "bwipeout!": REJECTED };
    for (const [command, answer] of Object.entries(cases)) {
      for (const nested of ["", "++nested"]) {
        await desk.editor.command(`autocmd User ClaudeCodeDiffOpened ++once ${nested} ${command}`);
        expect(await desk.client.openDiff(desk.path, NEW), command).toEqual(answer);
        await desk.tidy();
        expect(await desk.editor.lua("return { #vim.api.nvim_list_wins(), #vim.api.nvim_list_bufs() }")).toEqual([
          1, 1,
        ]);
      }
    }
    await desk.expectNoErrors();
  });
});

test("a mapping that waits and then writes accepts, also when it overtakes an earlier key's callback", async () => {
  await using desk = await Desk.open("vertical");
  const { reply } = await desk.propose();
  await desk.editor.lua(`vim.keymap.set("n", "<F4>", function() vim.wait(5); vim.cmd.write(); _G.wrote = true end)
    vim.schedule(function() vim.api.nvim_input("<F4>") end)
    vim.cmd("normal! \\r")`);
  await desk.sees("_G.wrote");
  expect(await desk.pending()).toBe(0);
  expect(await reply).toEqual(SAVED);
});

test("an autosave that a key overtakes does not accept", async () => {
  await using desk = await Desk.open("unified");
  await desk.propose();
  // Neovim gives no SafeState under a completion menu, or while a command is half typed.
  for (const [before, key] of [
    ["", "d"],
    ["i", "<C-o>"],
    ["Got<C-n><C-p>", "w"],
  ] as const) {
    await desk.editor.keys(before);
    await desk.editor.lua(
      `local key = ...
      _G.saved = false
      vim.schedule(function() vim.api.nvim_input(key) end)
      vim.schedule(function() vim.cmd("silent! write"); _G.saved = true end)`,
      key,
    );
    await desk.sees("_G.saved");
    expect(await desk.pending(), key).toBe(1);
    await desk.type("<Esc><Esc>");
  }
});

test("the commands work from the old side, and from anywhere while one review is pending", async () => {
  await using desk = await Desk.open("vertical");
  const first = await desk.propose();
  const second = await desk.propose("b\n", desk.box.write("b.txt", ""), "second");
  await desk.type(":tabnew<CR>:ClaudeCodeDiffAccept<CR>");
  await desk.told(/Several/);
  await desk.type(":tabprevious<CR><C-w>h:ClaudeCodeDiffDeny<CR>");
  expect(await second.reply).toEqual(["DIFF_REJECTED", "second"]);
  await desk.type(":tablast<CR>:ClaudeCodeDiffAccept<CR>");
  expect(await first.reply).toEqual(SAVED);
});

test("closing or deleting the old side leaves the review open", async () => {
  await using desk = await Desk.open("vertical");
  for (const command of [":q", ":bw"]) {
    const { reply } = await desk.propose();
    await desk.type(`<C-w>h${command}<CR>`);
    await desk.type(":w<CR>");
    expect(await reply).toEqual(SAVED);
    await desk.tidy();
    expect([await desk.text(), await desk.editor.lua("return vim.fn.winnr('$')")]).toEqual([OLD, 1]);
  }
  await desk.expectNoErrors();
});

test("a copy, whole or in part, can be written without ending the review", async () => {
  await using desk = await Desk.open("unified");
  const { reply } = await desk.propose();
  await desk.type(":1,2w part.txt<CR>:5w >> part.txt<CR>:saveas whole.txt<CR>");
  expect([desk.box.read("part.txt"), desk.box.read("whole.txt")]).toEqual(["one\nTWO\nfive\n", NEW]);
  await desk.type(":cd ..<CR>:w<CR>");
  expect(await reply).toEqual(SAVED);
});

test("a client closes only its own reviews, and never the user's diff", async () => {
  await using desk = await Desk.open("vertical");
  await desk.editor.command(`vertical diffsplit ${desk.box.write("b.txt", "b\n")}`);
  const other = await Client.connect(desk.box, desk.editor.lock);
  const { reply } = await desk.propose();
  expect(await other.call("close_tab", { tab_name: TAB })).toEqual(["TAB_CLOSED"]);
  expect(await other.call("closeAllDiffTabs")).toEqual(["CLOSED_0_DIFF_TABS"]);
  expect(await desk.pending()).toBe(1);
  expect(await desk.client.call("closeAllDiffTabs")).toEqual(["CLOSED_1_DIFF_TABS"]);
  expect(await reply).toEqual(REJECTED);
  await desk.tidy();
  expect(
    await desk.editor.lua("return vim.tbl_map(function(w) return vim.wo[w].diff end, vim.api.nvim_list_wins())"),
  ).toEqual([true, true]);
});

test("a second proposal under the same name replaces the first", async () => {
  await using desk = await Desk.open("vertical");
  const first = await desk.propose();
  const second = await desk.propose("second\n");
  expect(await first.reply).toEqual(REJECTED);
  expect(await desk.editor.lua("return { vim.fn.tabpagenr('$'), vim.fs.basename(vim.fn.bufname()) }")).toEqual([
    1,
    `${TAB} (proposed)`,
  ]);
  await desk.type(":w<CR>");
  expect(await second.reply).toEqual(["FILE_SAVED", "second\n"]);
});

test("stopping the server rejects, and accepting a new file does not create it", async () => {
  await using desk = await Desk.open("vertical");
  const path = `${desk.box.project}/new.txt`;
  const first = await desk.propose(NEW, path);
  await desk.type(":w<CR>");
  expect(await first.reply).toEqual(SAVED);
  const second = await desk.propose();
  await desk.editor.command("ClaudeCodeStop");
  expect(await second.reply).toEqual(REJECTED);
  await desk.tidy();
  expect(existsSync(path)).toBe(false);
});

test.each(LAYOUTS)("%s: in a tab of its own, each way out takes the tab along", async (layout) => {
  await using desk = await Desk.open(layout, { open_in_new_tab: true });
  await desk.editor.command("tabnew | tabfirst");
  const home = await desk.editor.lua("return vim.fn.win_getid()");
  for (const keys of [":wq<CR>", ":q<CR>", ":tabclose<CR>", ":bd!<CR>", ":only<CR>ZZ", "<C-w>t:tabclose<CR>"]) {
    const { reply } = await desk.propose();
    await desk.type(keys);
    expect(await reply, keys).toEqual(/wq|ZZ/.test(keys) ? SAVED : REJECTED);
    await desk.tidy();
    expect(await desk.editor.lua("return { vim.fn.win_getid(), #vim.api.nvim_list_wins() }"), keys).toEqual([home, 2]);
  }
  await desk.propose();
  await desk.type(":tabonly<CR>:wq<CR>");
  await desk.tidy();
  await desk.expectNoErrors();
});

test.each(LAYOUTS)("%s: deleting every buffer rejects", async (layout) => {
  await using desk = await Desk.open(layout);
  for (const command of [":%bd!", ":%bw!"]) {
    const { reply } = await desk.propose();
    await desk.type(`${command}<CR>`);
    expect(await reply).toEqual(REJECTED);
    await desk.tidy();
  }
  await desk.expectNoErrors();
});

test(":edit! goes back to the proposal as it came", async () => {
  await using desk = await Desk.open("unified");
  const { reply } = await desk.propose();
  await desk.type(`${EDIT}:edit!<CR>`);
  await desk.type("ZZ");
  expect(await reply).toEqual(SAVED);
});

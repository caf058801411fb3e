import { describe, expect, test } from "bun:test";
import { chmodSync, truncateSync } from "node:fs";
import { TAB, until } from "../support";
import { Desk, LAYOUTS, NEW, OLD, REJECTED } from "../support/proposals";

const FLOAT = `call nvim_open_win(nvim_create_buf(0, 1), 1, #{relative: "editor", row: 2, col: 2, width: 200, height: 40})`;
const TERMINAL = { terminal_cmd: "cat", terminal: { provider: "native", diff_split_width_percentage: 0.2 } };
const where = `return { vim.fn.tabpagenr(), vim.b.claudecode_diff_tab_name or "", vim.fn.mode() }`;

describe.each(LAYOUTS)("%s", (layout) => {
  const scenes: [name: string, commands: string[], tab: number][] = [
    [
      "uneven splits",
      [
        "edit b.txt",
        "edit a.txt",
        "vsplit b.txt",
        "split",
        "resize 7",
        "vertical resize 41",
        "wincmd b",
        "split",
        "resize 9",
      ],
      1,
    ],
    [
      "folds and options",
      ["setlocal number wrap foldcolumn=3 cursorline winbar=mine signcolumn=no", "3,4fold", "5"],
      1,
    ],
    ["a sidebar alone", ["enew", "setlocal buftype=nofile bufhidden=wipe winfixwidth"], 1],
    ["a help page alone", ["enew", "setlocal buftype=help"], 1],
    ["a terminal alone", ["terminal cat"], 1],
    ["winfixbuf", ["setlocal winfixbuf"], 1],
    ["an empty Neovim", ["bwipeout"], 1],
    ["unsaved edits and nohidden", ["set nohidden autowriteall splitright", "normal! GAx"], 1],
    ["the user's own diff", ["vertical diffsplit b.txt"], 2],
    ["a floating terminal", [FLOAT, "terminal cat"], 2],
    ["a middle tab", ["tabnew", "tabnew", "tabprevious", "diffthis"], 3],
  ];
  test("every kind of screen is as before afterwards", async () => {
    await using desk = await Desk.open(layout);
    desk.box.write("b.txt", OLD);
    await desk.propose();
    await desk.type(":q<CR>"); // loads the filetype's scripts
    for (const [name, commands, tab] of scenes) {
      await desk.editor.command("set hidden noautowriteall | tabnew | tabonly! | silent %bwipeout! | edit a.txt");
      for (const command of commands) await desk.editor.command(command);
      const before = await desk.scene();
      for (const keys of [":wq<CR>", ":q<CR>", ":ClaudeCodeDiffDeny<CR>"]) {
        await desk.propose();
        expect(await desk.editor.lua(where), name).toEqual([tab, TAB, "n"]);
        await desk.type(keys);
        await desk.tidy();
        expect(await desk.scene(), `${name} ${keys}`).toEqual(before);
      }
    }
    expect(desk.box.read("a.txt")).toBe(OLD);
    await desk.expectNoErrors();
  });

  test("the user keeps their place under splitkeep=screen", async () => {
    await using desk = await Desk.open(layout);
    await desk.editor.edit(desk.box.write("long.txt", "line\n".repeat(300)));
    await desk.editor.command("set columns=120 splitkeep=screen");
    for (const split of ["", ":split<CR><C-w>p"]) {
      await desk.type(`${split}100Gzz10j`);
      const { windows } = await desk.scene();
      for (const keys of [":q<CR>", ":w<CR>"]) {
        await desk.propose();
        await desk.type(keys);
        await desk.tidy();
        expect((await desk.scene()).windows, split + keys).toEqual(windows);
      }
    }
    expect(await desk.editor.lua("return vim.o.splitkeep")).toBe("screen");
  });

  test("a review has room though the file's window is squeezed", async () => {
    await using desk = await Desk.open(layout);
    for (const squeeze of ["split b.txt | wincmd _", "vsplit b.txt | wincmd |"]) {
      await desk.editor.command(`only | edit a.txt | ${squeeze}`);
      const { windows } = await desk.scene();
      await desk.propose();
      const room = "return { vim.fn.tabpagenr(), vim.fn.winwidth(0) > 80, vim.fn.winheight(0) > 20 }";
      expect(await desk.editor.lua(room), squeeze).toEqual([1, true, true]);
      await desk.type(":q<CR>");
      await desk.tidy();
      expect((await desk.scene()).windows, squeeze).toEqual(windows);
    }
  });

  test("keys stay with someone who is typing", async () => {
    await using desk = await Desk.open(layout);
    const cases = { A: "i", R: "R", vj: "v", ":let x = 1": "c", "/tw": "c", "q:": "n" };
    for (const [keys, mode] of Object.entries(cases)) {
      const home = await desk.editor.lua("return vim.fn.win_getid()");
      await desk.editor.keys(keys);
      await desk.sees(`vim.fn.mode() == "${mode}" and (vim.fn.mode() ~= "n" or vim.fn.getcmdwintype() ~= "")`);
      const reply = desk.client.openDiff(desk.path, NEW);
      for (let trip = 0; trip < 3; trip++) await desk.client.call("getOpenEditors");
      expect(await desk.editor.lua(where), keys).toEqual([1, "", mode]);
      await desk.editor.keys(keys === "q:" ? ":q<CR>" : "<C-\\><C-n>");
      await desk.sees("#vim.api.nvim_list_wins() > 1 and vim.fn.getcmdwintype() == ''");
      expect(await desk.editor.lua("return { vim.fn.win_getid(), vim.fs.basename(vim.fn.bufname()) }"), keys).toEqual([
        home,
        "a.txt",
      ]);

      // Its end does not disturb them either.
      await desk.type("v");
      await desk.client.call("closeAllDiffTabs");
      expect(await reply).toEqual(REJECTED);
      await desk.tidy();
      expect(await desk.editor.lua(where), keys).toEqual([1, "", "v"]);
      await desk.type("<Esc>");
    }
    await desk.expectNoErrors();
  });

  test("odd paths and tab names stay text", async () => {
    await using desk = await Desk.open(layout);
    desk.box.write(".a b.txt.swp", "not a swap file");
    for (const name of [
      "a b.txt",
      "%#.txt",
      "a|b.txt",
      "$HOME.txt",
      "[a].txt",
      "a.tx",
      "%{1+1}`x`'\".txt",
      "~",
      "é\n.txt",
    ]) {
      const path = desk.box.write(name, "old\n");
      const { reply } = await desk.propose("new\n", path, name);
      await desk.type(":redraw<CR>:w<CR>");
      expect(await reply, name).toEqual(["FILE_SAVED", "new\n"]);
    }
    await desk.editor.command("ClaudeCodeCloseAllDiffs");
    expect([await desk.text(desk.path), await desk.text(`${desk.box.project}/[a].txt`)]).toEqual([OLD, "new\n"]);
  });

  test("the buffers and events are as configs expect, and a rejected new file can come again", async () => {
    await using desk = await Desk.open(layout);
    await desk.editor.lua(`vim.api.nvim_create_autocmd("User", { pattern = "ClaudeCodeDiffClosed", callback = function(e) _G.closed = e.data end })
      vim.api.nvim_create_autocmd("BufEnter", { callback = function()
        if vim.bo.buftype == "acwrite" then _G.on_entry = _G.on_entry or vim.b.claudecode_diff_tab_name or "unmarked" end
      end })`);
    const path = `${desk.box.project}/new.lua`;
    for (const _ of [1, 2]) {
      await desk.propose("return 1\n", path);
      const seen =
        await desk.editor.lua(`return { event = _G.opened, win = vim.fn.win_getid(), b = vim.fn.getbufvar("", ""),
        facts = { vim.fs.basename(vim.fn.bufname()), vim.bo.buftype, vim.bo.buflisted, vim.bo.filetype, _G.on_entry } }`);
      const suffix = layout === "unified" ? "unified diff" : "NEW FILE - proposed";
      expect(seen.facts).toEqual([`${TAB} (${suffix})`, "acwrite", false, "lua", TAB]);
      const { target_window, ...event } = seen.event;
      expect(event).toEqual({
        tab_name: TAB,
        file_path: path,
        new_file_path: path,
        is_new_file: true,
        diff_window: seen.win,
      });
      const split = { claudecode_diff_new_win: seen.win, claudecode_diff_target_win: target_window };
      expect(seen.b).toMatchObject(layout === "unified" ? { claudecode_inline_diff: true } : split);
      await desk.type(":q<CR>");
      await desk.tidy();
      expect(await desk.editor.lua("return _G.closed")).toEqual({ tab_name: TAB, file_path: path, reason: "rejected" });
    }
  });

  test("a saved session names no proposal, and brings the user's file back", async () => {
    await using desk = await Desk.open(layout);
    await desk.editor.command("set sessionoptions+=localoptions");
    await desk.propose();
    await desk.type("x:mksession pending.vim<CR>:q<CR>");
    await desk.kept();
    await desk.type(":mksession kept.vim<CR>");
    for (const name of ["pending.vim", "kept.vim"]) {
      expect(desk.box.read(name)).not.toMatch(/Claude|propos|acwrite|unified|on\\ disk|noautoread/i);
      await desk.editor.command(`silent %bwipeout! | source ${name}`);
      const windows =
        "return vim.tbl_map(function(w) return { vim.fs.basename(vim.fn.bufname(vim.fn.winbufnr(w))), vim.wo[w].diff } end, vim.api.nvim_list_wins())";
      expect(await desk.editor.lua(windows), name).toContainEqual(["a.txt", false]);
    }
  });
});

test.each([
  [{}, [1, TAB, "n"], 60],
  [{ keep_terminal_focus: true }, [1, "", "t"], 60],
  [{ auto_resize_terminal: false }, [1, TAB, "n"], 90],
  [{ open_in_new_tab: true }, [2, TAB, "n"], 60],
  [{ open_in_current_tab: false, keep_terminal_focus: true }, [2, "", "t"], 60],
  [{ open_in_new_tab: true, hide_terminal_in_new_tab: true }, [2, TAB, "n"], 0],
])("from Claude's terminal, with %j", async (options, place, width) => {
  await using desk = await Desk.open("vertical", options, TERMINAL);
  await desk.editor.command("ClaudeCode");
  await desk.sees(`vim.fn.mode() == "t"`);
  const { windows } = await desk.scene();
  await desk.propose();
  await desk.sees(`vim.fn.mode() == "${place[2]}"`);
  expect(await desk.editor.lua(where)).toEqual(place);
  expect(await desk.editor.lua("return opened.terminal_window and vim.fn.winwidth(opened.terminal_window) or 0")).toBe(
    width,
  );
  expect(await desk.editor.lua("return opened.tab_number == vim.api.nvim_get_current_tabpage()")).toBe(place[0] === 2);
  await desk.editor.command("ClaudeCodeDiffAccept");
  await desk.tidy();
  await desk.sees(`vim.fn.mode() == "t"`);
  expect((await desk.scene()).windows).toEqual(windows);
});

test("overlapping reviews, settled oldest first, give the screen back", async () => {
  await using desk = await Desk.open("vertical");
  await desk.editor.command("vsplit | vertical resize 50 | split | resize 10");
  const { windows, focus } = await desk.scene();
  await desk.propose(NEW, desk.path, "first");
  await desk.propose(NEW, desk.path, "second");
  await desk.client.call("close_tab", { tab_name: "first" });
  await desk.type(":q<CR>");
  await desk.tidy();
  expect(await desk.scene()).toMatchObject({ windows, focus, cmdheight: 1 });
});

test("a hidden buffer that was once in a diff takes no part in the review's", async () => {
  await using desk = await Desk.open("vertical");
  await desk.editor.command(`edit ${desk.box.write("b.txt", "b\n")} | diffthis | edit a.txt`);
  await desk.propose();
  expect(await desk.editor.api.eval("filter(range(1, 5), 'diff_hlID(v:val, 1)')")).toEqual([2]);
});

test("scrollopt, which diff mode changes for all tabs, is as before afterwards", async () => {
  await using desk = await Desk.open("vertical");
  for (const [command, keys] of [
    ["echo", ":tabnew<CR>:tabonly<CR>"],
    ["vertical diffsplit b.txt", ":w<CR>"],
  ] as const) {
    await desk.editor.command(command);
    const before = await desk.editor.lua("return vim.o.scrollopt");
    await desk.propose();
    await desk.type(keys);
    await desk.tidy();
    expect(await desk.editor.lua("return vim.o.scrollopt"), command).toBe(before);
  }
});

test("a screen that grew during the review is used in full afterwards", async () => {
  await using desk = await Desk.open("horizontal");
  await desk.propose();
  await desk.type(":set lines=80<CR>:q<CR>");
  await desk.tidy();
  expect(await desk.editor.lua("return { vim.o.cmdheight, vim.fn.winheight(0) }")).toEqual([1, 78]);
});

test("reviews leave no timer or namespace behind", async () => {
  await using desk = await Desk.open("unified");
  const count = `local timers = 0
    for _, value in pairs(debug.getregistry()) do -- vim.uv.walk() crashes Neovim 0.10
      local is_timer = type(value) == "userdata" and tostring(value):find("^uv_timer")
      timers = timers + (is_timer and not value:is_closing() and 1 or 0)
    end
    return timers`;
  const round = async () => {
    await desk.propose();
    await desk.type("x:ClaudeCodeDiffDeny<CR>");
    await desk.tidy();
  };
  await round();
  await desk.editor.lua("_G.timer = vim.uv.new_timer()");
  expect(await desk.editor.lua(count)).toBeGreaterThan(0);
  const [timers, namespace] = [
    await desk.editor.lua(count),
    await desk.editor.lua("return vim.api.nvim_create_namespace('')"),
  ];
  for (let i = 0; i < 4; i++) await round();
  await desk.sees(`(function() ${count} end)() <= ${timers}`);
  expect(await desk.editor.lua("return vim.api.nvim_create_namespace('')")).toBe(namespace + 1);
});

test("a broken filetype plugin does not stop the review", async () => {
  await using desk = await Desk.open("vertical");
  await desk.editor.command("autocmd FileType text call Missing()");
  const { reply } = await desk.propose();
  await desk.type(":w<CR>");
  expect(await reply).toEqual(["FILE_SAVED", NEW]);
});

test("what cannot be reviewed gets an error that names the cause", async () => {
  await using desk = await Desk.open("vertical");
  const { project } = desk.box;
  Bun.spawnSync(["mkfifo", `${project}/pipe`]);
  truncateSync(desk.box.write("huge", ""), 32 * 1024 * 1024 + 1);
  chmodSync(desk.box.write("secret", "x"), 0);
  const causes = {
    ".": /folder/,
    pipe: /FIFO/,
    huge: /32 MiB/,
    ...(process.getuid?.() ? { secret: /unreadable/ } : {}),
  };
  await desk.type("A"); // the error does not wait for the user
  for (const [name, cause] of Object.entries(causes)) {
    expect(await desk.client.openDiff(`${project}/${name}`, NEW)).toEqual(["ERROR", expect.stringMatching(cause)]);
  }
  expect(await desk.editor.lua("return #vim.api.nvim_list_bufs()")).toBe(1);
});

test("a proposal that takes the focus leaves the last message on the screen", async () => {
  await using desk = await Desk.open("unified");
  await desk.editor.api.request("nvim_ui_attach", [80, 24, { ext_linegrid: true }]);
  const shown = `vim.cmd.redraw()
    return vim.iter(vim.fn.range(1, 8)):map(function(column) return vim.fn.screenstring(24, column) end):join("")`;
  await desk.editor.lua(`vim.api.nvim_echo({ { "Mind-you" } }, false, {})`);
  await until("the message", async () => (await desk.editor.lua(shown)) === "Mind-you");
  await desk.propose();
  expect(await desk.editor.lua<string>(shown)).toBe("Mind-you");
});

import { expect, test } from "bun:test";
import { Sandbox, until } from "../support";
import { PLUGIN } from "../support/sandbox";
import { StandIn } from "../support/stand-in";
import { Tmux } from "../support/tmux";

const SCREENS = [80, 40].flatMap((columns) => [0, 1].map((cmdheight) => [columns, cmdheight] as const));

test.skipIf(Tmux.missing).each(SCREENS)(
  "messages that come unasked cause no prompt in any mode, at %d columns with cmdheight=%d",
  async (columns, cmdheight) => {
    await using box = new Sandbox();
    const init = box.write(
      "../init.lua",
      `vim.opt.rtp:prepend(vim.env.PLUGIN)
      vim.o.cmdheight = ${cmdheight}
      vim.api.nvim_create_autocmd("OptionSet", { pattern = "showmode", callback = function()
        vim.fn.writefile({ tostring(vim.o.showmode) }, "showmode")
      end })
      local messages, count = require("claudecode.util.messages"), 0
      vim.uv.new_timer():start(10, 10, vim.schedule_wrap(function()
        if not os.remove("say") then return end
        count = count + 1
        messages.info(("long "):rep(300) .. "tail" .. count)
        vim.schedule(function() messages.error("Notice%d 漢字\\n%s", count, ("wide 漢字 "):rep(20)) end)
        vim.fn.writefile({ count }, "said")
      end))`,
    );
    box.write("a.txt", "start\n");
    box.write("said", "");
    const tmux = new Tmux(box, [`PLUGIN=${PLUGIN}`, box.nvim, "--clean", "-u", init, "a.txt"], { columns, rows: 12 });
    await tmux.shows("start");
    const modes = [
      ["", "", "Anormal\x1b"],
      ["A-", "normal-", "insert\x1b"],
      ["A-\x1bv", "insert-", "c-visual\x1b"],
      [":s/$/-", ":s/$/-", "line/\r"],
    ];
    for (const [index, [enter = "", entered = "", finish = ""]] of modes.entries()) {
      if (enter) tmux.type(enter);
      await tmux.shows(entered);
      box.write("say", "");
      await until("the messages", () => box.read("said") === `${index + 1}\n`);
      if (!enter.startsWith(":")) await tmux.shows(`Notice${index + 1}`);
      expect(tmux.capture()).not.toContain("Press ENTER");
      tmux.type(finish);
    }
    await tmux.shows("Notice4");
    await tmux.shows("startnormal-insert-visual-line");
    expect(tmux.capture()).not.toContain("Press ENTER");
    tmux.command("call writefile([execute('messages')], 'said')");
    await until("the whole texts", () => box.read("said").includes("tail4"));

    tmux.type(":terminal cat\riterm");
    await tmux.shows(/^term$/m);
    box.write("say", "");
    await until("the messages", () => box.read("said") === "5\n");
    // With no command line, a terminal's next redraw wipes any message.
    if (cmdheight) await tmux.shows("Notice5");
    tmux.type("inal");
    await tmux.shows(/^terminal$/m);
    if (columns === 80 && cmdheight) await until("showmode to be back", () => box.read("showmode") === "true\n");
  },
);

test.skipIf(Tmux.missing)("the first terminal is drawn at once, beside the tip on leaving it", async () => {
  await using box = new Sandbox();
  const tmux = Tmux.neovim(box, { terminal_cmd: new StandIn(box).path, terminal: { provider: "native" } });
  await tmux.shows("No Name");
  tmux.command("autocmd TermEnter * let g:entered = execute('messages')");
  tmux.command("ClaudeCode");
  await tmux.shows(/ready.*Ctrl-N leaves Terminal mode/s);
  tmux.keys("C-\\", "C-n");
  // Neovim pauses if a message comes before Terminal mode.
  tmux.command("echo 'tip came first:' g:entered =~ 'leaves'");
  await tmux.shows("tip came first: 0");
});

test.skipIf(Tmux.missing).each([
  ["a command", "m.answering(work)"],
  ["a callback", "vim.schedule(work)"],
])("the message of %s that ends in Insert mode stays, and is recorded once", async (_, run) => {
  await using box = new Sandbox();
  const tmux = Tmux.neovim(box);
  await tmux.shows("No Name");
  const work = `local function work() m.info("Mind the %s", "okapi") vim.cmd("redraw | startinsert") end`;
  tmux.command(`lua local m = require("claudecode.util.messages") ${work} ${run}`);
  await tmux.shows(/0,1 .*Mind the okapi/s);
  tmux.type("typed");
  await tmux.shows(/^typed$.*Mind the okapi/ms);
  tmux.keys("C-\\", "C-n");
  tmux.command("echo 'recorded:' count(execute('messages'), 'okapi')");
  await tmux.shows("recorded: 1");
});

test.skipIf(Tmux.missing || !process.env.SNACKS_DIR)("with snacks.nvim, a message is shown to its end", async () => {
  await using box = new Sandbox();
  const init = box.write(
    "../init.lua",
    `vim.opt.rtp:prepend({ vim.env.PLUGIN, vim.env.SNACKS })
    require("snacks").setup({ notifier = { timeout = 0 } })
    require("claudecode.util.messages").warn("Not reverted: " .. ("漢字/"):rep(12) .. (" and more"):rep(9) .. ". :TheRemedy")`,
  );
  const variables = [`PLUGIN=${PLUGIN}`, `SNACKS=${process.env.SNACKS_DIR}`];
  const tmux = new Tmux(box, [...variables, box.nvim, "--clean", "-u", init], { columns: 80, rows: 24 });
  await tmux.shows(":TheRemedy");
  expect(tmux.capture().match(/漢|more/g)).toHaveLength(21);
});

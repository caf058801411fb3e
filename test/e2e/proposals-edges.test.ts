import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { Claude, Client, Sandbox, ScriptedModel, Tmux, until } from "../support";
import { LAYOUTS, NEW, OLD } from "../support/proposals";

test("with the real CLI: line ends, UTF-16, a new file, and answers given in the terminal", async () => {
  await using box = new Sandbox();
  const model = new ScriptedModel(box);
  const editor = await Claude.editor(box, "manual");
  const claude = await Claude.open(box, editor);
  const review = async (prompt: string, keys: string) => {
    await claude.say(prompt);
    await editor.enterProposal();
    await editor.keys(keys);
  };
  const ended = async () => {
    await until("the review to close", () =>
      editor.lua(`return #require("claudecode.features.proposals.registry").list() == 0`),
    );
    await claude.idle();
  };

  const encoders = {
    crlf: (text: string) => Buffer.from(text.replaceAll("\n", "\r\n")),
    utf16: (text: string) => Buffer.from(`\ufeff${text}`, "utf16le"),
  };
  for (const [name, encode] of Object.entries(encoders)) {
    const path = box.write(`${name}.txt`, encode(OLD));
    await editor.lua("vim.fn.bufload(vim.fn.bufadd(...))", path);
    model.willEdit(path, "two", "TWO");
    await review(`edit ${name}`, "GA!<Esc>:w<CR>");
    await until("the buffer to follow", async () => (await editor.lines(path))?.join() === "one,TWO,three,four,five!");
    expect(readFileSync(path)).toEqual(encode(NEW.replace("five", "five!")));
    await ended();
  }

  const fresh = `${box.project}/sub/new.txt`;
  model.will({ tool: "Write", input: { file_path: fresh, content: "no final newline" } });
  await review("write a file", ":wq<CR>");
  await until("the new file", () => existsSync(fresh) && box.read("sub/new.txt") === "no final newline");
  await ended();
  expect(await editor.complaints()).toEqual([]);

  for (const [name, key, written] of [
    ["yes", "\r", NEW],
    ["no", "\x1b", OLD],
  ] as const) {
    const path = box.write(`${name}.txt`, OLD);
    await editor.lua("_G.notes = {}; vim.fn.bufload(vim.fn.bufadd(...))", path);
    model.willEdit(path, "two", "TWO");
    await review(`answer ${name}`, "ggOmine<Esc>");
    await claude.shows(/1\. Yes/);
    // The CLI ignores keys for a moment after its prompt appears.
    const note = await until("the edits to be kept", async () => {
      const [kept] = await editor.complaints();
      if (!kept) await claude.type(key).then(() => Bun.sleep(200));
      return kept;
    });
    expect(await editor.lua("return vim.fn.getbufline(..., 1, 3)", Number(note.match(/\d+$/)![0]))).toEqual([
      "mine",
      "one",
      "TWO",
    ]);
    await until("the buffer to follow", async () => `${(await editor.lines(path))?.join("\n")}\n` === written);
    await ended();
    expect(box.read(`${name}.txt`)).toBe(written);
  }
});

test("with the real CLI: accepting with every hunk dropped tells the model so, and the turn goes on", async () => {
  await using box = new Sandbox();
  const model = new ScriptedModel(box);
  const editor = await Claude.editor(box, "manual");
  const claude = await Claude.open(box, editor);
  model.willEdit(box.write("a.txt", OLD), "two", "TWO");
  await claude.say("go");
  await editor.enterProposal();
  await editor.keys(":ClaudeCodeHunkReject<CR>:w<CR>");
  await until("the turn to go on", () => model.requests.length === 3);
  expect(model.heard()).toMatch(/Line 2: dropped.*- TWO/);
  expect([box.read("a.txt"), await editor.complaints()]).toEqual([OLD, []]);
});

test.skipIf(Tmux.missing).each(LAYOUTS)("%s: an 80-column terminal never stops at a prompt", async (layout) => {
  await using box = new Sandbox();
  const name = "src/components/settings/a-rather-long-name.txt";
  const path = box.write(name, OLD);
  const options = JSON.stringify({ terminal: { provider: "none" }, diff_opts: { layout } });
  const setup = `lua vim.opt.rtp:prepend(vim.env.PLUGIN); require("claudecode").setup(vim.json.decode(vim.env.OPTIONS))`;
  const command = [`PLUGIN=${import.meta.dir}/../..`, `OPTIONS=${options}`, box.nvim, "--clean", "--cmd", setup, name];
  const tmux = new Tmux(box, command, { columns: 80, rows: 24 });
  const client = await Client.connect(box, await until("the lock file", () => box.locks()[0]));
  const showsCalmly = async (text: string | RegExp) => {
    await tmux.shows(text);
    expect(tmux.capture()).not.toMatch(/Press ENTER|E\d+:|W1\d|write guard/);
  };

  const first = client.openDiff(path, NEW);
  await showsCalmly("TWO");
  tmux.command("wall");
  await showsCalmly("DiffAccept");
  tmux.command("wq");
  expect(await first).toEqual(["FILE_SAVED", NEW]);
  box.write(name, NEW);
  await showsCalmly(/^one\nTWO\n/);

  tmux.type("A!");
  await showsCalmly("one!");
  const second = client.openDiff(path, NEW.replace("one", "ONE"));
  await client.call("getOpenEditors");
  tmux.keys("Escape");
  await showsCalmly("<<<<<<<");
  tmux.command("ClaudeCodeDiffAccept");
  await showsCalmly("Not accepted");
  tmux.type("\x17Wx:q\r");
  expect((await second)[0]).toBe("DIFF_REJECTED");
  await showsCalmly(":buffer");
});

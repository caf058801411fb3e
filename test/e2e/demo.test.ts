import { expect, test } from "bun:test";
import { chmodSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { PLUGIN, Sandbox, Tmux } from "../support";

// What `npm start` runs, less the build: that would replace the binary under the other test files.
const demo = (file: string, call: string) => [
  process.execPath,
  "-e",
  `import * as demo from ${JSON.stringify(join(PLUGIN, "test/demo", file))}; process.exit((await demo.${call}) ? 0 : 1)`,
];

test("the headless demo gets an amended edit to the disk, and leaves nothing behind", async () => {
  await using box = new Sandbox();
  const child = Bun.spawn(demo("headless.ts", "headlessDemo()"), { env: box.env });
  const output = await child.stdout.text();
  expect(output).toContain("@average.js#L1-3");
  expect(output).toMatch(/to disk:\n.*Amended in the review.*\n.*\n.*numbers\.length/);
  expect(await child.exited).toBe(0);
  expect(readdirSync(box.env.TMPDIR!).filter((name) => name.startsWith("cc-"))).toEqual([]);
});

test.skipIf(Tmux.missing)("doing what the guide says leads through a rejection to an accepted edit", async () => {
  await using box = new Sandbox();
  // tmux can miss the end of a pane's program, and then never learns its exit code.
  const reporting = ["sh", "-c", `"$@"; echo "exit code $?."; exec cat`, "sh"];
  const screen = new Tmux(box, [...reporting, ...demo("guided.ts", "guidedDemo()")], { columns: 80, rows: 24 });
  await screen.shows("scripted model");
  await screen.shows(":1,3ClaudeCodeSend");
  screen.command("1,3ClaudeCodeSend");
  const propose = async (prompt: string) => {
    await screen.shows("2/4");
    if (screen.capture().includes(":ClaudeCodeOpen")) screen.command("ClaudeCodeOpen");
    await screen.shows("2/4 Ask");
    screen.type(prompt);
    await screen.shows(prompt);
    screen.keys("Enter");
    await screen.shows("3/4 Edit the proposal");
  };
  await propose("fixit");
  screen.command("ClaudeCodeDiffDeny");
  await screen.shows("ejected");
  await propose("again");
  screen.command("w");
  await screen.shows("4/4");
  screen.keys("C-\\", "C-n");
  screen.command("qa!");
  await screen.shows(/exit code \d+\./);
  expect(screen.capture()).toContain("exit code 0.");
});

test.skipIf(Tmux.missing)("with a folder, the user's own config and own claude run in it", async () => {
  await using box = new Sandbox();
  const folder = join(box.write("my app/a.txt", ""), "..");
  chmodSync(box.write("../my bin/claude", `#!/bin/sh\necho "own claude in $(basename "$PWD")"\nexec cat\n`), 0o755);
  box.write("../.config/nvim/init.lua", `vim.o.showtabline, vim.o.tabline = 2, "own config"`);
  box.env.PATH = [join(PLUGIN, "node_modules/.bin"), join(box.home, "my bin"), box.env.PATH].join(":");
  const screen = new Tmux(box, demo("own-project.ts", `openOwnProject(...${JSON.stringify([box.nvim, folder])})`));
  await screen.shows("own config");
  screen.command("ClaudeCode");
  await screen.shows("own claude in my app");
});

test.each([
  [["missing"], "missing is not a folder"],
  [["."], "needs a terminal"],
  [["a", "b"], "Usage: npm start"],
])("npm start -- %p is refused with a reason", async (args, reason) => {
  await using box = new Sandbox();
  const command = [process.execPath, join(PLUGIN, "test/demo/main.ts"), ...args];
  const { exitCode, stderr } = Bun.spawnSync(command, { cwd: box.project, env: box.env });
  expect(stderr.toString()).toContain(reason);
  expect(exitCode).toBe(1);
});

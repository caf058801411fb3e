// Both halves with the rules of Windows forced on them.
import { expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { slashed } from "../../src/lib/system/spelling";
import { Editor, HookedSession, Sandbox } from "../support";
import { useWindowsRules } from "../support/platform";
import { PromptedSession } from "../support/prompted";

useWindowsRules();
const raw = String.raw;
const LAUNCH = `require("claudecode.core.terminals.launch")`;
const PATHS = `require("claudecode.util.paths")`;

test("terminal_cmd keeps its backslashes, and a quoted word comes back whole", async () => {
  await using box = new Sandbox();
  const editor = await Editor.bare(box);
  const split = (line: string) => editor.lua(`return (${LAUNCH}.split(...))`, line);
  expect(await split(raw`C:\bin\claude.exe --add-dir "D:\my files\" \\server\share ~\x`)).toEqual([
    raw`C:\bin\claude.exe`,
    "--add-dir",
    "D:\\my files\\",
    raw`\\server\share`,
    `${box.env.HOME}\\x`,
  ]);
  const word = raw`C:\Users\O'Neil "x"\bridge`;
  expect(await split(await editor.lua(`return ${LAUNCH}.quote(...)`, word))).toEqual([word]);
});

test("of npm's two launchers, the .cmd is taken", async () => {
  await using box = new Sandbox();
  const [script, shim] = [box.write("bin/claude", ""), box.write("bin/claude.cmd", "")];
  chmodSync(script, 0o755);
  const editor = await Editor.bare(box);
  expect(await editor.lua(`return (${LAUNCH}.locate("claude", { PATH = ... }))`, `${box.project}/bin`)).toBe(shim);
});

test("the plugin spells a path as the binary sends it", async () => {
  await using box = new Sandbox();
  const editor = await Editor.bare(box);
  for (const [given, spelled, isAbsolute] of [
    [raw`c:\proj/a.ts`, "C:/proj/a.ts", true],
    [raw`\\server\share\a`, "//server/share/a", true],
    [raw`src\a.ts`, raw`src\a.ts`, false],
    ["term://c:/a", "term://c:/a", false],
  ] as const) {
    expect(slashed(given)).toBe(spelled);
    expect(await editor.lua(`return { ${PATHS}.spelled(...), ${PATHS}.is_absolute(...) }`, given)).toEqual([
      spelled,
      isAbsolute,
    ]);
  }
});

test("an excluded file stays out of a prompt, though the binary answers in another spelling", async () => {
  await using box = new Sandbox();
  const { editor, ask } = await PromptedSession.start(box, { exclude: [".env"] });
  await editor.lua(`vim.fn.setline(1, "A=hush"); vim.b.claudecode_path = ...`, raw`c:\proj\.env`);
  const prompt = await ask("1ClaudeCodeAsk why?");
  expect(prompt).toContain("lines are private");
  expect(prompt).not.toContain("hush");
});

test("a hold stops PowerShell's cmdlets, and its commands are not read as bash", async () => {
  await using box = new Sandbox();
  const path = box.write("src/a.txt", "one\n");
  box.commit();
  const editor = await Editor.start(box);
  const [holder, other] = [await HookedSession.start(box, editor), await HookedSession.start(box, editor)];
  await holder.write(path, "two\n");
  const run = (command: string) => other.tool("PowerShell", { command }, () => {});
  expect(await run(raw`Set-Content src\a.txt three`)).toContain("a.txt");
  // To bash, the backticks would run `rm`.
  expect(await run('Write-Output "`rm src/a.txt`n"')).toBeUndefined();
});

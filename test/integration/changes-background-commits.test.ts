import { describe, expect, test } from "bun:test";
import { readJsonFile } from "../../src/lib/system/files";
import { Editor, HookedSession, Sandbox, until } from "../support";
import { listed, numbered } from "../support/changes";
import { killerOf } from "../support/processes";
import { GIT, sh } from "../support/shell";
import { openSpans } from "../support/spans";

/** It runs each line that is written to `../orders`, and starts no program while it waits. */
const SERVER = `exec 3<>../orders; echo ready >../ready; while read line <&3; do eval "$line"; done`;
const COMMIT = `${GIT} commit -qam release`;

async function start(box: Sandbox, isTask: boolean) {
  const path = box.write("a.txt", numbered());
  box.commit();
  box.write("../ready", "");
  sh(box, "mkfifo ../orders");
  const editor = await Editor.start(box);
  const claude = await HookedSession.start(box, editor);
  await claude.edit(path, "line 5\n", "five\n");
  await claude.tool("Bash", { command: "./serve &", run_in_background: isTask }, async () => {
    const env = { ...box.env, CLAUDE_PID: String(claude.process.pid) };
    const { pid } = Bun.spawn(["sh", "-c", SERVER], { cwd: box.project, env, detached: true });
    box.defer(killerOf(pid));
    await until("the server", () => box.read("../ready"));
  });
  await claude.post("Stop", { background_tasks: isTask ? [{ id: "1", type: "shell", status: "running" }] : [] });
  const open = () => openSpans(box);
  /** Waits until only the server's span is open, and that one has this commit behind it. */
  const settled = async () => {
    const head = box.git("rev-parse", "HEAD").trim();
    const isServers = (span: any) => span?.family && span.position.id === head;
    await until(
      "the server's span",
      () => open().filter((one) => isServers(readJsonFile(one))).length === 1 && open().length === 1,
    );
  };
  await settled();
  const commits = async (line: string) => {
    box.write("../orders", `${line}\n`);
    await until("the release", () => box.git("log").includes("release"));
  };
  return { editor, settled, commits };
}

describe.each(process.platform === "linux" ? ["", "darwin"] : [""])("between turns %s", (platform) => {
  test.each([false, true])("the user's commit beside a server keeps its hunks (a task: %p)", async (isTask) => {
    await using box = new Sandbox();
    if (platform) box.env.CLAUDECODE_NVIM_PLATFORM = platform;
    const { editor } = await start(box, isTask);
    sh(box, "git commit -qam mine");
    expect(await listed(editor)).toEqual([]);
  });
});

test.each([
  ["goes on", COMMIT, false],
  ["is a task", COMMIT, true],
  ["ends with it", `exec env ${COMMIT}`, false],
])("between turns, the commit of a script that %s keeps nothing", async (_, line, isTask) => {
  await using box = new Sandbox();
  const { editor, commits } = await start(box, isTask);
  await commits(line);
  expect(await listed(editor)).toEqual(["a.txt:5"]);
});

test("between turns with Neovim closed, a script's commit keeps nothing", async () => {
  await using box = new Sandbox();
  const { editor, commits, settled } = await start(box, false);
  await editor.kill();
  await commits(COMMIT);
  await settled();
  expect(await listed(await Editor.start(box))).toEqual(["a.txt:5"]);
});

import { expect, test } from "bun:test";
import { chmodSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import fc from "fast-check";
import { Editor, HookedSession, Sandbox, until } from "../support";
import { listed, numbered, verdict } from "../support/changes";
import { openHistory, staleWeaves, treeOf } from "../support/history";

const RUNS = Number(process.env.PROPERTY_RUNS ?? 4);
const SEED = Number(process.env.PROPERTY_SEED ?? 13);
const samples = <Value>(arbitrary: fc.Arbitrary<Value>) =>
  fc.sample(arbitrary, { seed: SEED, numRuns: RUNS, unbiased: true }).map((value, index) => [index, value] as const);
const stepsOf = <Kind extends string>(length: number, ...kinds: Kind[]) =>
  fc.array(
    fc.record({ kind: fc.constantFrom(...kinds), file: fc.nat(99), at: fc.nat(99), remove: fc.nat(2), add: fc.nat(2) }),
    { minLength: length, maxLength: length },
  );

const linesAt = (path: string) =>
  readFileSync(path, "utf8")
    .split(/(?<=\n)/)
    .filter(Boolean);

let made = 0;
function splice(path: string, who: string, { at, remove, add }: { at: number; remove: number; add: number }) {
  const lines = linesAt(path);
  const added = Array.from({ length: add || 1 - Math.min(remove, 1) }, () => `${who} ${++made}\n`);
  const removed = lines.splice(at % (lines.length + 1), remove, ...added);
  writeFileSync(path, lines.join(""));
  return { added, removed };
}

const own = (name: string) => numbered({}, 16).replaceAll("line", `user ${name}`);

test.each(samples(stepsOf(8, "edit", "edit", "edit", "edit", "create", "delete", "rename", "chmod", "user")))(
  "wherever `git revert` of a turn merges cleanly, reverting it gives the same tree (%d)",
  async (_, steps) => {
    await using box = new Sandbox();
    for (const name of ["a", "b", "c"]) box.write(name, own(name));
    box.commit();
    const editor = await Editor.start(box);
    const claude = await HookedSession.start(box, editor);
    const commits: string[] = [];
    for (const step of steps) {
      const names = Object.keys(treeOf(box));
      const path = join(box.project, names[step.file % names.length] ?? "");
      const act = {
        edit: () => [splice(path, "claude", step), splice(path, "claude", { ...step, at: step.at * 7, add: 1 })],
        create: () => box.write(`new ${++made}`, own(String(made))),
        delete: () => rmSync(path),
        rename: () => renameSync(path, join(box.project, `renamed ${++made}`)),
        chmod: () => chmodSync(path, treeOf(box)[names[step.file % names.length]!]!.startsWith("644") ? 0o755 : 0o644),
      }[names.length < 2 ? "create" : step.kind === "user" ? "edit" : step.kind];
      await claude.prompt();
      if (step.kind === "user") act();
      else await claude.tool("Bash", { command: "make" }, act);
      box.commit();
      if (step.kind !== "user") commits.push(box.git("rev-parse", "HEAD").trim());
    }
    const latest = treeOf(box);
    let clean = 0;
    for (const [index, commit] of commits.entries()) {
      box.git("revert", "--no-commit", commit);
      const [wanted, isClean] = [treeOf(box), !box.git("ls-files", "--unmerged")];
      box.git("reset", "-q", "--hard");
      if (!isClean) continue;
      clean++;
      const message = await verdict(editor, `ClaudeCodeRevert! ${index + 1}`);
      expect([message, treeOf(box)]).toEqual([message, wanted]);
      if (message.includes("takes it back")) await verdict(editor, "ClaudeCodeRevert undo");
      expect(treeOf(box)).toEqual(latest);
    }
    expect(clean).toBeGreaterThan(0);
  },
);

const KINDS = [
  ...(["edit", "edit", "command", "command", "move", "type", "type", "type", "autosave", "format", "u"] as const),
  ...(["rename", "stash", "commit", "reject", "keep", "undo", "undo keep", "revert", "rewind", "kill"] as const),
];

test.each(samples(stepsOf(50, ...KINDS)))(
  "no line of the user's is lost or doubled, and the cache is what the log gives (%d)",
  async (_, steps) => {
    await using box = new Sandbox();
    for (const name of ["a", "b"]) box.write(name, own(name));
    box.commit();
    const editor = await Editor.start(box);
    const claude = await HookedSession.start(box, editor);
    const paths = () => Object.keys(treeOf(box)).map((name) => join(box.project, name));
    // A formatter's indent does not make a line another one.
    const bare = (lines: string[]) => lines.map((line) => line.trimStart());
    const everything = () => bare(paths().flatMap(linesAt));
    /** The user's lines that Claude has never removed, and that they have not removed themselves. */
    const owed = new Set(everything());
    const typed = ({ added, removed }: { added: string[]; removed: string[] }) => {
      for (const line of bare(removed)) owed.delete(line);
      for (const line of added) if (line.startsWith("user")) owed.add(line);
    };
    let turns = 0;
    for (const step of steps) {
      const path = paths()[step.file % 2]!;
      const number = (step.at % Math.max(turns, 1)) + 1;
      const open = () => editor.lua(`vim.cmd("silent! %bwipeout! | edit " .. vim.fn.fnameescape(...))`, path);
      const change = () => {
        typed(splice(path, "claude", step));
        turns++;
      };
      const decide = (command: string) => verdict(editor, `ClaudeCode${command}`);
      const onHunks = (command: string) =>
        open().then(() => verdict(editor, `${(step.at % linesAt(path).length) + 1},$ClaudeCodeHunk${command}`));
      const acts: Record<typeof step.kind, () => unknown> = {
        edit: () => claude.tool("Edit", { file_path: path }, change),
        command: () => claude.tool("Bash", { command: "make" }, change),
        move: () => claude.shell(`mv ${path} moved-${++made}`).then(() => turns++),
        type: () => typed(splice(path, "user", step)),
        async autosave() {
          await open();
          const line = `user ${++made}`;
          await claude.tool("Bash", { command: "make" }, () =>
            editor.command(`call append(${step.at} % line("$"), "${line}") | noautocmd write`),
          );
          owed.add(`${line}\n`);
        },
        format: () => open().then(() => editor.command("silent! %s/^claude/  &/ | write")),
        async u() {
          await open();
          const before = box.read(basename(path));
          await claude.tool("Edit", { file_path: path }, change);
          await until(
            "the buffer",
            async () => `${(await editor.lines(path))?.join("\n")}\n` === box.read(basename(path)),
          );
          await editor.command("undo | write");
          expect(box.read(basename(path))).toBe(before);
        },
        rename: () => renameSync(path, join(box.project, `renamed-${++made}`)),
        async stash() {
          const before = await listed(editor);
          if (!box.git("stash", "-u").includes("Saved")) return;
          await listed(editor);
          box.git("stash", "pop");
          expect(await listed(editor)).toEqual(before);
        },
        commit: () => box.commit(),
        reject: () => onHunks("Reject"),
        keep: () => onHunks("Accept"),
        undo: () => decide("Revert undo"),
        "undo keep": () => decide("Keep undo"),
        revert: () => decide(`Revert! ${number}`),
        rewind: () => decide(`Rewind! ${number}`),
        async kill() {
          await editor.command("ClaudeCodeRevert! all");
          const [killed] = editor.binaries();
          process.kill(killed!, "SIGKILL");
          await until("the next binary", () => editor.binaries().some((pid) => pid !== killed));
          await editor.command("ClaudeCodeStop | ClaudeCodeStart"); // several crashes in a row would make it give up
          editor.lock = await until("the lock file", () => box.locks()[0]);
          await listed(editor);
        },
      };
      await claude.prompt();
      await acts[step.kind]();
      const lines = everything();
      const doubled = lines.filter((line, index) => lines.indexOf(line) !== index);
      expect({ step, lost: [...owed].filter((line) => !lines.includes(line)), doubled }).toEqual({
        step,
        lost: [],
        doubled: [],
      });
    }
    expect(staleWeaves(openHistory(box).history)).toEqual([]);
  },
);

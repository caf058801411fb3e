// git is the oracle: it must turn the files before into the files after with our patch, and back again.
import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { applicable, type Entry, type Pair, patchOf } from "../../src/lib/git/patch";
import { Sandbox } from "../support";

const NAMES = ["a", "b", "deep/er/c", "with space ", 'q"uo\\te', "tab\tnew\nline", "日本 b/x", "ß", "-dash"];
const LINES = ["a\n", "b\n", "c\n", "\n", "crlf\r\n", "\xff\xe9\n", "-- a\n", "\\ x\n", "@@ y\n", "no end"];

const text = fc.array(fc.constantFrom(...LINES), { maxLength: 30, size: "max" });
const bytes = fc.oneof(
  { weight: 3, arbitrary: text.map((lines) => Buffer.from(lines.join(""), "latin1")) },
  fc.uint8Array({ maxLength: 200, size: "max" }).map((data) => Buffer.from([0, ...data])),
  fc.constant(Buffer.alloc(0)),
);
const content = fc.oneof(
  { weight: 4, arbitrary: fc.record({ mode: fc.constantFrom("100644", "100755"), bytes }) },
  fc.record({ mode: fc.constant("120000"), bytes: fc.constantFrom("x", "../y z").map((to) => Buffer.from(to)) }),
) as fc.Arbitrary<Omit<Entry, "name">>;
const names = fc.shuffledSubarray(NAMES, { minLength: NAMES.length });
const step = fc.record({
  kind: fc.constantFrom("create", "delete", "replace", "same", "edit", "edit"),
  old: content,
  next: content,
  places: fc.array(fc.nat(120), { maxLength: 4 }),
});

const changes = fc
  .tuple(names, fc.option(names, { freq: 2 }), fc.array(step, { minLength: 1, maxLength: NAMES.length }))
  .map(([from, to, steps]) =>
    steps.map(({ kind, old, next, places }, index): Pair => {
      const edited = { ...old, bytes: Buffer.from(old.bytes.map((byte, at) => (places.includes(at) ? 90 : byte))) };
      const after = kind === "same" ? old : kind === "edit" ? edited : next;
      return {
        before: kind === "create" ? undefined : { ...old, name: from[index]! },
        after: kind === "delete" ? undefined : { ...after, name: (to ?? from)[index]! },
      };
    }),
  );

function read(folder: string, name: string): Entry | undefined {
  const path = join(folder, name);
  const stat = fs.lstatSync(path, { throwIfNoEntry: false });
  if (stat?.isSymbolicLink()) return { name, mode: "120000", bytes: fs.readlinkSync(path, "buffer") };
  return stat && { name, mode: stat.mode & 0o100 ? "100755" : "100644", bytes: fs.readFileSync(path) };
}

test.each(["sha1", "sha256", "no repository"] as const)("git applies a patch and its reverse: %s", async (format) => {
  await using box = new Sandbox();
  if (format !== "no repository") box.git("init", "-q", `--object-format=${format}`);
  const check = (pairs: Pair[]) => {
    for (const name of NAMES) fs.rmSync(join(box.project, name), { force: true });
    for (const { name, mode, bytes } of pairs.flatMap(({ before }) => before ?? [])) {
      const path = join(box.project, name);
      fs.mkdirSync(dirname(path), { recursive: true });
      if (mode === "120000") fs.symlinkSync(bytes, path);
      else fs.writeFileSync(path, bytes, { mode: mode === "100755" ? 0o755 : 0o644 });
    }
    const patch = applicable(pairs).map((pair) => patchOf(pair, format === "sha256" ? format : "sha1"));
    const stdin = Buffer.from(patch.join(""), "latin1");
    for (const side of ["after", "before"] as const) {
      const command = ["git", "apply", "--whitespace=nowarn", ...(side === "before" ? ["-R"] : [])];
      if (patch.length) {
        const { exitCode, stderr } = Bun.spawnSync(command, { cwd: box.project, env: box.env, stdin });
        expect(exitCode, `${stderr}\n${stdin}`).toBe(0);
      }
      expect(
        NAMES.map((name) => read(box.project, name)),
        `${side}\n${stdin}`,
      ).toEqual(NAMES.map((name) => pairs.find((pair) => pair[side]?.name === name)?.[side]));
    }
  };
  fc.assert(fc.property(changes, check), { seed: format.length, numRuns: 80, endOnFailure: true });
});

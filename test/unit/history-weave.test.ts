import { expect, test } from "bun:test";
import fc from "fast-check";
import { place } from "../../src/editor/features/changes/placement";
import { type FileWeave, fold, observe, presentOf } from "../../src/history/fold";
import { doubtOf, type Hunk, hunksOf as hunksIn, keepOf, revertOf } from "../../src/history/hunks";
import { hashOf, stateOfVersion, versionOf } from "../../src/history/version";
import { MAX_SETTLED } from "../../src/history/weave/compact";
import { merge, resolve } from "../../src/lib/diff/merge";
import { ABSENT, bytesOf, type FileState, linesOf } from "../../src/lib/system/file-state";
import { packLines } from "../../src/protocol/lua/method";
import { file } from "../support/history";

// One file's log, folded step by step as the history does it, with no store.
type History = FileWeave | undefined;
const EMPTY = undefined as History;
const blobs = new Map<string, Buffer>();
let operation = 0;
const seen = (state: FileState) => {
  blobs.set(hashOf(bytesOf(state)), bytesOf(state));
  return versionOf("/a", state);
};
const stateOf = (version: ReturnType<typeof seen>) => stateOfVersion(version, (hash) => blobs.get(hash)!);
const present = (history: History) => stateOf(presentOf(history!));
const change = (turn = 1) => ({ turn, startedAt: turn });
const record = (history: History, before: FileState, after: FileState, claude: ReturnType<typeof change>): History =>
  fold(history, { operation: ++operation, before: seen(before), after: seen(after), claude });
const rebase = (history: History, state: FileState): History => history && observe(history, seen(state), ++operation);
const hunksOf = (history: History, pick?: (origin: { turn: number }) => boolean) =>
  history ? hunksIn(history, pick && (({ claude }) => pick(claude!))) : [];
const step = (history: FileWeave) => ({
  operation: ++operation,
  before: presentOf(history),
  after: presentOf(history),
});
const keep = (history: History, hunks: Hunk[]): History =>
  fold(history, { ...step(history!), verdict: keepOf(history!, hunks) });
function revert(history: History, hunks: Hunk[]): History {
  if (!history) return history;
  const { after, verdict } = revertOf(history, hunks);
  return fold(history, { ...step(history), after: seen(stateOf(after)), verdict });
}

const fileOf = (lines: string[]) => file(lines.map((line) => `${line}\n`).join(""));
const lines = (state: FileState) => bytesOf(state).toString().split("\n").slice(0, -1);
const revertAll = (history: History) => revert(history, hunksOf(history));

const steps = fc.array(
  fc.record({
    kind: fc.constantFrom("claude", "claude", "type", "type", "save", "keep", "revert", "revert turn"),
    at: fc.nat(40),
    remove: fc.nat(2),
    add: fc.nat(2),
  }),
  { maxLength: 25, size: "max" },
);

/** A file, its buffer and the history, under the same rules as the product's follower and verdicts. Every line is unique. */
class World {
  disk = Array.from({ length: 14 }, (_, index) => `user ${index}.0`);
  buffer = this.disk;
  history = EMPTY;
  /** The user's lines that they have not deleted themselves, nor agreed to lose by keeping Claude's change. */
  readonly owed = new Set(this.disk);
  readonly keptOfClaude = new Set<string>();
  /** What each of Claude's edits deleted. To delete it again is to return to that edit, as `u` after a reject does. */
  readonly onceDeleted: string[][] = [];
  readonly redone = new Set<string>();
  #made = 100;
  turn = 0;

  splice(text: string[], who: string, { at, remove, add }: { at: number; remove: number; add: number }) {
    const next = [...text];
    const added = Array.from({ length: add }, () => `${who} ${this.#made++}`);
    return { added, removed: next.splice(at % (text.length + 1), remove, ...added), next };
  }

  /** False where it meets unsaved edits: a review settles a conflict, and a deletion made by both has no one owner. */
  write(next: string[]): boolean {
    const regions = merge(this.disk, this.buffer, next);
    if (regions.some(({ kind }) => kind === "conflict" || kind === "both")) return false;
    [this.disk, this.buffer] = [next, resolve(regions, () => [])];
    return true;
  }

  placed(turn?: number) {
    const history = rebase(this.history, fileOf(this.disk));
    const buffer = { buf: 1, tick: 1, modified: true, encoding: "", format: "unix", text: packLines(this.buffer) };
    const hunks = hunksOf(history, (one) => (turn ?? one.turn) === one.turn);
    return { history, placed: this.disk.length && this.buffer.length ? place(hunks, fileOf(this.disk), buffer) : [] };
  }

  revert(pick: (index: number) => boolean, turn?: number): void {
    const { history, placed } = this.placed(turn);
    const clean = placed.filter(({ hunk, edited }, index) => pick(index) && !hunk.conflicted && !edited);
    const next = revert(
      history,
      clean.map(({ hunk }) => hunk),
    );
    if (next && this.write(lines(present(next)))) this.history = next;
  }
}

test("no line that the user typed is lost, and reverting everything leaves exactly their own work", () => {
  let [complete, refused] = [0, 0];
  const property = fc.property(steps, (script) => {
    const world = new World();
    for (const step of script) {
      const before = [...world.buffer];
      if (step.kind === "claude") {
        const [old, { next, removed }] = [world.disk, world.splice(world.disk, "claude", step)];
        world.onceDeleted.push(removed);
        if (world.write(next)) world.history = record(world.history, fileOf(old), fileOf(next), change(++world.turn));
      } else if (step.kind === "type") {
        const { added, removed, next } = world.splice(world.buffer, "user", step);
        world.buffer = next;
        for (const line of added) world.owed.add(line);
        for (const line of removed) world.owed.delete(line);
        const again = world.onceDeleted.filter((deleted) => deleted.some((line) => removed.includes(line)));
        for (const line of again.flat()) world.redone.add(line);
      } else if (step.kind === "save") {
        world.disk = world.buffer;
      } else if (step.kind === "keep") {
        const { history, placed } = world.placed();
        const hunk = placed[step.at % placed.length]?.hunk;
        if (!hunk) continue;
        for (const line of hunk.old) if (!world.disk.includes(line.trim())) world.owed.delete(line.trim());
        const kept = history!.body.segments.filter(({ added }) => hunk.edits.some(({ id }) => id === added));
        for (const line of kept.flatMap((segment) => segment.lines)) world.keptOfClaude.add(line.trim());
        world.history = keep(history, [hunk]);
      } else {
        world.revert(
          (index) => step.kind === "revert turn" || index === step.at % 3,
          step.kind === "revert" ? undefined : world.turn,
        );
        expect(world.buffer).toEqual(expect.arrayContaining(before.filter((line) => line.startsWith("user"))));
      }
    }
    world.disk = world.buffer;
    world.revert(() => true);
    const left = hunksOf(rebase(world.history, fileOf(world.disk)));
    // What could not be reverted is still on record, so it is not lost either.
    expect([...world.disk, ...left.flatMap(({ old }) => old.map((line) => line.trim()))]).toEqual(
      expect.arrayContaining([...world.owed]),
    );
    if (left.length) return void refused++;
    complete++;
    const own = world.disk
      .filter((line) => !line.startsWith("claude") || !world.keptOfClaude.has(line))
      .filter((line) => world.owed.has(line) || !world.redone.has(line));
    expect(own.toSorted()).toEqual([...world.owed].sort());
  });
  fc.assert(property, { seed: 7, numRuns: Number(process.env.RUNS ?? 1500) });
  expect(Math.min(complete, refused)).toBeGreaterThan(50);
});

test("any bytes come back exactly, over any number of changes", () => {
  const pieces = fc.array(fc.constantFrom("a", "b", "\n", "\r\n", "\0", "\xe9", "\xff\xfe", "\n\0"), { maxLength: 12 });
  const state = fc.oneof(
    { weight: 1, arbitrary: fc.constant(ABSENT) },
    {
      weight: 6,
      arbitrary: fc
        .tuple(pieces, fc.constantFrom(0o644, 0o755))
        .map(([parts, mode]) => file(Buffer.from(parts.join(""), "latin1"), mode)),
    },
  );
  const property = fc.property(fc.array(state, { minLength: 2, maxLength: 5 }), (states) => {
    const history = states.slice(1).reduce((sum, after, index) => record(sum, states[index]!, after, change()), EMPTY);
    expect(linesOf(bytesOf(states[0]!)).join("")).toBe(bytesOf(states[0]!).toString("latin1"));
    expect(present(history)).toEqual(states.at(-1)!);
    expect(present(revertAll(history))).toEqual(states[0]!);
    expect(hunksOf(keep(history, hunksOf(history)))).toEqual([]);
  });
  fc.assert(property, { seed: 7, numRuns: 2000 });
});

test("the last turn is reverted alone, also where it built on an earlier one", () => {
  const first = record(EMPTY, ABSENT, file("a\nb\n"), change(1));
  const second = record(first, file("a\nb\n"), file("a\nB\n"), change(2));
  const ofTurn = (turn: number) => hunksOf(second, (one) => one.turn === turn);
  expect(ofTurn(2)).toMatchObject([{ start: 1, count: 1, conflicted: false }]);
  expect(ofTurn(1)).toMatchObject([{ conflicted: true }]);
  expect(present(revert(second, ofTurn(2)))).toEqual(file("a\nb\n"));
});

test("a created file stays for the user's lines in it, and a hunk that they undid by hand is gone", () => {
  expect(present(revertAll(rebase(record(EMPTY, ABSENT, file("a\n"), change()), file("a\nmine\n"))))).toEqual(
    file("mine\n"),
  );
  expect(hunksOf(rebase(record(EMPTY, file("a\n"), file("b\n"), change()), file("a\n")))).toEqual([]);
});

test("once the last turn is kept, an earlier hunk that it built on counts as edited since", () => {
  const history = record(record(EMPTY, file("a\n"), file("b\n"), change(1)), file("b\n"), file("c\n"), change(2));
  const last = hunksOf(history, ({ turn }) => turn === 2);
  expect(hunksOf(keep(history, last))).toMatchObject([{ start: 0, count: 1, old: ["a\n"], conflicted: true }]);
});

test("the line end that a save adds to Claude's last line is no edit of that line", () => {
  const saved = rebase(record(EMPTY, file("x\r\na"), file("x\r\nb"), change()), file("mine\r\nx\r\nb\r\n"));
  expect(hunksOf(saved)).toMatchObject([{ start: 2, count: 1, conflicted: false }]);
  expect(present(revertAll(saved))).toEqual(file("mine\r\nx\r\na"));
});

test.each([
  ["adds", "a", "ac", "auc", "au"],
  ["deletes", "au", "auc", "ac", "a"],
])("a block that the user %s beside Claude's leaves that whole, though both start alike", (_, ...versions) => {
  const [before, after, edited, own] = versions.map((names) =>
    fileOf([...names].flatMap((name) => ["/**", ` * ${name}`, " */"])),
  );
  const history = rebase(record(EMPTY, before!, after!, change()), edited!);
  expect(hunksOf(history)).toMatchObject([{ count: 3, conflicted: false }]);
  expect(present(revertAll(history))).toEqual(own!);
});

const abc = (text: string) => fileOf([...text]);

test("a stretch that returns to an earlier state has its earlier hunks again", () => {
  const first = record(EMPTY, abc("abcdefghij"), abc("aBcdefghj"), change(1));
  const second = record(first, abc("aBcdefghj"), abc("aXcdefghj"), change(2));
  const rewound = rebase(second, abc("aBcdefghj"));
  expect(hunksOf(rewound)).toEqual(hunksOf(first));
  const stashed = rebase(second, abc("abcdefghij"));
  expect(hunksOf(stashed)).toEqual([]);
  const popped = rebase(rebase(stashed, abc("abcdEfghij")), abc("aXcdEfghj"));
  expect(hunksOf(popped).map(({ id }) => id)).toEqual(hunksOf(second).map(({ id }) => id));
  expect(present(revertAll(popped))).toEqual(abc("abcdEfghij"));
});

test("a reverted hunk is Claude's again when it comes back, but not when the user types something like it", () => {
  const reverted = revertAll(record(EMPTY, abc("ab"), abc("a}b"), change()));
  expect(hunksOf(rebase(reverted, abc("a}b")))).toMatchObject([{ start: 1, count: 1 }]);
  expect(hunksOf(rebase(reverted, abc("a{x}b")))).toEqual([]);
});

test("removed lines that the user has partly put back are not doubled", () => {
  const history = rebase(record(EMPTY, abc("abcde"), abc("ae"), change()), abc("abce"));
  expect(hunksOf(history)).toMatchObject([{ conflicted: true }]);
  expect(present(revertAll(history))).toEqual(abc("abcde"));
});

test("the user's line in the middle of Claude's makes two hunks, and is in neither", () => {
  const history = rebase(record(EMPTY, abc("az"), abc("abcdz"), change()), abc("abMcdz"));
  expect(hunksOf(history)).toMatchObject([
    { start: 1, count: 1 },
    { start: 3, count: 2 },
  ]);
  expect(present(revertAll(keep(history, hunksOf(history).slice(0, 1))))).toEqual(abc("abMz"));
});

test("a turn that puts the old lines back leaves nothing to review, until it is undone", () => {
  const undone = record(record(EMPTY, abc("abc"), abc("aBc"), change(1)), abc("aBc"), abc("abc"), change(2));
  expect([hunksOf(undone), hunksOf(rebase(undone, abc("aMc")))]).toEqual([[], []]);
  expect(hunksOf(rebase(undone, abc("aBc")))).toMatchObject([{ old: ["b\n"], edits: [{ claude: { turn: 1 } }] }]);
});

test.each([
  ["spaces", "top\ncall(a, b);\ndone();\nend\n"],
  ["line breaks", "top\ncall(\n  a,b\n);\n\ndone();\nend\n"],
  ["a blank line", "top\ncall( a,b );\n\ndone();\nend\n"],
])("a hunk in which a formatter changed %s is still Claude's", (_, formatted) => {
  const history = record(EMPTY, file("top\nold\nend\n"), file("top\ncall( a,b );\ndone();\nend\n"), change());
  const saved = rebase(history, file(formatted.replace("end", "mine")));
  expect(hunksOf(saved)).toMatchObject([{ conflicted: false }]);
  expect(present(revertAll(saved))).toEqual(file("top\nold\nmine\n"));
});

test("the weave of a file that is changed and kept again and again stays small, and its open hunk stays", () => {
  let history = record(EMPTY, file("a\n-\n0\n"), file("A\n-\n0\n"), change(0));
  for (let turn = 1; turn <= 3 * MAX_SETTLED; turn++) {
    history = record(history, present(history), file(`A\n-\n${turn}\n`), change(turn));
    history = (turn % 3 ? keep : revert)(history, hunksOf(history).slice(1));
  }
  expect(history!.body.edits.size).toBeLessThanOrEqual(MAX_SETTLED + 1);
  expect(present(revertAll(history))).toEqual(file(`a\n-\n${3 * MAX_SETTLED - 1}\n`));
});

test("the user's rewrite of Claude's line comes back, when Claude has written over that too", () => {
  const edited = rebase(record(EMPTY, abc("axb"), abc("ayb"), change(1)), abc("aMb"));
  const history = record(edited, abc("aMb"), abc("azb"), change(2));
  const free = hunksOf(history).filter(({ conflicted }) => !conflicted);
  expect([hunksOf(history).length, present(revert(history, free))]).toEqual([2, abc("aMb")]);
});

// Code repeats its blank lines and braces, so a diff can place one edit in several ways.
const code = fc.array(fc.constantFrom("", "}", "}", "if (a) {", "run( a,b );", "stop();", "x = 1;"), { maxLength: 12 });
const splices = fc.array(
  fc.tuple(
    fc.nat(12),
    fc.nat(3),
    code.map((added) => added.slice(0, 3)),
  ),
  { minLength: 1, maxLength: 3 },
);
const versionsOf = fc
  .tuple(code, fc.array(splices, { minLength: 1, maxLength: 3 }), fc.constantFrom("\n", "\r\n"))
  .map(([first, turns, end]) => {
    const versions = [first];
    for (const turn of turns)
      versions.push(turn.reduce((text, [at, count, added]) => text.toSpliced(at, count, ...added), versions.at(-1)!));
    return versions.map((text) => text.map((line) => line + end).join(""));
  });
const recordAll = (versions: string[]) =>
  versions.slice(1).reduce((log, text, at) => record(log, file(versions[at]!), file(text), change(at + 1)), EMPTY);
const SEEDED = { seed: Number(process.env.SEED ?? 14), numRuns: Number(process.env.RUNS ?? 300) };

test.each([
  ["\n}\nif (a) {\n}\nif (a) {\n}\n", "if (a) {\n}\nif (a) {\n}\n}\n"],
  ["stop();\nstop();\n}\n", "\nstop();\nstop();\n}\nstop();\nstop();\n}\n"],
])(
  "a return to an earlier text is recognised, though the diff back is no mirror of the diff there (%#)",
  (...versions) => {
    const history = recordAll(versions);
    const undone = rebase(history, file(versions[0]));
    expect([hunksOf(undone), hunksOf(rebase(undone, file(versions[1]))).length]).toEqual([[], hunksOf(history).length]);
  },
);

test("short lines that the user rewrote, saved and undid are Claude's again", () => {
  const history = record(EMPTY, abc("az"), abc("abcz"), change());
  const rewritten = rebase(history, abc("aMz"));
  expect(hunksOf(rewritten)).toEqual([]);
  expect(present(revertAll(rebase(rewritten, abc("abcz"))))).toEqual(abc("az"));
});

test.each([
  ["quotes", `send("all", x => x)`],
  ["a semicolon", "send('all', x => x);"],
  ["a comma and line breaks", "send(\n  'all',\n  x => x,\n)"],
  ["brackets", "send('all', (x) => x)"],
])("an added line stays listed when a formatter changes %s, without the user's edit beside it", (_, formatted) => {
  const history = record(EMPTY, file("top\n'end'\n"), file("top\nsend('all', x => x)\n'end'\n"), change());
  const saved = rebase(history, file(`top\n${formatted}\n"end"\n`));
  expect(hunksOf(saved)).toMatchObject([{ start: 1, conflicted: true }]);
  expect(present(revertAll(saved))).toEqual(file('top\n"end"\n'));
});

test("a hunk that the user's line leans on is free again once that line is gone", () => {
  const history = record(EMPTY, file("a\n"), file("a\nif (b) {\n}\n"), change());
  const edited = rebase(history, file("a\nif (b) {\n  mine();\n}\n"));
  expect(hunksOf(edited).map(({ tangled }) => tangled)).toEqual([true, true]);
  expect(hunksOf(rebase(edited, present(history)))).toMatchObject([{ conflicted: false }]);
});

test("a block is not reverted around a later turn's line that was kept", () => {
  const first = record(EMPTY, file("a\n"), file("a\nif (b) {\n}\n"), change(1));
  const second = record(first, present(first), file("a\nif (b) {\n  more();\n}\n"), change(2));
  const kept = keep(
    second,
    hunksOf(second, ({ turn }) => turn === 2),
  );
  expect([second, kept].map((one) => hunksOf(one).map(({ conflicted }) => conflicted))).toEqual([
    [false],
    [true, true],
  ]);
});

test("Claude's edit of the user's edit stays a hunk of its own when both are written over", () => {
  const edited = rebase(record(EMPTY, abc("awxb"), abc("aWXb"), change(1)), abc("aWMb"));
  const history = rebase(record(edited, abc("aWMb"), abc("aWzb"), change(2)), abc("ab"));
  expect(hunksOf(history).flatMap(({ old }) => old)).toEqual(expect.arrayContaining(["w\n", "x\n", "M\n"]));
});

test("after any run of u, redo and /rewind, a revert gives the first text", () => {
  fc.assert(
    fc.property(versionsOf, fc.array(fc.nat(3), { maxLength: 4 }), (versions, visits) => {
      let history = recordAll(versions);
      for (const at of visits) history = rebase(history, file(versions[at % versions.length]!));
      expect(bytesOf(present(revertAll(history))).toString()).toBe(versions[0]!);
    }),
    SEEDED,
  );
});

test("u after any revert makes the hunks Claude's again", () => {
  fc.assert(
    fc.property(versionsOf, (versions) => {
      const history = recordAll(versions);
      expect(hunksOf(rebase(revertAll(history), present(history))).length).toBe(hunksOf(history).length);
    }),
    SEEDED,
  );
});

const FORMATTERS = [
  (text: string) => text.replaceAll("( a,b )", "(a, b)"),
  (text: string) => text.replaceAll("( a,b )", "(\n  a,b\n)"),
  (text: string) => text.replace(/^(?=.*a,b)/gm, "\t"),
  (text: string) => text.replaceAll("a,b );\nmore", "a,b ); more"),
  (text: string) => text.replaceAll("a,b );\nmore", "a,b );\n\nmore"),
];
const unformatted = fc
  .tuple(code, fc.nat(12), fc.nat(2), fc.constantFrom("", "}\n", "\n"))
  .map(([text, at, count, tail]) => {
    const old = text.map((line) => `${line.replace("a,b", "c")}\n`);
    return [old.join(""), old.toSpliced(at, count, `call( a,b );\nmore( a,b );\n${tail}`).join("")] as const;
  });

test("a formatter's run over Claude's lines, on a save or as Claude's command, leaves the hunks whole and certain", () => {
  fc.assert(
    fc.property(unformatted, fc.constantFrom(...FORMATTERS), fc.boolean(), ([old, written], format, isClaudes) => {
      const edited = record(EMPTY, file(old), file(written), change());
      const command = { ...change(), doubt: "during a command" as const };
      const formatted = file(format(written));
      const history = isClaudes ? record(edited, file(written), formatted, command) : rebase(edited, formatted);
      expect(hunksOf(history).map((hunk) => [hunk.conflicted, doubtOf(hunk)])).toEqual(
        hunksOf(edited).map(() => [false, undefined]),
      );
      expect(bytesOf(present(revertAll(history))).toString()).toBe(old);
    }),
    SEEDED,
  );
});

test.each(["a\n\nnew\nz\n", "a\nnew\n\nz\n"])(
  "a blank line that Claude's formatter puts beside its hunk is certain: %j",
  (text) => {
    const edited = record(EMPTY, file("a\nold\nz\n"), file("a\nnew\nz\n"), change());
    const command = { ...change(), doubt: "during a command" as const };
    expect(hunksOf(record(edited, present(edited), file(text), command)).map(doubtOf)).toEqual([undefined]);
  },
);

const returns = fc.array(
  fc.record({
    who: fc.constantFrom("claude", "user"),
    kind: fc.constantFrom("edit", "edit", "edit", "go back", "go back", "remove", "keep", "revert"),
    at: fc.nat(12),
    remove: fc.nat(2),
    add: fc.nat(2),
  }),
  { maxLength: 20, size: "max" },
);

test("a line of the user's that Claude removes is in a hunk, also if the file is back at an earlier state", () => {
  const property = fc.property(fc.nat(4), returns, (length, script) => {
    const first = length ? fileOf(Array.from({ length }, (_, index) => `user ${index}`)) : ABSENT;
    const [states, broughtBack] = [[first] as FileState[], new Set<string>()];
    let [history, made, turn, owed] = [EMPTY, 100, 0, [] as string[]];
    for (const { who, kind, at, remove, add } of script) {
      const now = states.at(-1)!;
      const [text, hunks] = [lines(now), hunksOf(history)];
      if (kind === "keep" || kind === "revert") {
        const hunk = hunks[at % hunks.length];
        if (!hunk || (kind === "revert" && hunk.conflicted)) continue;
        history = (kind === "keep" ? keep : revert)(history, [hunk]);
        states.push(present(history));
        owed = [];
        continue;
      }
      const added = Array.from({ length: add }, () => `${who} ${made++}`);
      const edited = fileOf(text.toSpliced(at % (text.length + 1), remove, ...added));
      const next = kind === "edit" ? edited : kind === "remove" ? ABSENT : states[at % states.length]!;
      states.push(next);
      history = who === "user" ? rebase(history, next) : record(history, now, next, change(++turn));
      // A line that Claude has brought back is its own addition, and may go again.
      for (const line of who === "claude" ? lines(next) : []) if (!text.includes(line)) broughtBack.add(line);
      const typed = text.filter((line) => line.startsWith("user") && !broughtBack.has(line));
      owed = who === "user" ? [] : [...owed, ...typed];
      const listed = hunksOf(history).flatMap(({ old }) => old.map((line) => line.trim()));
      expect([...lines(next), ...listed]).toEqual(expect.arrayContaining(owed));
    }
  });
  fc.assert(property, { seed: Number(process.env.SEED ?? 7), numRuns: Number(process.env.RUNS ?? 1000) });
});

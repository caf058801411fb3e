import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { EMPTY, present, record } from "../../src/features/changes/history";
import { Ledger, MAX_AGE_MS } from "../../src/features/changes/ledger";
import { Tree } from "../../src/features/changes/snapshot/tree";
import { FORMAT_VERSION, MIGRATIONS } from "../../src/lib/store/schema";
import { openStore, Store } from "../../src/lib/store/store";
import { ABSENT } from "../../src/lib/system/file-state";
import { PATIENCE, Sandbox } from "../support";

function open(box: Sandbox, path = join(box.home, "state/state.db")) {
  const warnings: string[] = [];
  const store = new Store(path, (text) => warnings.push(text));
  box.defer(() => store.close());
  const ledger = new Ledger(store, { pid: 1, root: () => "/p" });
  const add = (name: string, updatedAt = Date.now()) => {
    const after = { kind: "file", mode: 0o600, bytes: Buffer.alloc(1000, "é\n", "latin1") } as const;
    ledger.update(name, () => ({
      updatedAt,
      history: record(EMPTY, ABSENT, after, { session: "s", turn: 1, startedAt: 1, byCommand: false }),
    }));
    return after;
  };
  return { path, store, ledger, warnings, add };
}

test("the store is private, versioned, and read back whole", async () => {
  await using box = new Sandbox();
  const { path, add, store } = open(box);
  const after = add("/p/it's %_.txt");
  expect(present(open(box).ledger.get("/p/it's %_.txt")!.history)).toEqual(after);
  expect([dirname(path), path, `${path}-wal`].map((name) => statSync(name).mode & 0o777)).toEqual([
    0o700, 0o600, 0o600,
  ]);
  expect(store.read((db) => db.query("PRAGMA user_version").values())).toEqual([[FORMAT_VERSION]]);
});

test("a store that another process is still making is waited for", async () => {
  await using box = new Sandbox();
  const path = box.write("../state/state.db", "");
  // It has made the tables and not yet switched to WAL, and is in a write while the store opens.
  const making = `${MIGRATIONS.join(";")}; PRAGMA user_version = ${FORMAT_VERSION}; BEGIN IMMEDIATE`;
  const script = `const db = new (require("bun:sqlite").Database)(${JSON.stringify(path)});
    db.run(${JSON.stringify(making)}); console.log("writing"); Bun.sleepSync(300); db.run("ROLLBACK")`;
  const other = Bun.spawn([process.execPath, "-e", script], { stderr: "inherit" });
  box.defer(() => other.kill());
  await other.stdout.getReader().read();
  using db = openStore(path, { patienceMs: PATIENCE });
  expect(db.query("PRAGMA journal_mode").values()).toEqual([["wal"]]);
});

test("a damaged store is set aside with one message", async () => {
  await using box = new Sandbox();
  const { path, add, ledger, warnings } = open(box, box.write("../state/state.db", "not a database, ".repeat(100)));
  add("/p/a");
  add("/p/b");
  expect([ledger.paths(["/p"]), warnings]).toEqual([["/p/a", "/p/b"], [expect.stringContaining("set aside")]]);
  expect(readdirSync(dirname(path)).filter((name) => /damaged-\d+$/.test(name))).toHaveLength(1);
});

test("a newer version's store is left untouched, and the work goes on in memory", async () => {
  await using box = new Sandbox();
  const path = box.write("../state/state.db", "");
  using newer = new Database(path);
  newer.run(`CREATE TABLE later (x); PRAGMA user_version = ${FORMAT_VERSION + 1}`);
  const before = readFileSync(path);
  const { add, ledger, warnings } = open(box, path);
  add("/p/a");
  expect([ledger.paths(["/p"]), warnings]).toEqual([["/p/a"], [expect.stringContaining("newer")]]);
  expect([readFileSync(path), readdirSync(dirname(path))]).toEqual([before, ["state.db"]]);
});

test("a full disk gives one message, and loses nothing", async () => {
  await using box = new Sandbox();
  const { add, store, ledger, warnings } = open(box);
  add("/p/first");
  store.read((db) => db.run("PRAGMA max_page_count = 1"));
  for (let index = 0; index < 20; index++) add(`/p/${index}`);
  expect([ledger.paths(["/p"]).length, warnings]).toEqual([21, [expect.stringContaining("Free some space")]]);
});

test("age and size bound it, oldest out first", async () => {
  await using box = new Sandbox();
  const { add, ledger } = open(box);
  for (const [name, age] of Object.entries({ ancient: MAX_AGE_MS + 1, old: 2, young: 1 }))
    add(`/p/${name}`, 2 * MAX_AGE_MS - age);
  expect([ledger.prune(2 * MAX_AGE_MS), ledger.paths(["/p"])]).toEqual([0, ["/p/old", "/p/young"]]);
  expect([ledger.prune(2 * MAX_AGE_MS, 2000), ledger.paths(["/p"])]).toEqual([1, ["/p/young"]]);
});

test.each([10, 2000])(
  "a tree of %d files tells what changed, also in folders that were moved or made anew",
  async (count) => {
    await using box = new Sandbox();
    for (let index = 0; index < count; index++) box.write(`d${index % 50}/f${index}`, "x");
    for (const name of ["old/a", "again/a", "build/out", "secret"]) box.write(name, name);
    box.write(".gitignore", "build/\n");
    const tree = new Tree(box.project, box.env.TMPDIR!, (path) => path.endsWith("secret"));
    box.defer(() => tree.close());
    const changed = async () =>
      [...(await tree.refresh())]
        .map(([path, seen]) => `${path.slice(box.project.length + 1)} ${tree.stateOf(seen).kind}`)
        .sort();
    expect(await changed()).toEqual([]);

    for (const name of ["d1/f1", ".gitignore", "build/out", "secret", "new/deep/b"]) box.write(name, "changed");
    renameSync(join(box.project, "old"), join(box.project, "moved"));
    rmSync(join(box.project, "again"), { recursive: true });
    mkdirSync(join(box.project, "again"));
    expect(await changed()).toEqual([
      ".gitignore file",
      "again/a file",
      "d1/f1 file",
      "moved/a absent",
      "new/deep/b absent",
      "old/a file",
    ]);
    for (const name of ["again/b", "moved/a", "new/deep/b"]) writeFileSync(join(box.project, name), "later");
    expect(await changed()).toEqual(["again/b absent", "moved/a file", "new/deep/b file"]);
  },
);

test("past its limits a tree says so, and takes nothing unseen for new", async () => {
  await using box = new Sandbox();
  for (let index = 0; index < 20; index++) box.write(`many/f${index}`, "x");
  const large = box.write("large", "x".repeat(100));
  const tree = new Tree(box.project, box.env.TMPDIR!, () => false, { entries: 10, smallBytes: 50, largeBytes: 0 });
  box.defer(() => tree.close());
  await tree.refresh();
  for (const name of ["many/f0", "large"]) box.write(name, "y");
  const changed = await tree.refresh();
  expect([tree.incomplete, [...changed.keys()], tree.stateOf(changed.get(large)).kind]).toEqual([
    true,
    [large],
    "unsaved",
  ]);
});

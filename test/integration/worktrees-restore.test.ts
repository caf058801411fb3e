import { expect, test } from "bun:test";
import { existsSync, readdirSync, readlinkSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { expire, MAX_AGE_MS } from "../../src/history/expiry/expiry";
import type { History } from "../../src/history/history";
import { TreeSaver } from "../../src/recorder/trees/saver";
import { Editor, HookedSession, type Sandbox, until } from "../support";
import { listed, numbered, verdict } from "../support/changes";
import { openHistory, stateFolderOf } from "../support/history";
import { addTree, applyTree, repository, said, startWith, TREE } from "../support/trees";

const IGNORES = { ".gitignore": ".claude/\nnotes/\n.env\nnode_modules/\n*.log\n" };
const COMMIT = "git -c user.name=t -c user.email=t@example.com commit -q";

/** As the CLI does it, with no hook. */
function removeAsCli(box: Sandbox, name = "zebra"): void {
  box.git("worktree", "remove", "--force", `.claude/worktrees/${name}`);
  box.git("branch", "-D", `worktree-${name}`);
}

/** Expiry also writes beside the history. */
async function withState(box: Sandbox, work: () => Promise<unknown>): Promise<void> {
  const own = process.env.XDG_STATE_HOME;
  process.env.XDG_STATE_HOME = dirname(stateFolderOf(box));
  await work().finally(() =>
    own ? Object.assign(process.env, { XDG_STATE_HOME: own }) : delete process.env.XDG_STATE_HOME,
  );
}

const savedFiles = (history: History) => history.trees.all().flatMap(({ id }) => history.trees.filesOf(id));
const names = (editor: Editor) => editor.lua(`return vim.fn.getcompletion("ClaudeCodeApply ", "cmdline")`);
const refs = (box: Sandbox) => box.git("for-each-ref", "refs/claudecode");

test("a removed tree comes back with its commits, files and hunks, and with what the user saved or kept", async () => {
  await using box = repository({ ...IGNORES, "old.txt": "old\n" });
  const tree = addTree(box);
  const editor = await Editor.start(box);
  const [claude, history] = [await HookedSession.start(box, editor, tree), openHistory(box).history];
  await claude.shell(`echo done > done.txt && git add done.txt && ${COMMIT} -m work`);
  await claude.script("mkdir notes node_modules && echo x > node_modules/x && echo plan > notes/plan.md && rm old.txt");
  await claude.shell("ln -s nowhere link && echo true > run.sh && chmod 755 run.sh");
  await claude.write(join(tree, "a.txt"), numbered({ 3: "three", 15: "fifteen" }));
  await editor.edit(join(tree, "a.txt"));
  await verdict(editor, "3ClaudeCodeHunkAccept");
  await editor.command(`edit ${TREE}/diary.log | call setline(1, "dear") | write`);
  await editor.command(`edit ${TREE}/.env | call setline(1, "KEY=mine") | write | edit a.txt`);
  await until("the save", () => savedFiles(history).some(({ path }) => path === ".env"));
  const [before, tip] = [await listed(editor), box.git("rev-parse", "worktree-zebra")];
  expect(before.filter((one) => one.includes("a.txt"))).toEqual(["a.txt:15"]);

  removeAsCli(box);
  await said(editor, "The worktree zebra was removed");
  claude.process.kill();
  box.git("reflog", "expire", "--expire=now", "--all");
  box.git("gc", "-q", "--prune=now");
  expect([await names(editor), box.git("branch", "--list", "worktree-*")]).toEqual([["zebra"], ""]);

  await editor.command("ClaudeCodeWorktree zebra");
  await said(editor, "Brought back the removed worktree zebra.");
  expect(["a.txt", "notes/plan.md", ".env", "done.txt"].map((name) => box.read(`${TREE}/${name}`))).toEqual([
    numbered({ 3: "three", 15: "fifteen" }),
    "plan\n",
    "KEY=mine\n",
    "done\n",
  ]);
  expect([readlinkSync(join(tree, "link")), statSync(join(tree, "run.sh")).mode & 0o777]).toEqual(["nowhere", 0o755]);
  expect(["old.txt", "node_modules"].filter((name) => existsSync(join(tree, name)))).toEqual([]);
  expect([box.git("rev-parse", "worktree-zebra"), await listed(editor)]).toEqual([tip, before]);
  expect([box.read(`${TREE}/diary.log`), history.trees.removed()]).toEqual(["dear\n", []]);
});

test("with no Neovim, the next one is told, and an Apply brings the work back", async () => {
  await using box = repository(IGNORES);
  const tree = addTree(box);
  const claude = await HookedSession.start(box, undefined, tree);
  await claude.shell(`echo done > done.txt && git add done.txt && ${COMMIT} -m work`);
  await claude.edit(join(tree, "a.txt"), "line 3\n", "three\n");
  removeAsCli(box);
  const history = openHistory(box).history;
  await until("the recorder to notice", () => history.trees.removed().length);
  claude.process.kill();
  const editor = await Editor.start(box);
  await said(editor, ":ClaudeCodeWorktree zebra brings its work back");
  await editor.command("ClaudeCodeApply zebra");
  await said(editor, "Applied zebra as turn 1: 2 files.");
  expect([box.read("a.txt"), box.read("done.txt"), refs(box)]).toEqual([numbered({ 3: "three" }), "done\n", ""]);
});

test("a warning about a tree waits for the next Neovim in its checkout", async () => {
  await using box = repository(IGNORES);
  const claude = await HookedSession.start(box, undefined, addTree(box));
  await claude.post("PostToolUse", { tool_name: "Bash", tool_input: { command: "make" }, tool_use_id: "unseen" });
  claude.process.kill();
  await box.killRecorder();
  await said(await Editor.start(box), "The recorder missed this Bash call");
});

test("a tree that goes while no recorder runs is noticed by the next Neovim", async () => {
  await using box = repository(IGNORES);
  const tree = addTree(box);
  const claude = await HookedSession.start(box, undefined, tree);
  await claude.shell("mkdir notes && echo plan > notes/plan.md");
  await box.killRecorder();
  claude.process.kill();
  removeAsCli(box);
  const editor = await Editor.start(box);
  await said(editor, "The worktree zebra was removed");
  await editor.command("ClaudeCodeApply zebra");
  await said(editor, "Brought back");
  expect(box.read(`${TREE}/notes/plan.md`)).toBe("plan\n");
});

test("a new tree of the same name is left alone, and the removed one keeps its hunks under another name", async () => {
  await using box = repository(IGNORES);
  const tree = addTree(box);
  const editor = await Editor.start(box);
  const first = await HookedSession.start(box, editor, tree);
  await first.edit(join(tree, "a.txt"), "line 3\n", "three\n");
  removeAsCli(box);
  await said(editor, "was removed");
  first.process.kill();
  const second = await HookedSession.start(box, editor, addTree(box));
  await second.edit(join(tree, "a.txt"), "line 9\n", "nine\n");
  await said(editor, "the removed one is now called zebra-2");
  expect(await names(editor)).toEqual(["zebra", "zebra-2"]);
  await editor.command("ClaudeCodeWorktree zebra-2");
  await said(editor, "Brought back the removed worktree zebra-2.");
  expect([box.read(`${TREE}/a.txt`), box.read(`${TREE}-2/a.txt`)]).toEqual([
    numbered({ 9: "nine" }),
    numbered({ 3: "three" }),
  ]);
  expect((await listed(editor)).sort()).toEqual(["a.txt:3", "a.txt:9"]);
});

test("a folder or a branch that has taken its name stays as it is", async () => {
  await using box = repository(IGNORES);
  const tree = addTree(box);
  const editor = await Editor.start(box);
  const claude = await HookedSession.start(box, editor, tree);
  await claude.edit(join(tree, "a.txt"), "line 3\n", "three\n");
  removeAsCli(box);
  await said(editor, "was removed");
  box.write(`${TREE}/a.txt`, "the user's\n");
  box.git("branch", "worktree-zebra-2", box.git("commit-tree", "-m", "other", "HEAD^{tree}").trim());
  await editor.command("ClaudeCodeApply zebra");
  await said(editor, "Applied zebra-2-2");
  expect([box.read(`${TREE}/a.txt`), box.read("a.txt")]).toEqual(["the user's\n", numbered({ 3: "three" })]);
});

test("nothing is stored or said of a tree with no work, nor kept of one that outlives its session", async () => {
  await using box = repository(IGNORES);
  const [clean, staying] = [addTree(box), addTree(box, "okapi")];
  for (const path of [".env", `${TREE}/.env`, ".claude/worktrees/okapi/.env"]) box.write(path, "KEY=1\n");
  const editor = await Editor.start(box);
  const [one, other] = [await HookedSession.start(box, editor, clean), await HookedSession.start(box, editor, staying)];
  await one.script("mkdir node_modules && echo x > node_modules/x");
  await other.shell("echo new > new.txt");
  const history = openHistory(box).history;
  // An excluded file that the user has too is not copied.
  expect(savedFiles(history).filter(({ path }) => !path.startsWith(".git/"))).toMatchObject([{ path: "new.txt" }]);
  removeAsCli(box);
  other.process.kill();
  await until("both to be let go", () => !history.trees.all().length && !refs(box));
  expect((await editor.notes()).filter(({ text }) => text.includes("removed"))).toEqual([]);
});

test("a subagent's tree is saved, with what another program writes there", async () => {
  await using box = repository(IGNORES);
  const editor = await Editor.start(box);
  const claude = await HookedSession.start(box, editor);
  await claude.post("PostToolBatch", { agent_id: "a1", cwd: addTree(box, "agent-a1") });
  box.write(".claude/worktrees/agent-a1/notes/found.md", "found\n");
  const history = openHistory(box).history;
  await until("the next look", () => savedFiles(history).some(({ path }) => path === "notes/found.md"));
  removeAsCli(box, "agent-a1");
  await said(editor, ":ClaudeCodeWorktree agent-a1 brings its work back");
});

test("it stays while it has unreviewed hunks, and else expires, or is forgotten, with its refs and its text", async () => {
  await using box = repository(IGNORES);
  const editor = await Editor.start(box);
  const claude = await HookedSession.start(box, editor, addTree(box));
  await claude.shell("echo new > new.txt");
  const other = await HookedSession.start(box, editor, addTree(box, "okapi"));
  box.write(".claude/worktrees/okapi/.env", "KEY=mine\n");
  await other.prompt();
  for (const name of ["zebra", "okapi"]) removeAsCli(box, name);
  const history = openHistory(box).history;
  await until("both removals", () => history.trees.removed().length === 2);
  const blob = savedFiles(history).find(({ path }) => path === ".env")?.blob ?? "";
  expect(String(history.blobs.get(blob))).toBe("KEY=mine\n");

  await withState(box, () => expire(history, Date.now() + 2 * MAX_AGE_MS));
  expect([await names(editor), history.turns.from(join(box.project, TREE), 0).length]).toEqual([["zebra"], 1]);
  expect(() => history.blobs.get(blob)).toThrow();
  expect((await box.cli("history", "--forget")).stderr).toContain("the only copy of the removed worktree zebra");
  await box.cli("history", "--forget", "--force");
  expect([await names(editor), refs(box), history.store.all("SELECT 1 FROM blobs")]).toEqual([[], "", []]);
});

test("a tree that the user removes with our command is not offered again", async () => {
  await using box = repository(IGNORES);
  const tree = addTree(box);
  const editor = await Editor.start(box);
  const claude = await HookedSession.start(box, editor);
  box.write(`${TREE}/new.txt`, "new\n");
  await claude.post("PostToolBatch", { agent_id: "a1", cwd: tree });
  await claude.prompt();
  const { history } = openHistory(box);
  expect(savedFiles(history).map(({ path }) => path)).toContain("new.txt");
  await editor.lua(
    `vim.ui.select = function(items, _, done) done(items[2]) end
    require("claudecode.binary.link").notify("worktree_remove", { path = ... })`,
    tree,
  );
  await said(editor, "Removed the worktree zebra");
  expect([history.trees.all(), await names(editor), refs(box)]).toEqual([[], [], ""]);
});

test("a look at a tree that is half removed loses nothing, and a later recorder goes on saving", async () => {
  await using box = repository(IGNORES);
  const tree = addTree(box);
  const claude = await HookedSession.start(box, undefined, tree);
  await claude.shell("echo new > new.txt");
  await box.killRecorder();
  const { history } = openHistory(box);
  const own = () =>
    savedFiles(history).flatMap(({ path, head }) => (path.startsWith(".git/") ? [] : `${path} ${head}`));
  const saver = new TreeSaver(history, history.trees.all()[0]?.id ?? "", () => false);
  for (const name of ["new.txt", "a.txt"]) rmSync(join(tree, name));
  await saver.save(() => false);
  expect(own()).toEqual([expect.stringMatching(/^new.txt 6/)]);
  await saver.save(() => false);
  expect(own()).toEqual(["a.txt null"]);
  await claude.shell("git checkout -q a.txt && echo later > later.txt");
  expect(own()).toEqual([expect.stringMatching(/^later.txt 6/)]);
});

/** A tree of a project with the submodule `lib`, and a Claude in it. */
async function treeWithSubmodule(box: Sandbox) {
  box.write("../.gitconfig", "[user]\nname = t\nemail = t@example.com\n[advice]\ndetachedHead = false\n");
  box.write("../lib/file", "lib\n");
  for (const args of ["init -q", "add -A", "commit -qm work"]) box.git("-C", "../lib", ...args.split(" "));
  box.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", join(box.home, "lib"), "lib");
  // No remote has this commit, but it stays with the user.
  box.git("-C", "lib", "switch", "-q", "--detach");
  box.git("-C", "lib", "commit", "-q", "--allow-empty", "-m", "only here");
  box.commit();
  const { editor } = await startWith(box);
  await editor.command("ClaudeCodeWorktree zebra");
  await said(editor, "starts from your HEAD");
  return { editor, claude: await HookedSession.start(box, editor, join(box.project, TREE)) };
}

const allRefs = (box: Sandbox) => refs(box) + box.git("-C", "lib", "for-each-ref", "refs/claudecode");

/** All that git knows of a repository in the tree. */
const gitStateOf = (box: Sandbox, name: string) =>
  ["status --porcelain=v2 --branch", "diff --cached", "diff", "log -p --branches", "stash list -p"].map((args) =>
    box.git("-C", join(TREE, name), ...args.split(" ")).replace(/^# branch\.(upstream|ab) .*\n/gm, ""),
  );

function collectGarbage(box: Sandbox): void {
  for (const at of [".", "lib"]) {
    box.git("-C", at, "reflog", "expire", "--expire=now", "--all");
    box.git("-C", at, "gc", "-q", "--prune=now");
  }
}

test.each([
  ["lib", "cd lib && echo one > file && git commit -qam work"],
  ["lib", "cd lib && echo one > file && git commit -qam work && echo two > file && cd .. && git commit -qam bump"],
  ["lib", "cd lib && git switch -qc side && echo one > file && git commit -qam work && git switch -q --detach @~"],
  ["lib", "cd lib && for text in one two; do echo $text > file && git stash -q -m $text; done"],
  ["lib", "cd lib && echo staged > file && git add file && echo later > file"],
  ["own", "git init -q -b trunk own && cd own && echo one > f && git add f && git commit -qm work && echo two > f"],
  ["own", "git init -q own && cd own && echo staged > f && git add f && echo later > f"],
  ["own", 'git clone -q --depth=1 "file://$PWD/lib" own && git -C own commit -q --allow-empty -m work'],
  [".", "echo staged > a.txt && git add a.txt && git show HEAD:a.txt > a.txt"],
  [".", "echo staged > 'né w' && ln -s a.txt link && git add . && rm né* link && git rm -q --cached a.txt"],
])("what only git had comes back, in %s: %s", async (name, command) => {
  await using box = repository(IGNORES);
  const { editor, claude } = await treeWithSubmodule(box);
  await claude.shell(command);
  const before = [gitStateOf(box, "."), gitStateOf(box, name)];
  removeAsCli(box);
  expect(await said(editor, "was removed")).toEndWith("brings its work back.");
  collectGarbage(box);
  await editor.command("ClaudeCodeWorktree zebra");
  expect(await said(editor, "zebra.")).toBe("Brought back the removed worktree zebra.");
  expect([gitStateOf(box, "."), gitStateOf(box, name)]).toEqual(before);
  expect(Bun.spawnSync(["git", "fsck", "--strict"], { cwd: box.project, env: box.env }).exitCode).toBe(0);
});

test("a submodule's commits outlast a second removal, and no excluded text or ref is left of them", async () => {
  await using box = repository(IGNORES);
  const { editor, claude } = await treeWithSubmodule(box);
  const secret = "echo KEY=$((6 * 7)) > .env && git add -f .env";
  await claude.shell(`${secret} && rm .env && cd lib && ${secret} && git commit -qm key && git rm -q .env`);
  const { history } = openHistory(box);
  const blobs = history.store.all<{ hash: string }>("SELECT hash FROM blobs");
  expect(blobs.filter(({ hash }) => history.blobs.get(hash).includes("KEY=42"))).toEqual([]);
  for (const _ of [1, 2]) {
    await editor.lua("_G.notes = {}");
    await claude.shell("git -C lib reset -q --hard");
    removeAsCli(box);
    await said(editor, "was removed");
    collectGarbage(box);
    await editor.command("ClaudeCodeWorktree zebra");
    await said(editor, "Brought back");
  }
  expect([":.env", "HEAD:.env"].map((id, inLib) => box.git("-C", inLib ? `${TREE}/lib` : TREE, "show", id))).toEqual([
    "KEY=42\n",
    "KEY=42\n",
  ]);
  claude.process.kill();
  await until("the refs to go", () => !allRefs(box));
});

test("a nested repository's history stays out of the user's own, and goes with the saved tree", async () => {
  await using box = repository(IGNORES);
  const { editor, claude } = await treeWithSubmodule(box);
  await claude.shell("git init -q own && git -C own commit -q --allow-empty -m private");
  removeAsCli(box);
  await said(editor, "was removed");
  expect(box.git("log", "--all")).not.toContain("private");
  await editor.command("ClaudeCodeWorktree zebra");
  await said(editor, "Brought back");
  expect(box.git("-C", `${TREE}/own`, "log")).toContain("private");
  claude.process.kill();
  await until("the copy to go", () => !readdirSync(join(box.project, ".git/claudecode-trees")).length);
});

test("a submodule that is as the user has it is no work", async () => {
  await using box = repository(IGNORES);
  const { claude } = await treeWithSubmodule(box);
  await claude.shell("git -C lib switch -qc side");
  expect([openHistory(box).history.trees.all(), allRefs(box)]).toMatchObject([[{ has_work: 0 }], ""]);
});

test("commits that cannot be saved are named at the removal and by the Apply", async () => {
  await using box = repository(IGNORES);
  const { editor, claude } = await treeWithSubmodule(box);
  const large = "head -c 34000000 /dev/urandom > large && git add large && git commit -qm large";
  await claude.shell(`git init -q own && cd own && ${large} && git rm -q large`);
  removeAsCli(box);
  const loss = "Could not be saved, and is gone: the commits in own.";
  expect(await said(editor, "was removed")).toEndWith(loss);
  expect(await applyTree(editor)).toStartWith(loss);
});

test("commits that cannot be fetched back stay saved", async () => {
  await using box = repository(IGNORES);
  const { editor, claude } = await treeWithSubmodule(box);
  await claude.shell("cd lib && echo one > file && git commit -qam work");
  removeAsCli(box);
  await said(editor, "was removed");
  box.git("submodule", "deinit", "-q", "--force", "lib");
  await editor.command("ClaudeCodeWorktree zebra");
  expect(await said(editor, "is back without the commits in lib")).toEndWith("zebra-2 tries again.");
  box.git("submodule", "update", "-q", "--init");
  await editor.command("ClaudeCodeWorktree zebra-2");
  await said(editor, "Brought back");
  expect(box.git("-C", `${TREE}-2/lib`, "show", "HEAD:file")).toBe("one\n");
});

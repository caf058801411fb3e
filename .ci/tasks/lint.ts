// npm run lint [-- <check>...]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { provide } from "../../test/support/toolchain/install";
import { DEFAULT_NEOVIM, ROOT } from "../../test/support/toolchain/locate";
import { LUA_LANGUAGE_SERVER, neovimProgram, SELENE, STYLUA } from "../../test/support/toolchain/programs";
import { run, task } from "../../test/support/toolchain/task";
import { luaFiles } from "./lua-files";

type Problem = { code: string; message: string; range: { start: { line: number } } };

/** Against one pinned Neovim, whose runtime declares the types of `vim` and of luv: verdicts differ by version. */
async function checkLuaTypes(): Promise<boolean> {
  const server = await provide(LUA_LANGUAGE_SERVER);
  const VIMRUNTIME = join(await provide(neovimProgram(DEFAULT_NEOVIM)), "../../share/nvim/runtime");
  const scratch = mkdtempSync(join(tmpdir(), "cc-luals-"));
  const paths = [`--logpath=${scratch}`, `--metapath=${scratch}/meta`, `--configpath=${ROOT}/.luarc.json`];
  const report = Bun.file(join(scratch, "check.json"));
  const command = [server, `--check=${ROOT}`, "--checklevel=Warning", `--check_out_path=${report.name}`, ...paths];
  const { success, stdout, stderr } = Bun.spawnSync(command, { env: { ...process.env, VIMRUNTIME } });
  const found: Record<string, Problem[]> = (await report.exists()) ? await report.json() : {};
  rmSync(scratch, { recursive: true });
  const lines = Object.entries(found).flatMap(([uri, problems]) => {
    const file = relative(ROOT, Bun.fileURLToPath(uri));
    return problems.map(({ range, message, code }) => `${file}:${range.start.line + 1}: ${message} (${code})`);
  });
  if (!success) console.log(lines.join("\n") || `${stdout}${stderr}`);
  return success;
}

const checks: Record<string, () => Promise<boolean>> = {
  biome: () => run(["biome", "check", "--error-on-warnings"]),
  tsc: () => run(["tsc"]),
  stylua: async () => run([await provide(STYLUA), "--check", ...luaFiles()]),
  selene: async () => run([await provide(SELENE), "--config=.ci/lint/selene.toml", "--no-summary", ...luaFiles()]),
  "lua-language-server": checkLuaTypes,
};

await task(async () => {
  const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(checks);
  let allPassed = true;
  for (const name of names) {
    const check = checks[name];
    if (!check) throw new Error(`No check is called ${name}: choose from ${Object.keys(checks).join(", ")}.`);
    const passed = await check();
    console.log(`${name}: ${passed ? "ok" : "FAILED"}`);
    allPassed &&= passed;
  }
  return allPassed;
});

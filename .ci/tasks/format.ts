import { provide } from "../../test/support/toolchain/install";
import { STYLUA } from "../../test/support/toolchain/programs";
import { run, task } from "../../test/support/toolchain/task";
import { luaFiles } from "./lua-files";

await task(async () => {
  const lua = await run([await provide(STYLUA), ...luaFiles()]);
  const typescript = await run(["biome", "check", "--write", "--linter-enabled=false"]);
  return lua && typescript;
});

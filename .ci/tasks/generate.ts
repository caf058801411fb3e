import { provide } from "../../test/support/toolchain/install";
import { DEFAULT_NEOVIM } from "../../test/support/toolchain/locate";
import { neovimProgram } from "../../test/support/toolchain/programs";
import { run, task } from "../../test/support/toolchain/task";

await task(async () => run([await provide(neovimProgram(DEFAULT_NEOVIM)), "--clean", "-l", ".ci/tasks/generate.lua"]));

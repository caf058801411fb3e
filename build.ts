import { renameSync } from "node:fs";
import { join } from "node:path";

const root = import.meta.dir;
const binary = join(root, "bin", process.platform === "win32" ? "claudecode-nvim.exe" : "claudecode-nvim.bin");
const partial = `${binary}.${process.pid}.partial.exe`;

// Without the two autoload flags the binary would run code from the user's project (bunfig.toml).
const flags = ["--compile", "--minify", "--bytecode", "--format=esm", "--trim"];
const sealed = ["--no-compile-autoload-dotenv", "--no-compile-autoload-bunfig"];
const { exitCode } = Bun.spawnSync(
  [process.execPath, "build", ...flags, ...sealed, "src/main.ts", "--outfile", partial],
  {
    cwd: root,
    stdio: ["ignore", "inherit", "inherit"],
  },
);
if (exitCode !== 0) process.exit(exitCode);
renameSync(partial, binary);

import { existsSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../test/support/toolchain/locate";

/** Named one by one, so that no tool wanders into node_modules or .tools. */
export function luaFiles(): string[] {
  const inside = (folder: string) =>
    [...new Bun.Glob("**/*.lua").scanSync(join(ROOT, folder))].map((file) => join(folder, file));
  const folders = ["libexec", "lua", "plugin", "test", ".ci"].filter((folder) => existsSync(join(ROOT, folder)));
  return [...new Bun.Glob("*.lua").scanSync(ROOT), ...folders.flatMap(inside)].sort();
}

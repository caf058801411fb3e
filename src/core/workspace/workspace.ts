import { homedir } from "node:os";
import { basename, join, resolve, sep } from "node:path";
import { realPath, shortPath } from "../../lib/system/files";
import type { Settings } from "../../transport/nvim/contract/core";

/** The binary's copy of Neovim's folders and options. Both are updated in place. */
export class Workspace {
  constructor(
    /** The working directory first. */
    public folders: string[],
    readonly settings: Settings,
  ) {}

  get root(): string {
    return this.folders[0] ?? process.cwd();
  }

  absolute(path: string): string {
    return resolve(this.root, path.startsWith("~/") ? join(homedir(), path.slice(2)) : path);
  }

  short(path: string): string {
    return shortPath(this.root, path);
  }

  /** Whether the file's text must stay in the editor. A link to an excluded file is excluded too. */
  isExcluded(path: string): boolean {
    const matches = this.excluder();
    return matches(path) || matches(realPath(path));
  }

  /** A test of paths against `exclude`. A glob without a slash matches the name; one with it, any end of the path. */
  excluder(): (path: string) => boolean {
    // On macOS and Windows, `.ENV` opens `.env`.
    const fold = (text: string): string => text.toLowerCase();
    const literal = (text: string): string => text.replace(/[\\*?[\]{}!]/g, "\\$&");
    const globs = (list: string[]): Bun.Glob[] => list.map((glob) => new Bun.Glob(fold(glob)));
    const { exclude } = this.settings;
    const byName = globs(exclude.filter((glob) => !glob.includes("/")));
    const anchored = (glob: string): string =>
      /^~?\//.test(glob) ? glob.replace(/^~/, () => literal(homedir())) : `**/${glob.replace(/^\.\//, "")}`;
    const byPath = globs(
      exclude.filter((glob) => glob.includes("/")).map((glob) => anchored(glob.replace(/\/$/, "/**"))),
    );
    return (given) => {
      const path = fold(given.split(sep).join("/"));
      const name = basename(path);
      return byName.some((glob) => glob.match(name)) || byPath.some((glob) => glob.match(path));
    };
  }
}

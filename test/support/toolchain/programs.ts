import type { Archive } from "./release";

/** A pinned program. `name` is both its command and its package on conda-forge. */
export type Program = { name: string; version: string; archive: Archive };

const os = process.platform === "darwin" ? "macos" : process.platform;
const cpu = process.arch === "x64" ? "x86_64" : process.arch;

export function neovimProgram(version: string): Program {
  const hasOldName = os === "linux" && cpu === "x86_64" && Bun.semver.satisfies(version, "<0.10.4");
  const folder = hasOldName ? "nvim-linux64" : `nvim-${os}-${cpu}`;
  return {
    name: "nvim",
    version,
    archive: {
      repository: "neovim/neovim",
      tag: `v${version}`,
      name: `${folder}.tar.gz`,
      program: `${folder}/bin/nvim`,
    },
  };
}

export const STYLUA: Program = {
  name: "stylua",
  version: "2.5.2",
  archive: {
    repository: "JohnnyMorganz/StyLua",
    tag: "v2.5.2",
    name: `stylua-${os}-${cpu.replace("arm64", "aarch64")}.zip`,
    program: "stylua",
  },
};

export const SELENE: Program = {
  name: "selene",
  version: "0.29.0",
  archive: { repository: "Kampfkarren/selene", tag: "0.29.0", name: `selene-0.29.0-${os}.zip`, program: "selene" },
};

export const LUA_LANGUAGE_SERVER: Program = {
  name: "lua-language-server",
  version: "3.17.1",
  archive: {
    repository: "LuaLS/lua-language-server",
    tag: "3.17.1",
    name: `lua-language-server-3.17.1-${process.platform}-${process.arch}.tar.gz`,
    program: "bin/lua-language-server",
  },
};

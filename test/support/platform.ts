import { afterAll, beforeAll } from "bun:test";

/** Gives this process the rules of Windows, for the tests of one file or `describe`. */
export function useWindowsRules(): void {
  const before = process.env.CLAUDECODE_NVIM_PLATFORM ?? "";
  beforeAll(() => {
    process.env.CLAUDECODE_NVIM_PLATFORM = "win32";
  });
  afterAll(() => {
    process.env.CLAUDECODE_NVIM_PLATFORM = before;
  });
}

import { tmpdir } from "node:os";
import { slashed } from "../system/spelling";

/** `C:/` or `//server/share/`: what `..` cannot leave. */
export const WINDOWS_ROOT = /^([A-Z]:|\/\/[^/]+\/[^/]+)(\/|$)/;

/**
 * The Windows path, with forward slashes, that a name means in Git Bash. Undefined where only the installation could
 * tell, as for `/usr/bin`, or where it depends on a drive's own current folder, as for `C:a.ts`.
 * Also on a share other than that of `cwd`: a mere look there would log the user in to a host that the model has named.
 */
export function fromGitBash(cwd: string, name: string): string | undefined {
  const path = name
    .replaceAll("\\", "/")
    .replace(/^\/(?:cygdrive\/)?([a-z])(\/|$)/i, "$1:/")
    .replace(/^\/tmp(?=\/|$)/, tmpdir);
  if (path.startsWith("//") && WINDOWS_ROOT.exec(path)?.[1] !== (WINDOWS_ROOT.exec(cwd)?.[1] ?? "")) return undefined;
  return /^([a-z]:(?!\/)|\/(?!\/|dev\/))/i.test(path) ? undefined : slashed(path);
}

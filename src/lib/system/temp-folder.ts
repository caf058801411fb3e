import { lstatSync, mkdirSync, statSync } from "node:fs";
import { dirname } from "node:path";

/**
 * Makes a private temporary folder again, if a cleaner has removed it: macOS removes what was not used for three days.
 * Its name is no secret by then, so it throws if another user has taken the place.
 */
export function restoreTempFolder(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  const user = process.getuid?.();
  if (user === undefined) return path;
  const [own, above] = [lstatSync(path), statSync(dirname(path))];
  // In a sticky folder, such as /tmp, no user can replace another's entry.
  const isSafeAbove = above.uid === user || above.uid === 0 || Boolean(above.mode & 0o1000);
  if (own.uid !== user || !isSafeAbove) throw new Error(`${path} belongs to another user`);
  return path;
}

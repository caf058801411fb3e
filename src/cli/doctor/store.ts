import { existsSync, statSync } from "node:fs";
import { NewerStoreError, openStore } from "../../lib/store/store";
import { messageOf } from "../../lib/system/errors";
import { MIB } from "../../lib/system/files";
import { type Finding, findings } from "./finding";

export function checkStore(path: string): Finding {
  const found = findings("store");
  const store = `The store of changes and holds, ${path},`;
  if (!existsSync(path)) return found.ok(`${store} is made at Claude's first edit.`);
  try {
    using db = openStore(path, { readonly: true });
    const value = (query: string): unknown => db.query(query).values()[0]?.[0];
    if (value("PRAGMA quick_check") !== "ok") throw new Error("it fails SQLite's check");
    const { mode, size } = statSync(path);
    if (process.platform !== "win32" && mode & 0o077)
      return found.warning(`${store} is open to other users.`, "Run chmod 600 on it.");
    const counts = `${value("SELECT count(*) FROM changes")} files to review, ${value("SELECT count(*) FROM holds")} holds`;
    return found.ok(
      `${store} is sound: format ${value("PRAGMA user_version")}, ${counts}, ${(size / MIB).toFixed(1)} MiB.`,
    );
  } catch (error) {
    if (error instanceof NewerStoreError)
      return found.failure(`The store ${error.message}.`, "Update claudecode-nvim.");
    return found.failure(
      `${store} is damaged or unreadable: ${messageOf(error)}.`,
      "Move it away, or restart Neovim, which sets a damaged one aside.",
    );
  }
}

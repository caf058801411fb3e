import type { Store } from "../../lib/store/store";
import { bytesOf, type FileState, headOf } from "../../lib/system/file-state";
import { hashOf, stateFrom, type Version, versionOf } from "./version";

/** A file at one moment, with its bytes in a blob. Null stands for "none", as in the tables. */
export interface Stored {
  path: string;
  head: string | null;
  blob: string | null;
}

export function storedAs(path: string, state: FileState): Stored {
  return { path, head: headOf(state)[0] ?? null, blob: "bytes" in state ? hashOf(bytesOf(state)) : null };
}

export const sameContent = (a: Stored, b: Stored): boolean => a.head === b.head && a.blob === b.blob;

/** Files' bytes under their hash: compressed, and each stored once. */
export class Blobs {
  constructor(private readonly store: Store) {}

  put(path: string, state: FileState): Stored {
    const stored = storedAs(path, state);
    this.store.write((db) => {
      if (stored.blob === null || db.query("SELECT 1 FROM blobs WHERE hash = ?").get(stored.blob)) return;
      db.query("INSERT INTO blobs VALUES (?, ?)").run(stored.blob, Bun.zstdCompressSync(bytesOf(state), { level: 1 }));
    });
    return stored;
  }

  readonly get = (hash: string): Buffer => {
    const row = this.store.find((db) =>
      db.query<{ bytes: Uint8Array }, [string]>("SELECT bytes FROM blobs WHERE hash = ?").get(hash),
    );
    if (!row) throw new Error("its earlier text is no longer in the history");
    return Bun.zstdDecompressSync(row.bytes);
  };

  state({ head, blob }: Stored): FileState {
    return stateFrom(head ?? undefined, blob === null ? Buffer.alloc(0) : this.get(blob));
  }

  version(stored: Stored): Version {
    return versionOf(stored.path, this.state(stored));
  }
}

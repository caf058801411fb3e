import type { Seen } from "./contents";

/** What has changed in a tree since some moment, each thing as it was at that moment. Undefined: it was not there. */
export class Delta {
  readonly files = new Map<string, Seen | undefined>();
  /** The folders that were made or removed, with their modes. */
  readonly folders = new Map<string, number | undefined>();

  addFile(path: string, seen: Seen | undefined): void {
    if (!this.files.has(path)) this.files.set(path, seen);
  }

  addFolder(path: string, mode: number | undefined): void {
    if (!this.folders.has(path)) this.folders.set(path, mode);
  }

  /** Adds what happened next. */
  extend(later: Delta): void {
    for (const [path, seen] of later.files) this.addFile(path, seen);
    for (const [path, mode] of later.folders) this.addFolder(path, mode);
  }
}

/** Removes what state.db has of a project, and what the history noted when it imported those rows. */
import type { History } from "../../../core/history/history";
import { projectAt, projectOfFile } from "../../../core/projects/projects";
import type { Store } from "../../../lib/store/store";
import { isInside } from "../../../lib/system/files";

type Row = { rowid: number; path: string; root: string };

export function forgetState(state: Store, history: History, project: string): void {
  const countsHere = ({ path, root }: Row): boolean => projectOfFile(path, projectAt(root)) === project;
  const liesHere = ({ path }: Row): boolean => isInside(project, path);
  const tables: [name: string, columns: string, isOwn: (row: Row) => boolean][] = [
    ["changes", "path, root", countsHere],
    ["reverts", "path, root", countsHere],
    ["turns", "root AS path", ({ path }) => projectAt(path) === project],
    ["commands", "repository AS path", liesHere],
    ["holds", "path", liesHere],
  ];
  const [removed, left] = [new Set<string>(), new Set<string>()];
  if (state.exists) {
    state.write((db) => {
      for (const [name, columns, isOwn] of tables)
        for (const row of state.all<Row>(`SELECT rowid, ${columns} FROM ${name}`)) {
          const goes = isOwn(row);
          (goes ? removed : left).add(row.path);
          if (goes) db.query(`DELETE FROM ${name} WHERE rowid = ?`).run(row.rowid);
        }
    });
    // Rows that were rewritten earlier may have left their text in the file's free space.
    state.read((db) => db.run("VACUUM"));
    state.scrub();
  }
  if (!history.store.exists) return;
  history.store.write((db) => {
    for (const { key } of history.store.all<{ key: string }>("SELECT key FROM imported")) {
      // A key is a word, a number and a path. Without its key, a row that is left would be imported again.
      const path = key.replace(/^\S+ \S+ /, "");
      if (!left.has(path) && (removed.has(path) || isInside(project, path)))
        db.query("DELETE FROM imported WHERE key = ?").run(key);
    }
  });
  history.store.scrub();
}

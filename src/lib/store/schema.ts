/**
 * Step n takes the store from format version n to n + 1, and the version is SQLite's `user_version`.
 * A released step is never changed: a new format is a new step.
 */
export const MIGRATIONS = [
  `CREATE TABLE changes (
     path TEXT PRIMARY KEY, root TEXT NOT NULL, updated_at INTEGER NOT NULL, layout TEXT NOT NULL, bytes BLOB NOT NULL
   );
   CREATE TABLE reverts (
     batch INTEGER NOT NULL, path TEXT NOT NULL, root TEXT NOT NULL, updated_at INTEGER NOT NULL, result TEXT NOT NULL,
     layout TEXT NOT NULL, bytes BLOB NOT NULL, neovim INTEGER NOT NULL, PRIMARY KEY (batch, path)
   );
   CREATE TABLE turns (
     root TEXT NOT NULL, neovim INTEGER NOT NULL, turn INTEGER NOT NULL, updated_at INTEGER NOT NULL,
     PRIMARY KEY (root, neovim)
   );
   CREATE TABLE commands (
     repository TEXT NOT NULL, neovim INTEGER NOT NULL, binary INTEGER, made TEXT, updated_at INTEGER NOT NULL,
     PRIMARY KEY (repository, neovim)
   );
   CREATE TABLE holders (
     id TEXT PRIMARY KEY, name TEXT NOT NULL, pid INTEGER NOT NULL, started TEXT NOT NULL, neovim INTEGER NOT NULL,
     expires_at INTEGER
   );
   CREATE TABLE holds (
     key TEXT PRIMARY KEY, path TEXT NOT NULL, holder TEXT NOT NULL, taken_at INTEGER NOT NULL, landed INTEGER NOT NULL,
     in_flight INTEGER NOT NULL, content TEXT NOT NULL
   );
   CREATE INDEX holds_by_holder ON holds (holder);`,
];

export const FORMAT_VERSION = MIGRATIONS.length;

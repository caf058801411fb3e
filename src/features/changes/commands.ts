import type { Store } from "../../lib/store/store";
import { isAlive } from "../../lib/system/process";

/** Tells the user's Neovims of each other's shell commands, so that none takes another Claude's commit for the user's. */
export class SharedCommands {
  constructor(
    private readonly store: Store,
    private readonly neovim: number,
  ) {}

  /** `made` is the commit to which a command has moved the repository. */
  note(repository: string, isRunning: boolean, made?: string): void {
    const query = `INSERT INTO commands VALUES (?1, ?2, ?3, ?4, ?5)
      ON CONFLICT DO UPDATE SET binary = ?3, made = coalesce(?4, made), updated_at = ?5`;
    try {
      this.store.write((db) =>
        db.query(query).run(repository, this.neovim, isRunning ? process.pid : null, made ?? null, Date.now()),
      );
    } catch {
      // A locked store must not hold up the command.
    }
  }

  /** Whether a Claude of another Neovim has a command running there. */
  isRunningElsewhere(repository: string): boolean {
    return this.explain(repository, "");
  }

  /** Whether a Claude of another Neovim made this commit, or may be making it. */
  explain(repository: string, commit: string): boolean {
    if (!this.store.exists) return false;
    const query = "SELECT binary, made FROM commands WHERE repository = ? AND neovim != ?";
    return this.store
      .read((db) =>
        db.query<{ binary: number | null; made: string | null }, [string, number]>(query).all(repository, this.neovim),
      )
      .some(({ binary, made }) => (commit && made === commit) || (binary !== null && isAlive(binary)));
  }
}

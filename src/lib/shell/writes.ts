import { attempt, Survey, type Target } from "./paths";
import { newScope } from "./scope";
import { Walker } from "./walker";

export type { Target };

/**
 * The absolute paths that a shell command would write, truncate, replace or remove, with links left unresolved.
 * It runs nothing and never throws: a part that cannot be parsed, or known beforehand, gives no path.
 */
export function writesOf(command: string, cwd: string): Target[] {
  const survey = new Survey();
  attempt(() => new Walker(survey).script(command, newScope(cwd)));
  return [...survey.targets.values()];
}

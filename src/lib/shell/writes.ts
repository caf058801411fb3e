import { attempt, Survey, type Target, type Write } from "./paths";
import { newScope } from "./scope";
import { Walker } from "./walker";

export type { Target };

/** What a shell command would do. Paths are absolute, with links left unresolved. */
export interface Forecast {
  /** The paths that it would write, truncate, replace, move or remove, each once. */
  targets: Target[];
  /** Every write in order, with those whose path is a guess or has unknown parts. */
  writes: Write[];
  /** The folders in which its programs run, after `cd` and `git -C`. */
  folders: string[];
}

/** It runs nothing and never throws: a part that cannot be parsed, or known beforehand, gives no target. */
export function forecast(command: string, cwd: string): Forecast {
  const survey = new Survey();
  attempt(() => new Walker(survey).script(command, newScope(cwd)));
  return { targets: [...survey.targets.values()], writes: survey.writes, folders: [...survey.folders] };
}

export const writesOf = (command: string, cwd: string): Target[] => forecast(command, cwd).targets;

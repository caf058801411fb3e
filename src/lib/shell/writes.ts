import { attempt, Survey, type Target } from "./paths";
import { newScope } from "./scope";
import { Walker } from "./walker";

export type { Target };

/** What a shell command would do. Paths are absolute, with links left unresolved. */
export interface Forecast {
  /** The paths that it would write, truncate, replace, move or remove, each once. */
  targets: Target[];
  /** The folders in which its programs run, after `cd` and `git -C`. */
  folders: string[];
}

/** It runs nothing and never throws: a part that cannot be parsed, or known beforehand, gives no target. */
export function forecast(command: string, cwd: string): Forecast {
  const survey = new Survey();
  attempt(() => new Walker(survey).script(command, newScope(cwd)));
  return { targets: [...survey.targets.values()], folders: [...survey.folders] };
}

export const writesOf = (command: string, cwd: string): Target[] => forecast(command, cwd).targets;

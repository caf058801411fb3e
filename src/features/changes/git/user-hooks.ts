/** The user's own hooks may commit, as a `Stop` hook that makes checkpoints does. Such a commit is not the user's. */
import { join } from "node:path";
import { z } from "zod";
import type { Bridge } from "../../../core/bridge/bridge";
import { settingsSources } from "../../../core/bridge/cli-settings";
import type { Activity } from "../../../core/sessions/activity";
import type { Session } from "../../../core/sessions/session";
import { repositoryOf } from "../../../lib/git/git";
import { MIB, readRegularFile, realPath } from "../../../lib/system/files";
import { isAlive } from "../../../lib/system/process";
import type { Commits } from "../commits";

const POLL_MS = 15;
/** How long a hook is taken to run where nothing tells of its end. */
const ASSUMED_MS = 3000;
/** A CLI that is still busy this long after `Stop` is running a hook, though we have not found it in the settings. */
const UNDECLARED_MS = 250;
/** The CLI stays busy for as long as the hooks of these events run, and then rests or sends its next hook. */
const WITH_KNOWN_END = /^(Stop|StopFailure|PreToolUse|PostToolUse|PostToolUseFailure)$/;

const Hook = z.object({ type: z.string(), async: z.boolean().optional() });
const Settings = z.object({
  hooks: z.record(z.string(), z.array(z.object({ hooks: z.array(Hook).catch([]) })).catch([])).catch({}),
  enabledPlugins: z.record(z.string(), z.unknown()).catch({}),
});
const Installed = z.object({ plugins: z.record(z.string(), z.array(z.object({ installPath: z.string() })).catch([])) });

function readJson<Shape>(path: string, schema: z.ZodType<Shape>): Shape[] {
  try {
    return [schema.parse(JSON.parse(String(readRegularFile(path, MIB)?.bytes ?? "null")))];
  } catch {
    return [];
  }
}

/** The command hooks that the user's settings and plugins have for an event. */
function hooksFor(event: string, configFolder: string, folders: string[]): z.infer<typeof Hook>[] {
  const sources = [...new Set(folders)].flatMap((cwd) => settingsSources(cwd, { CLAUDE_CONFIG_DIR: configFolder }));
  const settings = sources.map((source) => Settings.parse(source.settings));
  const enabled = settings.flatMap(({ enabledPlugins: all }) => Object.keys(all).filter((name) => all[name]));
  const plugins = (enabled.length ? readJson(join(configFolder, "plugins/installed_plugins.json"), Installed) : [])
    .flatMap(({ plugins }) => enabled.flatMap((name) => plugins[name] ?? []))
    .flatMap(({ installPath }) => readJson(join(installPath, "hooks/hooks.json"), Settings));
  return [...settings, ...plugins]
    .flatMap(({ hooks }) => hooks[event] ?? [])
    .flatMap(({ hooks }) => hooks.filter(({ type }) => type === "command"));
}

/** While the user's hooks run, the repository counts as it does during a command of Claude's. */
export function watchUserHooks(parts: { bridge: Bridge; activity: Activity }, commits: Commits, config: string): void {
  const { bridge, activity } = parts;
  const latest = new WeakMap<Session, object>();
  const wait = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms).unref());
  bridge.on("hook", async (session, event, cwd) => {
    const own = {};
    latest.set(session, own);
    const repository = repositoryOf(realPath(cwd));
    if (!repository) return;
    const isCurrent = (): boolean => latest.get(session) === own;
    const isRunning = (): boolean => isCurrent() && activity.isBusy(session) && isAlive(session.pid ?? process.pid);
    const hooks = hooksFor(event, config, [session.cwd, repository]);
    if (!hooks.length) {
      if (event !== "Stop") return;
      await wait(UNDECLARED_MS);
      if (!isRunning()) return;
    }
    const [ending, assumedEnd] = [commits.duringCommand(repository), Date.now() + ASSUMED_MS];
    const isAsync = hooks.some((hook) => hook.async);
    const goesOn = (): boolean => {
      const mayRun = Date.now() < assumedEnd;
      if (isAsync && mayRun) return true;
      if (WITH_KNOWN_END.test(event)) return isRunning();
      return mayRun && (event === "SessionEnd" || isCurrent());
    };
    do await wait(POLL_MS);
    while (goesOn());
    await (await ending)();
  });
}

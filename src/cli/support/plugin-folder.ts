import { dirname, resolve } from "node:path";

/** The plugin's folder: the one given, else the one whose bin/ holds this binary. */
export const pluginFolder = (given: string | undefined): string => resolve(given ?? dirname(dirname(process.execPath)));

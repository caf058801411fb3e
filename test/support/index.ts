import { setDefaultTimeout } from "bun:test";

export { Claude } from "./claude";
export { Client, TAB } from "./client";
export { Editor } from "./editor";
export { ScriptedModel } from "./model";
export { freeRange, isFree, occupy } from "./ports";
export { children, isRunning } from "./processes";
export { CLAUDE_BIN, type Lock, PLUGIN, Sandbox } from "./sandbox";
export { Tmux } from "./tmux";
export { PATIENCE, until } from "./until";
export { Wire } from "./wire";

// For a bare `bun test <file>`, whose own limit of 5 s is too short for real processes.
setDefaultTimeout(120_000);

export { HookedSession } from "./hooks";

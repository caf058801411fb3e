import { dirname, join } from "node:path";
import { makePrivateFolder, writeAtomically } from "../../lib/system/files";
import { VERSION } from "../../lib/version";
import { TOKEN_HEADER } from "../../transport/http/listener";
import { SESSION_VARIABLE } from "../sessions/session";
import * as protocol from "./protocol";

/** How long we take over a hook at most, in ms. The CLI waits a little longer, and then goes on without us. */
export const BEFORE_TOOL_MS = 1500;
export const afterToolMs = (diagnosticsWait: number): number => diagnosticsWait + 1000;
const seconds = (ms: number): number => Math.ceil((ms + 400) / 1000);

/** The CLI's own prompt is open meanwhile, so a long wait in this hook blocks nothing. */
const PERMISSION_SECONDS = 3600;

const shellWord = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

/**
 * Writes the files from which the CLI loads the bridge. The token goes into these private files and not into the
 * environment, since a terminal provider may put the environment on a command line.
 */
export function writeBridgeFiles(
  folder: string,
  address: { port: number; token: string },
  diagnosticsWait: number,
): void {
  const origin = `http://127.0.0.1:${address.port}`;
  const headers = { [TOKEN_HEADER]: address.token, [protocol.SESSION_HEADER]: `\${${SESSION_VARIABLE}}` };
  const post = (timeout: number, tools?: string[]): object[] => [
    {
      matcher: tools && `^(${tools.join("|")})$`,
      hooks: [
        { type: "http", url: origin + protocol.HOOK_ROUTE, headers, allowedEnvVars: [SESSION_VARIABLE], timeout },
      ],
    },
  ];
  const writers = [...protocol.EDIT_TOOLS, ...protocol.SHELL_TOOLS];
  // SessionStart never fires over HTTP, and only a command learns Claude's pid.
  const command = `BUN_OPTIONS= BUN_BE_BUN= ${shellWord(process.execPath)} hook ${shellWord(folder)} || true`;
  const hooks = {
    SessionStart: [{ hooks: [{ type: "command", command, timeout: 2 }] }],
    UserPromptSubmit: post(1),
    PreToolUse: post(seconds(BEFORE_TOOL_MS), [...writers, `${protocol.TOOL_PREFIX}.*`]),
    PermissionRequest: post(PERMISSION_SECONDS, protocol.EDIT_TOOLS),
    PostToolUse: post(seconds(afterToolMs(diagnosticsWait)), writers),
    PostToolUseFailure: post(seconds(afterToolMs(diagnosticsWait)), writers),
    PostToolBatch: post(seconds(BEFORE_TOOL_MS)),
    Stop: post(1),
    StopFailure: post(1),
    SessionEnd: post(1),
  };
  const server = { type: "http", url: origin + protocol.MCP_ROUTE, headers, alwaysLoad: true };
  const files = {
    ".claude-plugin/plugin.json": { name: protocol.PLUGIN_NAME, version: VERSION, description: "The bridge to Neovim" },
    "hooks/hooks.json": { hooks },
    ".mcp.json": { mcpServers: { [protocol.SERVER_NAME]: server } },
    [protocol.ADDRESS_FILE]: address,
  };
  makePrivateFolder(folder);
  for (const [name, contents] of Object.entries(files)) {
    makePrivateFolder(dirname(join(folder, name)));
    writeAtomically(join(folder, name), JSON.stringify(contents), 0o600);
  }
}

import { z } from "zod";
import { Workspace } from "../core/workspace/workspace";
import { messageOf } from "../lib/system/errors";
import { createLog, setLogLevel } from "../lib/system/log";
import { within } from "../lib/system/time";
import { SOURCE_HASH, VERSION } from "../lib/version";
import { readLock } from "../transport/discovery/locks";
import { OwnLock } from "../transport/discovery/own-lock";
import { Listener, newToken, portsIn } from "../transport/http/listener";
import * as core from "../transport/nvim/contract/core";
import { Editor } from "../transport/nvim/editor";
import { subcommand } from "./support/subcommand";

const LAST_WORDS_MS = 500;

export const serve = subcommand({
  name: "serve",
  description: "Serve one Neovim over stdio (the plugin runs this)",
  args: {},
  run() {
    // Compiling a schema at its first use costs more than our few messages ever win back.
    z.config({ jitless: true });
    const editor = new Editor(process.stdin, process.stdout);
    const undo = new DisposableStack();
    const exit = (code: number, isHeard = false): void => {
      try {
        undo.dispose();
      } finally {
        // The port is released last, by the exit itself, once the last answers have been written.
        const leave = (): void => void setTimeout(() => process.exit(code), 0);
        if (isHeard) within(LAST_WORDS_MS, editor.flush()).then(leave, leave);
        else leave();
      }
    };
    editor.on(core.stop, () => exit(0, true));
    process.stdin.once("end", () => exit(0));
    for (const stream of [process.stdin, process.stdout, process.stderr]) stream.on("error", () => exit(0));
    for (const signal of ["SIGTERM", "SIGHUP", "SIGINT"]) process.on(signal, () => exit(0));

    editor.on(core.hello, (greeting) => {
      try {
        checkFit(editor, greeting);
        start(editor, core.Hello.parse(greeting), undo);
      } catch (error) {
        editor.tell(core.failed, { message: messageOf(error) });
        exit(1, true);
      }
    });
  },
});

/** The user's own binary may come from another commit of the same version; ours may not. */
function checkFit(editor: Editor, { version, source_hash, own_binary }: core.Greeting): void {
  const remedy = own_binary
    ? "Set binary_path to one built from the plugin's commit, or remove the option."
    : "Run :ClaudeCodeInstall, and restart Neovim if the plugin was updated.";
  if (version !== VERSION) throw new Error(`The binary is version ${VERSION}, but the plugin is ${version}. ${remedy}`);
  if (source_hash === undefined || source_hash === SOURCE_HASH) return;
  const problem = `The binary was built from other sources than the plugin's. ${remedy}`;
  if (!own_binary) throw new Error(problem);
  editor.notify("warn", problem);
}

/** All of it is synchronous, so that every handler is in place for the notices that follow `hello`. */
function start(editor: Editor, hello: core.Hello, undo: DisposableStack): void {
  const log = createLog(hello.log_file, hello.settings.log_level);
  editor.onError = (text) => log.error(text);
  process.on("unhandledRejection", (error) => log.error("Unhandled: %s", error instanceof Error ? error.stack : error));
  const warn = (text: string): void => {
    log.warn("%s", text);
    editor.notify("warn", text);
  };

  const token = hello.previous?.token ?? newToken();
  const listener = Listener.bind(unclaimedPorts(hello), token);
  if (!listener) {
    const { min, max } = hello.port_range;
    throw new Error(`No free port between ${min} and ${max}. Widen the port_range option, or free one of them.`);
  }
  const { port } = listener;
  editor.tell(core.bound, { port, token, version: VERSION });
  log.info("Version %s is listening on 127.0.0.1:%d for Neovim %d", VERSION, port, hello.pid);
  const lock = new OwnLock({ folder: hello.lock_dir, port, token, pid: hello.pid }, hello.folders, log, warn);
  undo.defer(() => lock.remove());

  const workspace = new Workspace(hello.folders, hello.settings);
  editor.on(core.foldersChanged, (folders) => {
    workspace.folders = folders;
    lock.setWorkspaceFolders(folders);
  });
  editor.on(core.configure, (settings) => {
    Object.assign(workspace.settings, settings);
    setLogLevel(log, settings.log_level);
  });
  // Loaded only now, so that the lock file does not wait for it.
  const { startFeatures } = require("../app/features") as typeof import("../app/features");
  startFeatures({ hello, token, editor, workspace, listener, log, undo });
  editor.tell(core.listening, undefined);
}

/** Taking a port would overwrite its lock file, so one that a live Neovim or another IDE has is passed over. */
function* unclaimedPorts({ port_range, previous, lock_dir, pid }: core.Hello): Generator<number> {
  for (const port of portsIn(port_range, previous?.port)) {
    const entry = readLock(lock_dir, port);
    if (entry.status !== "foreign" && !(entry.status === "live" && entry.lock.pid !== pid)) yield port;
  }
}

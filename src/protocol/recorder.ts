/** The messages between the recorder and those who talk to it: the bridge, Neovim's job and the command line. */
import * as z from "zod";
import { Payload } from "./hooks";
import { Gist } from "./lua/outcome";
import { ask, tell, trusted } from "./message";
import { Summary } from "./summary";

/** What the user's options say of recording. */
export const Options = z.object({
  exclude: z.array(z.string()),
  holds: z.enum(["deny", "ask"]).or(z.literal(false)),
  holds_idle_minutes: z.number(),
  /** `changes.checks`. Without it, the default holds. */
  checks: z.array(z.string()).optional(),
  /** Where Neovim keeps its swap, undo, backup, shada and log files. */
  neovim_files: z.array(z.string()),
});
export type Options = z.infer<typeof Options>;

/** Which Claude a request comes from. */
export const Sender = z.object({
  pid: z.int().optional(),
  launch: z.string().optional(),
  /** The file of the Neovim that started it. */
  editor: z.string().optional(),
  /** Its own dialog is open meanwhile, so its `PermissionRequest` may wait for the user. */
  dialog: z.boolean(),
  environment: z.record(z.string(), z.string()),
});
export type Sender = z.infer<typeof Sender>;

const Progress = z.object({
  id: z.string(),
  state: z.enum(["taken", "sent", "refused"]),
  reason: z.string().optional(),
});
/** The mod's request for a prompt, with what became of the last one. */
export const Poll = z.object({
  last: Progress.optional(),
  session_id: z.string().optional(),
  cwd: z.string().optional(),
});
const Prompt = z.object({ id: z.string(), text: z.string() });

/** The mod's news of a tool that only reads. Without `began`, it has ended. */
export const Reading = z.object({
  sender: Sender,
  id: z.string(),
  began: z.object({ tool: z.string(), subject: z.string().optional(), agent: z.string().optional() }).optional(),
});

// To the recorder. The bridge posts the first two over HTTP, and a job passes on what was posted to its own port.

/** A session's port is open again, and the CLI has had time to come back. Its mod acts on each `opening` once. */
export const CallBack = z.object({ opening: z.string(), hasIde: z.boolean() });
export type CallBack = z.infer<typeof CallBack>;

/** Gives what the CLI is to be told. */
export const hook = ask("hook", z.object({ sender: Sender, payload: Payload }), z.looseObject({}));
export const poll = ask(
  "poll",
  Poll.extend({ sender: Sender }),
  z.object({ isHeard: z.literal(true), prompt: Prompt.optional(), reconnect: CallBack.optional() }),
);

/** A job sends it first, and again at each change. */
export const subscribe = tell(
  "subscribe",
  z.object({
    version: z.string(),
    /** Its editor file, by which its Claudes name it. */
    editor: z.string(),
    /** The editor files of the lasting Claudes that it answers. */
    lasting: z.array(z.string()).default([]),
    /** The pid of Neovim, and not of the job. */
    pid: z.int(),
    /** Real paths, the working directory first. */
    folders: z.array(z.string()),
    options: Options,
    /** False with `hooks = false`. */
    records: z.boolean(),
    diagnosticsWait: z.number(),
    logLevel: z.enum(["trace", "debug", "info", "warn", "error"]),
    /** The pids of the Claudes that are connected to it, whoever started them. */
    connected: z.array(z.int()),
  }),
);
export type Subscription = z.infer<typeof subscribe.params>;

/** Answers once all that has ended by now is in the history. */
export const settle = ask("settle", z.unknown(), z.unknown());
/** The user has removed what is stored of these projects. The prompts of their sessions must not be stored again. */
export const forget = ask("forget", z.array(z.string()), z.unknown());
export const offer = tell("offer", Prompt.extend({ session: z.string() }));
export const reconnect = tell("reconnect", CallBack.extend({ session: z.string() }));
/** The user has accepted this session's proposal, so its write needs no second review. `digest` names their lines, or cells. */
export const accepted = tell(
  "accepted",
  z.object({
    session: z.string(),
    target: z.string(),
    proposed: z.string().optional(),
    digest: z.string(),
    isOfCells: z.boolean().optional(),
  }),
);

const Bytes = z.string().transform((base64) => Buffer.from(base64, "base64"));
/** A save in Neovim. Without its bytes, only the result is known, which the file has. */
export const saved = tell("saved", z.object({ path: z.string(), before: Bytes.optional(), after: Bytes.optional() }));

// To a job.

export const Decision = z.object({ decision: z.enum(["allow", "deny", "ask"]), reason: z.string() });
export type Decision = z.infer<typeof Decision>;

/** A job's part of the answer to a hook. */
export const Reply = z.object({
  /** What that Neovim calls the session. */
  session: z.object({ id: z.string(), name: z.string() }).optional(),
  decision: Decision.optional(),
  /** The answer to a `PermissionRequest`. */
  permission: z.looseObject({ behavior: z.string() }).optional(),
  /** For the model. They have passed the gate. */
  notes: z.array(z.string()),
});
export type Reply = z.infer<typeof Reply>;

/** A hook of a session that this Neovim lists. Only the session's own Neovim is asked, and others are merely told. */
export const heard = ask(
  "heard",
  z.object({
    session: z.string(),
    pid: z.int().optional(),
    payload: Payload,
    dialog: z.boolean(),
    isOwn: z.boolean(),
    /** A lasting Claude made this request before this job had it, so no `openDiff` comes with it. */
    isCarried: z.boolean().optional(),
    /** For a session that this Neovim did not start: what the history and the holds call it. */
    guest: z.string().optional(),
  }),
  Reply,
);
export type Heard = z.infer<typeof heard.params>;

/** Asks the job to send every save that it has not told yet. */
export const reportSaves = ask("report_saves", z.unknown(), z.unknown());

/** All tools that are running, in any project, at each change. An edit has a `target`. */
export const running = tell(
  "running",
  z.array(z.object({ id: z.string(), project: z.string(), target: z.string().optional(), isBackground: z.boolean() })),
);
export type Running = z.infer<typeof running.params>;

/** A session that this Neovim lists works in this project. */
export const working = tell("working", z.object({ project: z.string() }));
/** What a session that this Neovim lists is doing now. */
export const doing = tell("doing", z.object({ session: z.string(), activity: z.string().optional() }));
/**
 * A turn's outcome has changed. `ended` is set if the turn has just ended, also if it is not in the history. `key`
 * names it.
 */
export const reported = tell(
  "reported",
  z.object({ ended: z.object({ session: z.string(), key: z.string(), outcome: Gist }).optional() }),
);
/** Some project's last check has changed. */
export const checked = tell("checked", z.object({}));
/** The history has a new operation, on files that have these `project`s and `folder`s. */
export const appended = tell(
  "appended",
  z.object({
    operation: z.int(),
    projects: z.array(z.string()),
    folders: z.array(z.string()),
    /** By file id. They spare the reader a look at those files. */
    summaries: trusted(() => z.array(z.tuple([z.int(), Summary]))),
  }),
);
/** A tool has ended. `paths` are the files that it changed, and `unlisted` one that it edited and that is never listed. */
export const changed = tell(
  "changed",
  z.object({ session: z.string().optional(), paths: z.array(z.string()), unlisted: z.string().optional() }),
);
export const said = tell("said", z.object({ level: z.enum(["info", "warn"]), text: z.string() }));

/** This session's mod asks for prompts. */
export const listening = tell("listening", z.object({ session: z.string() }));
/** `unheard` means that no mod came to fetch it. */
export const delivered = tell("delivered", Progress.extend({ state: z.enum(["sent", "refused", "unheard"]) }));

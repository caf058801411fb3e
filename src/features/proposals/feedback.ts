import type { Bridge } from "../../core/bridge/bridge";
import type { Activity } from "../../core/sessions/activity";
import type { Session } from "../../core/sessions/session";
import type { Workspace } from "../../core/workspace/workspace";
import { realPath } from "../../lib/system/files";
import { within } from "../../lib/system/time";
import type { Editor } from "../../transport/nvim/editor";
import { describeAmendments } from "./amendments";
import type { Proposal, Proposals } from "./proposals";

/** The permission request and the proposal arrive together, in either order. Each waits this long for the other. */
const PAIRING_MS = 1500;

/** One edit, as its two halves meet. */
class Exchange {
  readonly requested = Promise.withResolvers<true>();
  readonly opened = Promise.withResolvers<true>();
  /** The message with which to deny the request, if any. */
  readonly verdict = Promise.withResolvers<string | undefined>();
}

/**
 * Tells the model what the user made of a proposal. The IDE protocol's rejection ends the turn and carries no reason,
 * so a rejection with a reason answers the CLI's permission request instead. That request therefore stays unanswered
 * for as long as the proposal is open.
 */
export function passOnFeedback(
  proposals: Proposals,
  bridge: Bridge,
  activity: Activity,
  editor: Editor,
  workspace: Workspace,
): void {
  const exchanges = new Map<string, Exchange>();
  const keyOf = (session: Session | undefined, path: string): string => `${session?.id} ${realPath(path)}`;
  const exchangeFor = (key: string): Exchange => {
    const exchange = exchanges.get(key) ?? new Exchange();
    exchanges.set(key, exchange);
    return exchange;
  };
  const finish = (key: string, message?: string): void => {
    exchanges.get(key)?.verdict.resolve(message);
    exchanges.delete(key);
  };

  bridge.onPermission = async ({ session, path, agent }, signal) => {
    if (!path || !session.clients.size) return undefined;
    const key = keyOf(session, path);
    // A background subagent's dialog and proposal open only once we have answered, so we must not wait for them.
    if (agent && !exchanges.has(key)) return undefined;
    const exchange = exchangeFor(key);
    exchange.requested.resolve(true);
    signal.addEventListener("abort", () => exchanges.get(key) === exchange && finish(key));
    if (!(await within(PAIRING_MS, exchange.opened.promise)) && exchanges.get(key) === exchange) finish(key);
    return exchange.verdict.promise;
  };

  proposals.on("opened", ({ session, target }) => {
    exchangeFor(keyOf(session, target)).opened.resolve(true);
    if (session) activity.observe(session, "waiting");
  });

  /** Gives whether there was a permission request to answer. */
  async function deny({ session, target }: Proposal, message: string): Promise<boolean> {
    const key = keyOf(session, target);
    const request = session?.bridged && exchanges.get(key)?.requested.promise;
    if (!request || !(await within(PAIRING_MS, request))) return false;
    finish(key, message);
    activity.observe(session, "working");
    return true;
  }

  proposals.passOn = async (proposal, reason) => {
    const isTold = await deny(
      proposal,
      `The user rejected this edit to ${proposal.newPath} in their editor, and said: ${reason}`,
    );
    const cause = proposal.session?.bridged
      ? "this request takes none, as with a background subagent's edit"
      : "that needs the bridge (hooks)";
    if (!isTold) editor.notify("warn", `Rejected, but the reason was not passed on: ${cause}.`);
    return isTold;
  };

  proposals.passOnDropped = (proposal) =>
    deny(proposal, `The user dropped every hunk, so the file is unchanged. ${amendmentsOf(proposal) ?? ""}`);

  proposals.on("answered", (proposal, verdict) => {
    const { session } = proposal;
    finish(keyOf(session, proposal.target));
    if (!session) return;
    // Without hooks nothing would end "working", so the CLI's own record is left to say that.
    const goesOn = verdict === "accepted" && session.bridged;
    if (session.state === "waiting" && goesOn) activity.observe(session, "working");
    else if (session.state === "waiting") activity.proposalEnded(session);
    const note = goesOn && amendmentsOf(proposal);
    if (note) bridge.tell(session, note);
  });

  function amendmentsOf({ draft, newPath, reasons = [] }: Proposal): string | undefined {
    const note = draft && describeAmendments(newPath, draft, { quote: !workspace.isExcluded(newPath) });
    return note && [note, ...reasons.map((reason) => `On dropping a hunk, the user said: ${reason}`)].join("\n");
  }
}

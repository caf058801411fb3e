import type { Bridge } from "../../core/bridge/bridge";
import type { Activity } from "../../core/sessions/activity";
import type { Session } from "../../core/sessions/session";
import type { Workspace } from "../../core/workspace/workspace";
import { realPath } from "../../lib/system/files";
import { within } from "../../lib/system/time";
import type { Editor } from "../../transport/nvim/editor";
import { describeAmendments } from "./amendments";
import type { Review, Reviews } from "./proposals";

/** The permission request and the review arrive together, in either order. Each waits this long for the other. */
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
 * so a rejection with a reason answers the CLI's permission request instead, which is held for as long as the review.
 */
export function passOnFeedback(
  reviews: Reviews,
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

  bridge.onPermission = async ({ session, path }, signal) => {
    if (!path || !session.clients.size) return undefined;
    const key = keyOf(session, path);
    const exchange = exchangeFor(key);
    exchange.requested.resolve(true);
    signal.addEventListener("abort", () => exchanges.get(key) === exchange && finish(key));
    if (!(await within(PAIRING_MS, exchange.opened.promise)) && exchanges.get(key) === exchange) finish(key);
    return exchange.verdict.promise;
  };

  reviews.on("opened", ({ session, target }) => {
    exchangeFor(keyOf(session, target)).opened.resolve(true);
    if (session) activity.observe(session, "waiting");
  });

  /** Gives whether there was a permission request to answer. */
  async function deny({ session, target }: Review, message: string): Promise<boolean> {
    const key = keyOf(session, target);
    const request = session?.bridged && exchanges.get(key)?.requested.promise;
    if (!request || !(await within(PAIRING_MS, request))) return false;
    finish(key, message);
    activity.observe(session, "working");
    return true;
  }

  reviews.passOn = async (review, reason) => {
    const isTold = await deny(
      review,
      `The user rejected this edit to ${review.newPath} in their editor, and said: ${reason}`,
    );
    if (!isTold) editor.notify("warn", "Rejected, but the reason was not passed on: that needs the bridge (hooks).");
    return isTold;
  };

  reviews.passOnDropped = (review) =>
    deny(review, `The user dropped every hunk, so the file is unchanged. ${amendmentsOf(review) ?? ""}`);

  reviews.on("answered", (review, verdict) => {
    const { session } = review;
    finish(keyOf(session, review.target));
    if (!session) return;
    // Without hooks nothing would end "working", so the CLI's own record is left to say that.
    const goesOn = verdict === "accepted" && session.bridged;
    if (session.state === "waiting" && goesOn) activity.observe(session, "working");
    else if (session.state === "waiting") activity.reviewEnded(session);
    const note = goesOn && amendmentsOf(review);
    if (note) bridge.tell(session, note);
  });

  function amendmentsOf({ draft, newPath, reasons = [] }: Review): string | undefined {
    const note = draft && describeAmendments(newPath, draft, { quote: !workspace.isExcluded(newPath) });
    return note && [note, ...reasons.map((reason) => `On dropping a hunk, the user said: ${reason}`)].join("\n");
  }
}

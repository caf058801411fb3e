import type { Bridge } from "../bridge/bridge";
import type { Editor } from "../editor/editor";
import type { Workspace } from "../editor/workspace";
import type { Activity } from "../sessions/activity";
import type { Session } from "../sessions/session";
import { realPath } from "../system/files";
import { within } from "../system/time";
import { describeAmendments } from "./amendments";
import type { Review, Reviews } from "./reviews";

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

  reviews.passOn = async ({ session, target, newPath }, reason) => {
    const key = keyOf(session, target);
    const request = session?.bridged && exchanges.get(key)?.requested.promise;
    if (!request || !(await within(PAIRING_MS, request))) {
      editor.notify("warn", "Rejected, but the reason was not passed on: that needs the bridge (hooks).");
      return false;
    }
    finish(key, `The user rejected this edit to ${newPath} in their editor, and said: ${reason}`);
    activity.observe(session, "working");
    return true;
  };

  reviews.on("answered", (review, verdict) => {
    const { session } = review;
    finish(keyOf(session, review.target));
    if (!session) return;
    // Without hooks nothing would end "working", so the CLI's own record is left to say that.
    const goesOn = verdict === "accepted" && session.bridged;
    if (session.state === "waiting" && goesOn) activity.observe(session, "working");
    else if (session.state === "waiting") activity.reviewEnded(session);
    if (goesOn) tellAmendments(review, session);
  });

  function tellAmendments({ draft, newPath }: Review, session: Session): void {
    const note = draft && describeAmendments(newPath, draft, { quote: !workspace.isExcluded(newPath) });
    if (note) bridge.tell(session, note);
  }
}

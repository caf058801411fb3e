import { messageOf } from "../../lib/system/errors";

export interface Finding {
  /** Which check made it. */
  check: string;
  status: "ok" | "info" | "warning" | "failure";
  message: string;
  remedy: string;
}

/** A finding, and what `--fix` does about it. The function gives the new message. */
export type Fixable = Finding & { fix?: () => string };

const NONE = "Nothing to do.";

/** Makers of the findings of one check. */
export function findings(check: string) {
  return {
    ok: (message: string): Finding => ({ check, status: "ok", message, remedy: NONE }),
    info: (message: string): Finding => ({ check, status: "info", message, remedy: NONE }),
    warning: (message: string, remedy: string): Finding => ({ check, status: "warning", message, remedy }),
    failure: (message: string, remedy: string): Finding => ({ check, status: "failure", message, remedy }),
  };
}

export function applyFix({ fix, ...finding }: Fixable): Finding {
  const found = findings(finding.check);
  try {
    return fix ? found.ok(fix()) : finding;
  } catch (error) {
    return found.failure(`${finding.message} Mending it failed: ${messageOf(error)}`, "Mend it by hand.");
  }
}

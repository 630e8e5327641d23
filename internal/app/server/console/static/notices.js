// What a case asks of a person: a decision, an outcome, a resume or a retry.
import { may } from "./api.js";
import { approvalNotice, approvalState } from "./approval.js";
import { button, toast } from "./dom.js";
import { notice } from "./forms.js";
import { suppressionNotice } from "./outcome.js";
import { count } from "./words.js";

// notices returns them for a case at rest. act posts to the case, and proposals holds
// the transcript's actions by digest.
export function notices(me, handoff, proposals, act) {
  return [handoff.approval && approvalNotice(me, handoff, proposals, act), resumeNotice(me, handoff, act), suppressionNotice(handoff)];
}

function resumeNotice(me, handoff, act) {
  const { stopped, coverage } = handoff;
  const resume = (role, words, how) => may(me, role) && button("", () => act("resume", how).catch((error) => toast(error.message)), words);
  const failure = stopped?.failure;
  if (failure?.code === "outcome_unknown") {
    return notice("caution", "warning", "It is not known whether an action took effect", failure.message,
      resume("approver", "It was done", { outcome: "done" }), resume("approver", "Do it again", { outcome: "retry" }));
  }
  if (failure?.code === "awaits_approval" && approvalState(handoff) === "pending") return null;
  if (stopped) {
    return notice(handoff.status === "failed" ? "grave" : "caution", "stopped", stopped.step ? `Stopped in the step ${stopped.step}` : "Stopped before its end",
      failure?.message ?? "The run was interrupted. Finished steps are kept.", resume("analyst", "Resume", {}));
  }
  const failed = coverage.filter((check) => check.state === "failed").map((check) => check.check);
  return failed.length > 0 && notice("caution", "warning", `${count(failed.length, "check")} failed`,
    failed.slice(0, 8).join(", ") + (failed.length > 8 ? ", …" : ""), resume("analyst", "Retry", { retry_failed: true }));
}

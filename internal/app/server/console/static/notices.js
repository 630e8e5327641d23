// What a case asks of a person: a decision, an outcome, a resume or a retry.
import { may } from "./api.js";
import { button, el, field, pairs, toast } from "./dom.js";
import { dialog, form } from "./forms.js";
import { icon } from "./icons.js";
import { count, sentence, stamp } from "./words.js";

function notice(tone, drawing, title, words, ...buttons) {
  return el("div.notice." + tone, icon(drawing), el("div", el("b", title), el("p", words)), buttons.some(Boolean) && el("div.buttons", buttons));
}

const expired = (approval) => new Date(approval.expires) <= Date.now();

export const awaitsApproval = ({ approval }) => approval?.state === "pending" && !expired(approval);

// notices returns them for a case at rest. act posts to the case, and proposals holds
// the transcript's actions by digest.
export function notices(me, handoff, proposals, act) {
  return [handoff.approval && approvalNotice(me, handoff, proposals, act), resumeNotice(me, handoff, act)];
}

function approvalNotice(me, handoff, proposals, act) {
  const { approval } = handoff;
  // A call that waits for leave is not the handoff's action.
  const action = handoff.action?.name === approval.action ? handoff.action : proposals.get(approval.digest);
  const offer = (style, words) => may(me, "approver") && action && button(style, () => decide(me, approval, action, act), words);
  const summary = action?.summary ?? sentence(approval.action);
  if (approval.state === "denied") return notice("neutral", "failed", `Denied by ${approval.by}`, approval.reason);
  if (approval.state === "approved") {
    const until = expired(approval) ? "; that expired at" : " until";
    return notice("good", "passed", `Approved by ${approval.by}${until} ${stamp(approval.expires)}`, approval.reason, !expired(approval) && offer("", "Withdraw"));
  }
  if (expired(approval)) return notice("neutral", "skipped", `The proposed action expired at ${stamp(approval.expires)}`, summary);
  return notice("caution", "warning", may(me, "approver") ? "An action needs approval" : "An action waits for an approver", summary, offer(".primary", "Review"));
}

// decide sends the digest of the action that it shows, whatever the case proposes by then.
function decide(me, approval, action, act) {
  const pending = approval.state === "pending";
  const reason = el("textarea", { name: "reason", rows: 2, required: true, maxlength: 2000, autofocus: true });
  const code = (text) => text && el("code", text);
  const box = dialog(".modal", pending ? "Decide on the action" : "Withdraw the approval", form(submit, [
    el("p.proposed", action.summary),
    pairs({
      Target: action.target, Owner: action.owner, Command: code(action.command), "To undo": action.undo, "Undo command": code(action.undo_command),
      Expires: stamp(approval.expires), Digest: code(approval.digest),
    }),
    field("Reason", reason, `It is recorded under your name, ${me.name}. A denial is final.`),
  ], [el("button.button.danger", { value: "deny" }, "Deny"), pending && el("button.button.primary", { value: "approve" }, "Approve")]));

  async function submit({ value }) {
    await act(value, { digest: approval.digest, reason: reason.value });
    box.close();
    toast(value === "approve" ? "The action is approved." : "The action is denied.");
  }
}

function resumeNotice(me, handoff, act) {
  const { stopped, coverage, approval } = handoff;
  const resume = (role, words, how) => may(me, role) && button("", () => act("resume", how).catch((error) => toast(error.message)), words);
  const failure = stopped?.failure;
  if (failure?.code === "outcome_unknown") {
    return notice("caution", "warning", "It is not known whether an action took effect", failure.message,
      resume("approver", "It was done", { outcome: "done" }), resume("approver", "Do it again", { outcome: "retry" }));
  }
  if (failure?.code === "awaits_approval" && approval && awaitsApproval(handoff)) return null;
  if (stopped) {
    return notice(handoff.status === "failed" ? "grave" : "caution", "stopped", stopped.step ? `Stopped in the step ${stopped.step}` : "Stopped before its end",
      failure?.message ?? "The run was interrupted. Finished steps are kept.", resume("analyst", "Resume", {}));
  }
  const failed = coverage.filter((check) => check.state === "failed").map((check) => check.check);
  return failed.length > 0 && notice("caution", "warning", `${count(failed.length, "check")} failed`,
    failed.slice(0, 8).join(", ") + (failed.length > 8 ? ", …" : ""), resume("analyst", "Retry", { retry_failed: true }));
}

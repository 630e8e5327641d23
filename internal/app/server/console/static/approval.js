// The action that a case proposes: where it stands, and the dialog that decides on it.
import { may } from "./api.js";
import { button, el, field, pairs, toast } from "./dom.js";
import { dialog, form, notice } from "./forms.js";
import { sentence, stamp } from "./words.js";

// approvalState is pending, approved, denied or expired, if the case proposes an action.
export function approvalState({ approval }) {
  return approval?.expires && new Date(approval.expires) <= Date.now() ? "expired" : approval?.state;
}

export function approvalNotice(me, handoff, proposals, act) {
  const { approval } = handoff;
  const state = approvalState(handoff);
  // A call that waits for permission is not the handoff's action.
  const action = handoff.action?.name === approval.action ? handoff.action : proposals.get(approval.digest);
  const offer = (style, words) => may(me, "approver") && action && button(style, () => decide(me, approval, state, action, act), words);
  const summary = action?.summary ?? sentence(approval.action);
  const earlier = (approval.history ?? []).map(({ change, by, time, reason }) => el("span.hint", `${sentence(change)} by ${by} at ${stamp(time)}: ${reason}`));
  const approved = approval.state === "approved";
  switch (state) {
    case "denied":
      return notice("neutral", "denied", `Denied by ${approval.by}`, [approval.reason, ...earlier]);
    case "approved":
      return notice("good", "passed", `Approved by ${approval.by} until ${stamp(approval.expires)}`, [approval.reason, ...earlier], offer("", "Withdraw"));
    case "expired":
      return notice("neutral", "expired", `${approved ? `The approval by ${approval.by}` : "The proposed action"} expired at ${stamp(approval.expires)}`,
        [summary, ...earlier], offer("", "Renew"));
  }
  return notice("caution", "warning", may(me, "approver") ? "An action needs approval" : "An action waits for an approver",
    [summary, el("span.hint", `Nothing has been carried out. The proposal expires at ${stamp(approval.expires)}.`), ...earlier], offer(".primary", "Review"));
}

const choices = {
  pending: { title: "Decide on the action", offers: ["approve"], hint: "A denial is final." },
  approved: { title: "Withdraw the approval", offers: [], hint: "A denial is final." },
  expired: { title: "Renew the proposal", offers: ["renew"], hint: "No fresh evidence is read, so check that the action is still right. It then needs approval." },
};
const results = { approve: "The action is approved.", deny: "The action is denied.", renew: "The proposal is renewed, and needs approval." };

// decide sends the digest of the action that it shows, whatever the case proposes by then.
function decide(me, approval, state, action, act) {
  const { title, offers, hint } = choices[state];
  const reason = el("textarea", { name: "reason", rows: 2, required: true, maxlength: 2000, autofocus: true });
  const code = (text) => text && el("code", text);
  const box = dialog(".modal", title, form(submit, [
    el("p.proposed", action.summary),
    pairs({
      Target: action.target, Owner: action.owner, Command: code(action.command), "To undo": action.undo, "Undo command": code(action.undo_command),
      [state === "expired" ? "Expired" : "Expires"]: stamp(approval.expires), Digest: code(approval.digest),
    }),
    field("Reason", reason, `It is recorded under your name, ${me.name}. ${hint}`),
  ], [el("button.button.danger", { value: "deny" }, "Deny"), offers.map((value) => el("button.button.primary", { value }, sentence(value)))]));

  async function submit({ value }) {
    await act(value, { digest: approval.digest, reason: reason.value });
    box.close();
    toast(results[value]);
  }
}

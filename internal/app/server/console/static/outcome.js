// Closing a case: what really happened, and the suppression that a false positive offers.
import { button, el, field, toast } from "./dom.js";
import { dialog, form, notice } from "./forms.js";
import { icon } from "./icons.js";
import { outcomeName, outcomes } from "./words.js";

export function closeButton({ closure }, act) {
  function open() {
    const choices = el("div.choices", { role: "radiogroup", "aria-label": "Outcome" }, Object.entries(outcomes).map(([value, meaning]) =>
      el("label.check", el("input", { type: "radio", name: "outcome", value, required: true, checked: value === closure?.outcome }),
        el("span", el("b", outcomeName(value)), el("span.hint", " " + meaning)))));
    const cause = el("input", { name: "cause", maxlength: 200, value: closure?.cause, autocomplete: "off" });
    const box = dialog(".modal", "What really happened?", form(submit,
      [choices, field("Cause", cause, "Optional: what was really behind it, such as a service. Later cases like this one lead with the outcome.")],
      el("button.button.primary", "Record the outcome")));

    async function submit() {
      await act("close", { outcome: choices.querySelector(":checked").value, cause: cause.value });
      box.close();
      toast("The outcome is recorded.");
    }
  }
  return button("", open, icon("closed"), closure ? "Outcome" : "Close case");
}

export function suppressionNotice({ closure }) {
  const offered = closure?.offered_suppressions;
  if (!offered) return null;
  const quote = JSON.stringify; // which YAML reads too
  const rules = offered.map(({ signal, entity, reason, expires }) =>
    `- signal: ${quote(signal)}\n  entity: ${quote(entity)}\n  reason: ${quote(reason)}\n  expires: ${expires.slice(0, 10)}\n`);
  const show = () => dialog(".modal", "Suppress this false positive",
    el("div.offer", el("p", "The server's operator can add this to its file of suppressions."), el("pre", rules)));
  return notice("neutral", "skipped", "Nothing has been silenced",
    `A suppression would quiet this false positive until ${offered[0].expires.slice(0, 10)}.`, button("", show, "Show the suppression"));
}

// Going on with a finished case: a question, or more evidence.
import { uploadForm } from "./api.js";
import { button, el, toast } from "./dom.js";
import { dialog, form } from "./forms.js";
import { icon } from "./icons.js";
import { filePicker, pathsField, pathsOf } from "./picker.js";

const prompts = {
  incident: "Ask about a service or a time", alert: "Ask about a user, host, address or time",
  file: "Ask about an address or a name", osint: "Ask about a host or an address",
};
const takesEvidence = ["incident", "alert"];

// followUp returns a section for the handoff, if that kind of case can go on. asked is
// called just before a question is sent.
export function followUp(me, kind, act, asked) {
  if (!Object.hasOwn(prompts, kind)) return null;
  const question = el("input", { name: "question", "aria-label": "Question", placeholder: prompts[kind], required: true, maxlength: 1000, autocomplete: "off" });

  async function ask() {
    asked();
    await act("questions", { text: question.value });
    question.value = "";
  }
  return el("section.follow-up", el("h2", "Follow up"), form(ask, question, [el("button.button", "Ask"), takesEvidence.includes(kind) && evidenceButton(me.folders, act)]));
}

function evidenceButton(folders, act) {
  const picker = filePicker();

  function open() {
    const paths = pathsField(folders);
    const progress = el("progress", { hidden: true, "aria-label": "Upload" });
    const box = dialog(".modal", "Add evidence", form(submit,
      [el("p.hint", "The case is investigated again with all its evidence. If its action then changes, any approval is withdrawn."), picker.node, paths],
      [progress, el("button.button.primary", "Add the evidence")]));

    async function submit() {
      const body = uploadForm({ paths: pathsOf(paths ? paths.querySelector("textarea").value : "") }, picker.files);
      progress.hidden = picker.files.length === 0;
      await act("evidence", body, { onprogress: (share) => (progress.value = share) }).finally(() => (progress.hidden = true));
      picker.clear();
      box.close();
      scrollTo(0, 0); // to the verdict, and what changed
      toast("The evidence is added.");
    }
  }
  return button("", open, icon("upload"), "Add evidence");
}

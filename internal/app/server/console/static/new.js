// Starts an investigation.
import { get, may, newKey, post, uploadForm } from "./api.js";
import { button, el, entitle, field, fill, toast } from "./dom.js";
import { form } from "./forms.js";
import { icon } from "./icons.js";
import { filePicker, pathsField, pathsOf } from "./picker.js";
import { kindIcon, kinds } from "./words.js";

const questions = {
  incident: "Why is production broken?",
  alert: "Is this log, alert or indicator an attack?",
  file: "Is this file malicious?",
  osint: "What does the public record say of this domain?",
};

const verbatim = { spellcheck: "false", autocapitalize: "off", autocomplete: "off" };
const line = (name, placeholder, required) => el("input", { name, placeholder, required, ...verbatim });
const lines = (name, rows, placeholder) => el("textarea.code", { name, rows, placeholder, ...verbatim });

// fieldsOf makes each kind's own fields and its own picker, once. A look at another
// kind then loses nothing, and carries nothing over.
function fieldsOf(folders) {
  function withFiles(label, hint, ...fields) {
    const picker = filePicker();
    const upload = el("div.field", { role: "group", "aria-label": label }, el("span.label", label), el("span.hint", hint), picker.node);
    return { files: picker.files, nodes: [fields, upload, pathsField(folders)] };
  }
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return {
    incident: withFiles("Evidence", "Metrics, logs, traces, deployments, a call graph or a runbook, as files or in a zip.",
      field("The page", lines("text", 5, "[FIRING:1] CheckoutLatencyHigh checkout"), "Paste the alert's message, or its payload as JSON or YAML. Or give a title below."),
      el("div.particulars", field("Title", line("title")), field("Service", line("service")),
        field(["Start time ", el("span.hint", zone)], el("input", { type: "datetime-local", name: "started_at" })))),
    alert: withFiles("Logs", "Plain or compressed. They are read together, as one case.",
      field("Text", lines("text", 9), "Paste log lines, an alert or an indicator.")),
    file: withFiles("Files", "Several make a batch, with a case for each."),
    osint: { files: [], nodes: [
      field("Domain", line("domain", "example.com", true)),
      field("Authority", el("textarea", { name: "authority", rows: 3, required: true }), "Who allows this survey, and why. The handoff quotes it word for word."),
    ] },
  };
}

function orderOf(typed) {
  const order = Object.fromEntries([...typed].filter(([, value]) => value.trim()));
  order.offline &&= true;
  order.started_at &&= new Date(order.started_at).toISOString();
  order.paths &&= pathsOf(order.paths);
  return order;
}

const open = (ticket) => location.assign("/cases/" + ticket.session);

export async function newPage(main, me) {
  if (!may(me, "analyst")) throw new Error(`A token with the role ${me.role} may not start an investigation.`);
  const { demos } = await get("/demos");
  const fields = fieldsOf(me.folders);
  const [slot, examples] = [el("div.fields"), el("ul")];
  const progress = el("progress", { hidden: true, "aria-label": "Upload" });

  const choices = el("div.kinds", { role: "radiogroup", "aria-label": "Kind of investigation", onchange: (event) => choose(event.target.value) },
    Object.entries(questions).map(([kind, question]) =>
      el("label.card", el("input", { type: "radio", name: "kind", value: kind }), el("span.emblem", kindIcon(kind)), el("b", kinds[kind]), el("span.hint", question))));
  const offline = el("label.check", el("input", { type: "checkbox", name: "offline" }), el("span", el("b", "Offline"), el("span.hint", " Send nothing off the server.")));
  const order = form(submit, slot, [offline, progress, el("button.button.primary", "Investigate")]);
  let kind, key = newKey();
  addEventListener("pageshow", (event) => event.persisted && (key = newKey())); // whoever comes back means to start another

  function choose(chosen) {
    kind = chosen;
    history.replaceState(null, "", "?kind=" + kind);
    choices.querySelector(`[value=${kind}]`).checked = true;
    fill(slot, fields[kind].nodes);
    fill(order.querySelector(".problem"));
    fill(examples, demos.filter((demo) => demo.kind === kind).map(({ name }) =>
      el("li", button(".quiet", () => post("/sessions", { demo: name }, { key }).then(open, (error) => toast(error.message)), icon("play"), name))));
  }

  async function submit() {
    const { files } = fields[kind];
    progress.hidden = files.length === 0;
    try {
      const body = uploadForm({ kind, ...orderOf(new FormData(order)) }, files);
      open(await post("/sessions", body, { key, onprogress: (share) => (progress.value = share) }));
    } finally {
      progress.hidden = true;
    }
  }

  const asked = new URLSearchParams(location.search).get("kind");
  choose(Object.hasOwn(questions, asked) ? asked : "incident");
  entitle("New investigation");
  fill(main, el("div.heading", el("h1", "New investigation")), choices,
    el("div.order", el("div.card", order),
      el("aside.card.demos", el("h2", "Try a demo"), el("p.hint", "Invented cases that need no keys, model or network."), examples)));
}

// What can be done with any case: add a note, and download it.
import { address, newKey } from "./api.js";
import { button, el, field, toast } from "./dom.js";
import { confirmation, dialog, form } from "./forms.js";
import { icon } from "./icons.js";

const formatNames = {
  json: "JSON", md: "Markdown", txt: "Plain text", brief: "Brief text", html: "Web page", pdf: "PDF", csv: "CSV", stix: "STIX 2.1", navigator: "ATT&CK Navigator layer",
};

export function noteButton(act) {
  const text = el("textarea", { name: "note", rows: 5, required: true, maxlength: 16000, autofocus: true }); // a draft outlives its dialog
  let key = newKey();

  function open() {
    const box = dialog(".modal", "Add a note", form(submit,
      field("Note", text, "It joins the transcript and the handoff, and cannot be changed or removed."), el("button.button.primary", "Add the note")));

    async function submit() {
      await act("notes", { text: text.value }, { key });
      key = newKey();
      text.value = "";
      box.close();
      toast("The note is added.");
    }
  }
  return button("", open, icon("note"), "Add a note");
}

// downloadArchive first asks whether the transcript holds a credential, as an older one may.
async function downloadArchive(event) {
  event.preventDefault();
  const { href } = event.currentTarget;
  const reply = await fetch(href, { method: "HEAD" }).catch(() => null);
  if (reply?.status === 403) return toast("This transcript holds a credential, so a reader can't download it.");
  if (!reply?.ok) return toast("The archive cannot be downloaded. Reload the page and try again.");
  const download = () => el("a", { href, download: true }).click();
  if (!reply.headers.has("X-Casebook-Holds-Secret")) return download();
  confirmation("Download the archive?", el("p", "Its transcript holds a credential that can't be masked. Whoever gets the archive can read it."), "Download anyway", download);
}

export function downloadMenu(path, formats) {
  const link = (to, words) => el("a", { href: address(path + to), download: true }, words);
  const archive = Object.assign(link("/archive", "Archive, for casebook import"), { onclick: downloadArchive });
  const summary = el("summary.button", icon("download"), "Download");
  const menu = el("details.menu", summary,
    el("div.card", formats.map((format) => link("/handoff?format=" + format, formatNames[format] ?? format)), el("hr"), archive));

  function close() {
    if (menu.contains(document.activeElement)) summary.focus();
    menu.open = false;
  }
  addEventListener("click", (event) => summary.contains(event.target) || close());
  addEventListener("keydown", (event) => event.key === "Escape" && close());
  addEventListener("focusin", (event) => menu.contains(event.target) || close());
  return menu;
}

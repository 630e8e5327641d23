// Forms that wait for the server, and the dialogs that hold some of them.
import { button, el, fill } from "./dom.js";
import { icon } from "./icons.js";

// form runs act once at a time, with the button that was pressed. If that fails, the
// form says why above its buttons, and keeps what was typed.
export function form(act, fields, buttons) {
  const problem = el("p.problem", { role: "alert" });
  const node = el("form", { onsubmit, onkeydown }, fields, problem, el("div.buttons", buttons));

  async function onsubmit(event) {
    event.preventDefault();
    if (node.ariaBusy) return;
    node.ariaBusy = "true";
    fill(problem);
    try {
      await act(event.submitter);
    } catch (error) {
      fill(problem, error.message).scrollIntoView({ block: "nearest" });
    }
    node.ariaBusy = null;
  }

  // With two buttons there is a choice, which a shortcut must not make.
  function onkeydown(event) {
    const submitters = node.querySelectorAll("button:not([type=button])");
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && submitters.length === 1) submitters[0].click();
  }
  return node;
}

// dialog opens a modal dialog, which leaves the page when it closes.
export function dialog(style, title, ...content) {
  const close = button(".quiet.square", () => node.close(), icon("close", "Close"));
  const node = el("dialog" + style, { "aria-label": title, onclose: () => node.remove() }, el("header", el("h2", title), close), content);
  document.body.append(node);
  node.showModal();
  return node;
}

// confirmation asks before act is run. Cancel has the focus, so that a stray Enter does no harm.
export function confirmation(title, content, words, act) {
  const cancel = button("", () => box.close(), "Cancel");
  const box = dialog(".modal", title, form(async () => {
    await act();
    box.close();
  }, content, [cancel, el("button.button.danger", words)]));
  cancel.focus();
}

// notice is a band above a case, with the buttons that answer it. words is a paragraph, or a list of them.
export function notice(tone, drawing, title, words, ...buttons) {
  return el("div.notice." + tone, icon(drawing), el("div", el("b", title), [words].flat().map((said) => said && el("p", said))),
    buttons.some(Boolean) && el("div.buttons", buttons));
}

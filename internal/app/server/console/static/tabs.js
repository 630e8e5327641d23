// Tabs, with the keys that a screen reader's user expects of them.
import { el } from "./dom.js";

// tabs takes each panel's content by its name.
export function tabs(contents) {
  const names = Object.keys(contents);
  const buttons = names.map((name) => el("button", { type: "button", role: "tab", id: "tab-" + name, onclick: () => show(name) }, name));
  const panels = names.map((name) => el("div", { role: "tabpanel", "aria-labelledby": "tab-" + name }, contents[name]));

  function show(chosen) {
    names.forEach((name, i) => {
      buttons[i].ariaSelected = name === chosen;
      buttons[i].tabIndex = name === chosen ? 0 : -1;
      panels[i].hidden = name !== chosen;
    });
  }

  function onkeydown(event) {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!by) return;
    const next = buttons.at((buttons.indexOf(event.target) + by) % buttons.length);
    next.focus();
    next.click();
  }
  return { list: el("div.tabs", { role: "tablist", onkeydown }, buttons), panels, show };
}

// Builds elements. A string only ever becomes a text node or an attribute's value.

// spell writes out the characters that could hide or reorder others, as a handoff does.
export function spell(text) {
  return String(text).replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (c) => "\\u" + c.codePointAt(0).toString(16).padStart(4, "0"));
}

// el("a.button.primary", {href, onclick}, ...children). The attributes may be left out.
// An attribute or a child that is false, null or undefined is skipped, as is an empty child.
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : spell(value));
  }
  return fill(node, children);
}

// fill replaces what a node holds.
export function fill(node, ...children) {
  const present = children.flat(Infinity).filter((child) => child !== false && child != null && child !== "");
  node.replaceChildren(...present.map((child) => (child instanceof Node ? child : spell(child))));
  return node;
}

// refill is fill for a part that is drawn again while someone may be using it.
// The focus stays with the link or button that has the same target or words.
export function refill(node, ...children) {
  const identity = (control) => control.getAttribute("href") ?? control.textContent;
  const focused = node.contains(document.activeElement) ? identity(document.activeElement) : null;
  fill(node, children);
  [...node.querySelectorAll("a, button")].find((control) => identity(control) === focused)?.focus({ preventScroll: true });
}

export function button(style, onclick, ...children) {
  return el("button.button" + style, { type: "button", onclick }, children);
}

export function field(label, control, hint) {
  return el("label.field", el("span.label", label), hint && el("span.hint", hint), control);
}

// pairs lists the names whose values are not empty.
export function pairs(values) {
  return el("dl.facts", Object.entries(values).map(([name, value]) => (value ? [el("dt", name), el("dd", value)] : null)));
}

export function entitle(title) {
  document.title = spell(title) + " · casebook";
}

let toastTimer;

// toast says briefly, and to a screen reader too, what has just happened.
export function toast(message) {
  const node = fill(document.getElementById("toast"), message);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(node), 5000);
}

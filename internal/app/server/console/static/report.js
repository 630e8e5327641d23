// The handoff. The server typesets it, so this is the only markup that the console
// takes from anywhere, and it is the same as in a downloaded page.
import { getDocument } from "./api.js";
import { el, fill } from "./dom.js";

export async function loadReport(path, handoff) {
  const report = (await getDocument(path + "/report")).querySelector(".report");
  report.querySelector("header").remove(); // the page has its own
  const items = new Set([...(handoff.items ?? []), ...(handoff.children ?? [])].map((item) => item.session));
  for (const cell of report.querySelectorAll("#items td code, #child-cases td code")) {
    if (!items.has(cell.textContent)) continue;
    for (const named of [cell, cell.closest("tr").firstChild]) fill(named, el("a", { href: "/cases/" + cell.textContent }, named.textContent));
  }
  for (const command of report.querySelectorAll("#what-to-do-next pre")) {
    if (hasButton.test(command.textContent)) command.closest(".paragraph").remove();
  }
  return linkEarlierCases(report, handoff.evidence);
}

// hasButton matches the commands that the page offers in its own way.
const hasButton = /^casebook (approve|renew|resume|handoff) /;

// linkEarlierCases makes a link of each id in node that names a case which the evidence recalls.
export function linkEarlierCases(node, evidence) {
  const ids = evidence.filter(({ kind }) => kind === "sighting").flatMap(({ source }) => source.match(/^session ([0-9A-Z]{26})$/)?.[1] ?? []);
  if (ids.length === 0) return node;
  const pattern = new RegExp(`(${ids.join("|")})`);
  for (const text of [...node.querySelectorAll("bdi, .source, .source code")].flatMap((holder) => [...holder.childNodes])) {
    if (text.nodeType !== Node.TEXT_NODE || !pattern.test(text.data)) continue;
    text.replaceWith(...text.data.split(pattern).map((part, i) => (i % 2 ? el("a.case", { href: "/cases/" + part }, part) : part)));
  }
  return node;
}

// relatives links a case to its parent, and to the outbound webhooks that the server has noted on it.
export function relatives({ kind, parent, fork_of, notes = [] }) {
  const link = (id, words) => el("a", { href: "/cases/" + id }, words);
  const deliveries = new Set(notes.map((note) => note.by === "casebook" && note.text.match(/\(delivery ([0-9A-Z]{26})\)$/)?.[1]).filter(Boolean));
  return [
    parent && link(parent, kind === "delivery" ? "The case that it tells of" : "Part of a batch"),
    fork_of && link(fork_of, "The case that it is a fork of"),
    [...deliveries].map((id, i) => link(id, "Outbound webhook" + (deliveries.size > 1 ? ` ${i + 1}` : ""))),
  ];
}

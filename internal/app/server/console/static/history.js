// The list of cases. Its search is in the address, so that it can be shared.
import { get, may } from "./api.js";
import { el, entitle, fill, refill } from "./dom.js";
import { icon } from "./icons.js";
import { ago, approvals, kindIcon, kindName, kinds, outcomeMark, outcomeName, outcomes, sentence, stamp, statusMark, verdictPill } from "./words.js";

const pageSize = 25;
const refreshEvery = 5000;
const statuses = ["running", "complete", "blocked", "interrupted", "failed", "unreadable"];
// Any other verdict joins these once a list has shown it.
const verdicts = [
  "high", "medium", "low", "malicious", "suspicious", "benign", "inconclusive", "deployment_regression", "resource_exhaustion",
  "network_delay", "application_error", "dependency_failure", "service_degradation", "insufficient_evidence",
];

export async function historyPage(main, me) {
  let query = new URLSearchParams(location.search);
  const search = el("input", { type: "search", name: "q", "aria-label": "Search", placeholder: "Indicator, service, hash or words", autocomplete: "off" });
  const verdict = choice("label", "Verdict", verdicts, sentence);
  const filters = el("form.filters", { role: "search", oninput: changed, onsubmit: (event) => event.preventDefault() },
    el("div.search", icon("search"), search, el("kbd.wide", { "aria-hidden": "true" }, "/")),
    choice("kind", "Kind", Object.keys(kinds), kindName), choice("status", "Status", statuses, sentence), verdict,
    choice("approval", "Approval", Object.keys(approvals), (state) => approvals[state][1]),
    choice("outcome", "Outcome", ["open", ...Object.keys(outcomes)], (outcome) => (outcome === "open" ? "Not closed" : outcomeName(outcome))));
  const problem = el("p.problem", { role: "alert" });
  const results = el("div");
  let timer, drawn, asked = 0;

  function offerVerdict(label) {
    if (label && ![...verdict.options].some((option) => option.value === label)) verdict.append(el("option", { value: label }, sentence(label)));
  }

  function changed() {
    query = new URLSearchParams([...new FormData(filters)].filter(([, value]) => value.trim()));
    asked++;
    later(150);
  }

  function later(delay) {
    clearTimeout(timer);
    timer = setTimeout(() => (document.hidden ? later(500) : load()), delay);
  }

  async function load() {
    const mine = ++asked;
    history.replaceState(null, "", pageAt(query, query.get("before")));
    const page = await get(`/sessions?limit=${pageSize}&${query}`).catch((error) => ({ error }));
    if (mine !== asked) return;
    later(refreshEvery);
    if (problem.textContent !== (page.error?.message ?? "")) fill(problem, page.error?.message);
    if (page.error) return;
    page.sessions.forEach((entry) => offerVerdict(entry.label));
    const next = el("div", page.sessions.length ? table(page.sessions) : nothing(me, query), pager(query, page.next));
    if (!drawn?.isEqualNode(next)) refill(results, (drawn = next));
  }

  offerVerdict(query.get("label"));
  for (const control of filters.elements) control.value = query.get(control.name) ?? "";
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, select")) return;
    event.preventDefault();
    search.select();
  });
  entitle("Cases");
  fill(main,
    el("div.heading", el("h1", "Cases"), may(me, "analyst") && el("a.button.primary", { href: "/new" }, icon("plus"), "New investigation")),
    filters, problem, results);
  await load();
}

function choice(name, title, values, words) {
  return el("select", { name, "aria-label": title },
    el("option", { value: "" }, "Any " + title.toLowerCase()), values.map((value) => el("option", { value }, words(value))));
}

function table(entries) {
  return el("div.card.cases",
    el("div.columns", { "aria-hidden": "true" }, ["Case", "Verdict", "Status", "Begun"].map((name) => el("span", name))),
    el("ul", entries.map(row)));
}

function row(entry) {
  const part = entry.parent && entry.kind !== "delivery" ? " in a batch" : "";
  return el("li", el("a", { href: "/cases/" + entry.session },
    el("div.subject",
      el("span.emblem", kindIcon(entry.kind)),
      el("b", entry.title || entry.session),
      el("p", el("span.kind", kindName(entry.kind) + part), entry.error ?? entry.summary),
      entry.matched && el("p", el("mark", "Match: " + entry.matched))),
    el("span.outcome", entry.label && verdictPill(entry.label), entry.confidence > 0 && el("span.number", { title: "Confidence" }, entry.confidence.toFixed(2))),
    el("span.state", statusMark(entry.status, entry.running, entry.approval), outcomeMark(entry.outcome)),
    el("time", entry.started_at && { datetime: entry.started_at, title: stamp(entry.started_at) }, entry.started_at && ago(entry.started_at))));
}

function nothing(me, query) {
  if (query.size) {
    return el("div.card.empty", el("h2", "No case matches"), el("p", "Try fewer words or filters."), el("a.button", { href: "/" }, "Show all cases"));
  }
  return el("div.card.empty", el("h2", "No cases yet"),
    el("p", "An alert sent to a webhook opens its own investigation, and appears here."),
    may(me, "analyst") && el("a.button", { href: "/new" }, "Start one, or try a demo"));
}

function pageAt(query, before) {
  const other = new URLSearchParams(query);
  other.delete("before");
  if (before) other.set("before", before);
  return other.size ? "/?" + other : "/";
}

function pager(query, next) {
  return (query.has("before") || next) && el("nav.pager", { "aria-label": "More cases" },
    query.has("before") && el("a.button", { href: pageAt(query) }, icon("left"), "Newest"),
    next && el("a.button", { href: pageAt(query, next), rel: "next" }, "Older", icon("right")));
}

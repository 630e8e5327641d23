// Puts the API's values into words.
import { el } from "./dom.js";
import { icon } from "./icons.js";

export const kinds = { incident: "Incident", alert: "Alert", file: "File", osint: "Domain", batch: "Batch", delivery: "Outbound webhook" };

export function kindIcon(kind) {
  return icon(Object.hasOwn(kinds, kind) ? kind : "file");
}

export function kindName(kind) {
  return Object.hasOwn(kinds, kind) ? kinds[kind] : sentence(kind ?? "unknown");
}

// sentence turns "deployment_regression" into "Deployment regression".
export function sentence(name) {
  return name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
}

export function count(n, noun) {
  return `${n} ${noun}${n === 1 ? "" : "s"}`;
}

export function clip(text, limit) {
  return text.length > limit ? text.slice(0, limit - 1).toWellFormed() + "…" : text;
}

// Times are in UTC, as in a handoff.
export const stamp = (time) => new Date(time).toISOString().slice(0, 19).replace("T", " ") + " UTC";
export const clock = (time) => stamp(time).slice(11, 19);

export function ago(time) {
  const minutes = Math.floor((Date.now() - new Date(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)} h ago` : stamp(time).slice(0, 10);
}

export function duration(ms) {
  if (ms < 1000) return `${ms} ms`;
  return ms < 120_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms / 60_000)} min`;
}

export function size(bytes) {
  if (bytes < 1024) return count(bytes, "byte");
  return bytes < 1 << 20 ? `${Math.round(bytes / 1024)} KiB` : `${(bytes / (1 << 20)).toFixed(1)} MiB`;
}

const tones = {
  grave: ["high", "malicious", "undelivered"],
  caution: ["medium", "suspicious"],
  good: ["benign", "delivered"],
  neutral: ["inconclusive", "insufficient_evidence", "pending"],
};

export function verdictPill(label) {
  const tone = Object.keys(tones).find((name) => tones[name].includes(label)) ?? "notable";
  return el("span.pill." + tone, sentence(label));
}

export const outcomes = {
  confirmed: "The verdict was right, whatever it was.",
  "false-positive": "It raised an alarm, and nothing was wrong.",
  missed: "Something was wrong, and it did not say so.",
  "wrong-cause": "Something was wrong, but not what it said.",
  undetermined: "Nobody found out.",
};

export const outcomeName = (outcome) => sentence(outcome.replaceAll("-", " "));

export const outcomeMark = (outcome) => outcome && el("span.status.closed", icon("closed", "Closed as"), outcomeName(outcome));

export const approvals = {
  pending: ["warning", "Needs approval"], approved: ["passed", "Action approved"],
  denied: ["denied", "Action denied"], expired: ["expired", "Action expired"],
};

export function statusMark(status, running, approval) {
  const marks = { complete: ["passed", "Complete"], incomplete: ["stopped", "Interrupted"], blocked: ["stopped", "Blocked"] };
  let [drawing, words] = marks[status] ?? ["failed", sentence(status)];
  if (running) [drawing, words] = ["running", "Running"];
  else if (approval === "pending" || (approval && status === "complete")) [drawing, words] = approvals[approval];
  return el("span.status." + drawing, { "data-approval": approval }, icon(drawing), words);
}

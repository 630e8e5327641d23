// The transcript for the eye: a block for each attempt at a step, and in it a row for
// each call, thought and verification.
import { el, fill, pairs } from "./dom.js";
import { icon } from "./icons.js";
import { failureState } from "./steps.js";
import { clip, clock, count, duration, outcomeName, sentence, stamp } from "./words.js";

const json = (value) => value != null && el("pre", { tabindex: 0 }, clip(JSON.stringify(value, null, 2), 6000));

// gist is the first few short values of a call's arguments.
function gist(value) {
  if (value === null || typeof value !== "object") return value?.length > 100 ? "" : String(value ?? "");
  return typeof value.name === "string" ? gist(value.name) : Object.values(value).slice(0, 3).map(gist).filter(Boolean).join(", ");
}

function row(event, drawing, ...content) {
  return el("li.entry", el("time", clock(event.time)), icon(drawing), el("div", content));
}

// callRow gathers the events of one call. Its detail is drawn only when it is opened.
function callRow(event) {
  const seen = {};
  const [summary, detail] = [el("summary.entry"), el("div.detail")];
  const details = el("details", { ontoggle: draw }, summary, detail);

  function draw() {
    const { permission_decision: asked, tool_request: request, tool_result: result, tool_failed: failure, halted } = seen;
    let [state, outcome] = halted ? ["stopped", "no answer"] : ["running", ""];
    if (failure) [state, outcome] = [["denied", "unavailable"].includes(failure.code) ? "skipped" : failureState(failure.code), failure.message];
    if (result) {
      const found = result.evidence && count(result.evidence.length, "piece") + " of evidence";
      state = result.partial ? "warning" : "passed";
      outcome = [found, result.partial && "some gaps", result.reused ? "answered before" : duration(result.ms)].filter(Boolean).join(" · ");
    }
    const tone = { allow: "neutral", ask: "caution", deny: "grave" }[asked?.decision];
    fill(summary, el("time", clock(event.time)), icon(state, state),
      el("div.call", el("code", event.data.tool), asked && el("span.pill." + tone, { title: `${asked.rule}: ${asked.reason}` }, asked.decision),
        el("span.gist", gist(asked?.args)), el("span.result", outcome)));
    fill(detail, details.open && pairs({
      Permission: asked && `${sentence(asked.decision)}, by the rule ${asked.rule}: ${asked.reason}`,
      Sent: request?.to && `${request.sent?.join(", ") ?? "The call"} to ${request.to}`,
      Asked: json(asked?.args), Answer: json(result?.result), Failure: failure && `${failure.message} (${failure.code})`,
    }));
  }

  function add(type, data) {
    seen[type] = data;
    draw();
  }
  return { node: el("li", details), add, ended: () => seen.tool_result || seen.tool_failed };
}

function verification(event) {
  const { status, verifiers } = event.data;
  const tones = { pass: "good", fail: "grave", unverified: "caution" };
  return row(event, { pass: "passed", fail: "failed" }[status] ?? "warning",
    el("div.call", el("b", { pass: "Verified", fail: "Not verified" }[status] ?? "Could not be verified"),
      verifiers.map((v) => el("span.pill." + tones[v.status], v.name, v.status !== "pass" && ": " + v.status))),
    verifiers.map((v) => v.reasons?.map((reason) => el("p", `${v.name}: ${reason}`))));
}

// remark returns the drawing and the words of an event that is one sentence, if it has any.
function remark({ type, seq, data }) {
  switch (type) {
    case "session_started":
      return ["play", el("b", "Opened"), data.skills && " with the skill " + data.skills.map((skill) => skill.name).join(", ")];
    case "resume_started": // a server makes a session and then resumes it, which is no interruption
      if (data.amendment) return ["upload", el("b", "Reopened by " + data.amendment.by), " " + sentence(data.amendment.reason)];
      return seq > 2 && ["play", el("b", "Resumed"), data.retry_failed && " to ask the failed checks again"];
    case "log_recovered":
      return ["warning", el("b", "Recovered"), data.torn_bytes && ` An unfinished last line of ${count(data.torn_bytes, "byte")} was set aside.`,
        data.lost_events && ` The transcript had lost ${count(data.lost_events, "event")}.`];
    case "session_finished":
      return ["passed", el("b", "Finished"), data.proposal && " with an action that needs approval"];
    case "approval_resolved":
      return [data.approved ? "passed" : "failed", el("b", `${data.by} ${data.approved ? "approved" : "denied"} the action`), " " + data.reason];
    case "proposal_renewed":
      return ["expired", el("b", `${data.by} renewed the proposal`), " " + data.reason];
    case "question_asked":
      return ["search", el("b", data.by + " asked"), " " + data.text];
    case "case_closed":
      return ["closed", el("b", `${data.by} closed the case`), ` ${outcomeName(data.outcome)}.`, data.cause && ` The cause: ${data.cause}`];
    case "note_added":
      return ["note", el("b", "Note from " + data.by), " ", el("span.said", data.text)];
    case "model_step":
      return ["thought", el("b", `Model ${data.phase}`), " ", el("span.pill.neutral", "unverified"), el("p.thought", data.text)];
    case "step_failed":
      return [failureState(data.code), el("b", sentence(data.code)), " " + data.message];
    case "outcome_decided":
      return ["note", el("b", data.by), ` says that ${data.tool} ${data.done ? "was done" : "may be made again"}`];
    case "wait_started":
      return ["waiting", "Waits until " + stamp(data.until)];
  }
}

export function activityLog() {
  const node = el("ol.activity");
  const calls = new Map(); // the latest of each key
  const answers = new Map(); // by the seq of the result
  let block;

  // listFor returns the list that an event belongs in, and opens a step's block if need be.
  function listFor(event) {
    if (!event.step) {
      block = null;
      return node;
    }
    if (event.type === "step_started" || block?.step !== event.step) {
      block = { step: event.step, began: new Date(event.time), list: el("ol"), took: el("span.hint") };
      node.append(el("li.card", el("h2", sentence(event.step), event.data.round > 1 && el("span.hint", "round " + event.data.round), block.took), block.list));
    }
    fill(block.took, duration(new Date(event.time) - block.began));
    return block.list;
  }

  function addCall(event, list) {
    let call = calls.get(event.data.call);
    if (!call || event.type === "permission_decision") {
      call?.add("halted", true);
      calls.set(event.data.call, (call = callRow(event)));
      list.append(call.node);
    }
    call.add(event.type, event.data);
    answers.set(event.seq, call.node);
  }

  function add(event) {
    const list = listFor(event);
    const said = remark(event);
    if (said) list.append(row(event, ...said));
    else if (event.type === "verifier_result") list.append(verification(event));
    else if (event.data.call) addCall(event, list);
  }

  function halt() {
    for (const call of calls.values()) if (!call.ended()) call.add("halted", true);
  }

  // reveal opens the call that an event is part of.
  function reveal(seq) {
    const details = answers.get(seq)?.firstChild;
    if (!details) return;
    details.open = true;
    details.firstChild.focus();
    details.scrollIntoView({ block: "center" });
  }
  return { node, add, halt, reveal };
}

// One case: its steps and activity as they happen, and its handoff as it stands.
import { activityLog } from "./activity.js";
import { get, may, post } from "./api.js";
import { approvalState } from "./approval.js";
import { deleteButton } from "./delete.js";
import { el, entitle, fill, refill, toast } from "./dom.js";
import { showEvidence } from "./evidence.js";
import { followUp } from "./followup.js";
import { notices } from "./notices.js";
import { closeButton } from "./outcome.js";
import { loadReport, relatives } from "./report.js";
import { stepRow } from "./steps.js";
import { follow } from "./stream.js";
import { tabs } from "./tabs.js";
import { downloadMenu, noteButton } from "./toolbar.js";
import { kindIcon, kindName, outcomeMark, stamp, statusMark } from "./words.js";

// After these, the handoff or the status may be another.
const turningPoints = ["resume_started", "checkpoint_written", "note_added", "case_closed"];

export async function casePage(main, me, id) {
  let standing = await get("/sessions/" + id);
  const path = "/sessions/" + standing.handoff.session;
  const [meta, asks, problem] = [el("p.meta"), el("div.notices"), el("p.problem", { role: "alert" })];
  const sheet = el("div.card.sheet", { onclick: cite });
  const [steps, activity] = [stepRow(standing.steps), activityLog()];
  const view = tabs({ Handoff: sheet, Activity: activity.node });
  const [tools, note] = [el("div.tools"), noteButton(act)];
  const goOn = may(me, "analyst") && followUp(me, standing.handoff.kind, act, () => (answers = standing.handoff.questions?.length ?? 0));
  const proposals = new Map();
  let head, reportHead, reportApproval, timer, queue = Promise.resolve();
  let answers; // how many the case had when its reader asked a question that is still open
  let watching = standing.running; // the page turns to the handoff by itself, unless its reader has chosen

  async function draw() {
    const { handoff, running } = standing;
    const approval = approvalState(handoff);
    if (handoff.head !== reportHead || approval !== reportApproval) drawReport(await loadReport(path, handoff));
    [reportHead, reportApproval] = [handoff.head, approval];
    refill(meta, el("span.status", kindIcon(handoff.kind), kindName(handoff.kind)),
      statusMark(handoff.status, running, handoff.approval?.state === "approved" ? "approved" : approval), outcomeMark(handoff.closure?.outcome),
      el("span", "Begun " + stamp(handoff.started_at)), el("code.wide", handoff.session), relatives(handoff));
    const finished = handoff.status === "complete" && !running && handoff.kind !== "delivery";
    if (goOn) goOn.hidden = handoff.status !== "complete";
    refill(tools, may(me, "analyst") && [note, finished && closeButton(handoff, act)]);
    drawNotices();
    if (watching && !running) view.show("Handoff");
    watching &&= running;
    if (!running && handoff.questions?.length > answers) {
      answers = undefined;
      [...sheet.querySelectorAll("#questions .paragraph")].at(-1).scrollIntoView();
    }
  }

  // drawReport puts the follow-up at the end of the first screen, and keeps the focus in it.
  function drawReport(report) {
    const focused = document.activeElement;
    refill(sheet, report);
    if (!goOn) return;
    report.querySelector("nav").before(goOn);
    if (goOn.contains(focused)) focused.focus({ preventScroll: true });
  }

  function drawNotices() {
    const next = el("div", !standing.running && notices(me, standing.handoff, proposals, act));
    if (next.textContent !== asks.textContent || asks.dataset.head !== standing.handoff.head) refill(asks, [...next.children]);
    asks.dataset.head = standing.handoff.head;
  }

  // refresh takes its turn, so that an older answer never replaces a newer.
  function refresh() {
    clearTimeout(timer);
    timer = null;
    return (queue = queue.then(async () => {
      const ran = standing.running;
      standing = await get(path);
      await draw();
      if (ran && !standing.running) toast(standing.handoff.stopped ? "The investigation has stopped." : "The handoff is ready.");
    }).catch((error) => fill(problem, error.message)));
  }

  function onevent(event) {
    head = event.hash;
    steps.add(event);
    activity.add(event);
    if (event.data.proposal) proposals.set(event.data.proposal.digest, event.data.proposal.action);
    if (turningPoints.includes(event.type)) timer ??= setTimeout(refresh, 1000);
  }

  function onpause(error) {
    fill(problem, error?.message);
    if (!error) [steps, activity].forEach((part) => part.halt());
    if (error || standing.running || head !== reportHead || approvalState(standing.handoff) !== reportApproval) return refresh();
    clearTimeout(timer);
    timer = null;
    drawNotices();
  }

  async function act(operation, body, options) {
    try {
      await post(`${path}/${operation}`, body, options);
    } finally { // a refusal may mean that someone else was first
      await refresh();
      catchUp();
    }
  }

  function cite(event) {
    const citation = event.target.closest("a.cite[data-evidence]");
    if (!citation || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    showEvidence(path, standing.handoff.evidence.map((evidence) => evidence.id), citation.dataset.evidence, (seq) => {
      view.show("Activity");
      activity.reveal(seq);
    });
  }

  for (const part of [view.list, activity.node]) part.addEventListener("click", () => (watching = false));
  view.show(watching ? "Activity" : "Handoff");
  await draw();
  entitle(standing.handoff.title);
  fill(main,
    el("div.heading.case", el("div", el("h1", standing.handoff.title), meta),
      el("div.buttons", tools, downloadMenu(path, standing.formats),
        may(me, "approver") && !standing.handoff.parent && deleteButton(standing.handoff.session))),
    problem, asks, el("div.strip", view.list, steps.node), view.panels);
  if (location.hash) location.replace(location.hash); // its target has only now arrived
  const catchUp = follow(path, onevent, onpause);
}

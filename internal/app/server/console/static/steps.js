// The row of an investigation's steps, and how far each has come.
import { el, fill } from "./dom.js";
import { icon } from "./icons.js";
import { sentence } from "./words.js";

// failureState tells a step that waits for a person from one that went wrong.
export const failureState = (code) => (["awaits_approval", "outcome_unknown"].includes(code) ? "stopped" : "failed");

export function stepRow(names) {
  const steps = new Map(names.map((name) => [name, { node: el("li"), state: "waiting", passes: 0 }]));

  function draw(name, change) {
    const step = steps.get(name);
    Object.assign(step, change);
    step.node.className = step.state;
    fill(step.node, icon(step.state, step.state), el("span", sentence(name)), step.passes > 1 && el("small", { title: "Rounds" }, "×" + step.passes));
  }

  function add({ type, step, data }) {
    if (type === "resume_started" && (data.retry_failed || data.amendment)) names.forEach((name) => draw(name, { state: "waiting", passes: 0 }));
    if (!steps.has(step)) return;
    if (type === "checkpoint_written") draw(step, { state: "passed", passes: steps.get(step).passes + 1 });
    else if (type === "step_failed") draw(step, { state: failureState(data.code) });
    else if (steps.get(step).state !== "running") draw(step, { state: "running" });
  }

  // halt marks the step that a run left unfinished.
  function halt() {
    for (const [name, step] of steps) if (step.state === "running") draw(name, { state: "stopped" });
  }

  names.forEach((name) => draw(name));
  return { node: el("ol.steps", { "aria-label": "Steps" }, [...steps.values()].map((step) => step.node)), add, halt };
}

// A piece of evidence in its context, in a drawer beside the handoff.
import { get } from "./api.js";
import { button, el, fill, pairs } from "./dom.js";
import { dialog } from "./forms.js";
import { icon } from "./icons.js";
import { linkEarlierCases } from "./report.js";
import { sentence, stamp } from "./words.js";

// showEvidence opens one of ids. showCall is given the seq of the event that recorded it.
export function showEvidence(path, ids, first, showCall) {
  const [body, place] = [el("div.context"), el("span.hint", { "aria-live": "polite" })];
  const move = (by) => show((at + by + ids.length) % ids.length);
  const drawer = dialog(".drawer", "Evidence", body,
    el("footer", button("", () => move(-1), icon("left"), "Previous"), place, button("", () => move(1), "Next", icon("right"))));
  drawer.setAttribute("closedby", "any");
  let at;

  async function show(index) {
    at = index;
    const found = await get(`${path}/evidence/${ids[index]}`).then(context, (error) => el("p.problem", error.message));
    if (at !== index) return;
    fill(place, `${ids[index]} of ${ids.length}`);
    fill(body, found);
  }

  function context({ evidence, call, lines, no_lines }) {
    const chart = document.getElementById(evidence.id)?.querySelector(".chart");
    const toCall = () => {
      drawer.close();
      showCall(call.seq);
    };
    return [
      linkEarlierCases(el("p.source", el("span.pill.notable", evidence.id), el("code", evidence.source)), [evidence]),
      el("pre.value", evidence.value),
      chart && el("div.report", chart.cloneNode(true)),
      (lines || no_lines) && el("h3", "In its context"),
      lines && el("ol.lines", lines.map((line) => el("li", { "aria-current": line.cited && "true" }, el("span", line.number), el("code", line.text)))),
      no_lines && el("p.hint", no_lines),
      el("h3", "Where it came from"),
      pairs({
        Kind: sentence(evidence.kind),
        "Seen by": [el("code", evidence.tool), call.step && `, in the step ${call.step}`],
        Recorded: call.seq && `${stamp(call.time)}, as event ${call.seq}`,
        Confidence: evidence.confidence?.toFixed(2),
        "File's SHA-256": evidence.digest && el("code", evidence.digest),
        Fingerprint: el("code", evidence.fingerprint),
      }),
      call.seq > 0 && button("", toCall, "Show the call"),
    ];
  }
  show(ids.indexOf(first));
}

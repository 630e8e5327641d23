// Deleting a case, after a look at what would go and what would stay.
import { post } from "./api.js";
import { button, el, toast } from "./dom.js";
import { confirmation } from "./forms.js";
import { icon } from "./icons.js";
import { count } from "./words.js";

// listed is how many of the cases that quote it are named.
const listed = 8;

export function deleteButton(session) {
  async function remove() {
    await post("/deletions", { session, yes: true });
    location.replace("/");
  }

  function ask({ cases, blobs = [], cache, quoted_by: quoting = [] }) {
    const { title, parts = [] } = cases.find((doomed) => doomed.session === session);
    const others = cases.length - 1;
    confirmation("Delete this case?", [
      el("p.proposed", title),
      el("div", el("p", "This cannot be undone. It removes:"), el("ul.points", [
        "its transcript, handoff and notes",
        parts.length > 0 && `${count(parts.length, "session")} that it opened`,
        blobs.length > 0 && `${count(blobs.length, "stored input")} that no other case uses`,
        cache && "every cached look-up reply",
        others > 0 && `what an interrupted deletion left of ${count(others, "other case")}`,
      ].map((what) => what && el("li", what)))),
      quoting.length > 0 && el("div", el("p", "These cases keep what they quote:"), el("ul.points",
        quoting.slice(0, listed).map((other) => el("li", el("a", { href: "/cases/" + other.session }, other.title || other.session))),
        quoting.length > listed && el("li", `${quoting.length - listed} more`))),
    ], "Delete the case", remove);
  }

  // A second click must not open a second dialog while the server is listing.
  async function open() {
    if (node.ariaBusy) return;
    node.ariaBusy = "true";
    await post("/deletions", { session }).then(ask, (error) => toast(error.message));
    node.ariaBusy = null;
  }
  const node = Object.assign(button(".square.danger", open, icon("trash", "Delete the case")), { title: "Delete the case" });
  return node;
}

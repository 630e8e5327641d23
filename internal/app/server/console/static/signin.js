// Signing in covers the page and leaves it as it is, so that a sign-in that has run
// out loses nothing that was typed.
import { post } from "./api.js";
import { el, field } from "./dom.js";
import { form } from "./forms.js";

let underWay;

// signIn resolves to who has signed in. Calls that overlap share one form.
export function signIn() {
  return (underWay ??= new Promise((resolve) => {
    const token = el("input", { type: "password", name: "token", required: true, autofocus: true, autocomplete: "current-password" });
    const cover = el("dialog.sign-in", { "aria-label": "Sign in", onclose: () => cover.isConnected && cover.showModal() },
      el("div.card",
        el("img", { src: "/static/icon.svg", alt: "", width: 40, height: 40 }),
        el("h1", "Sign in to casebook"),
        form(submit, field("Token", token), el("button.button.primary", "Sign in")),
        el("p.hint", "Open the link that ", el("code", "casebook serve"), " printed, or ask whoever runs this server for a token.")));

    async function submit() {
      const me = await post("/login", { token: token.value });
      cover.close();
      cover.remove();
      underWay = null;
      resolve(me);
    }
    document.body.append(cover);
    cover.showModal();
  }));
}

// Finds out who is there, and draws the page that the path names.
import { get, may, post, whenSignedOut } from "./api.js";
import { casePage } from "./case.js";
import { button, el, entitle, fill, toast } from "./dom.js";
import { historyPage } from "./history.js";
import { icon } from "./icons.js";
import { newPage } from "./new.js";
import { signIn } from "./signin.js";

const main = document.getElementById("main");
let me;

whenSignedOut(async () => {
  const now = await signIn();
  if (me && (now.name !== me.name || now.role !== me.role)) {
    location.reload();
    await new Promise(() => {}); // one person's request is not made again in another's name
  }
});

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const root = document.documentElement.dataset;
  root.theme = (root.theme ?? system) === "dark" ? "light" : "dark";
  if (root.theme === system) {
    delete localStorage.theme;
    delete root.theme;
  } else {
    localStorage.theme = root.theme;
  }
}

function signOut() {
  post("/logout").then(() => location.assign("/"), (error) => toast(error.message));
}

function drawBar() {
  const link = (href, ...words) => el("a", { href, "aria-current": location.pathname === href && "page" }, words);
  const tool = (drawing, title, act) => Object.assign(button(".quiet.square", act, icon(drawing, title)), { title });
  fill(document.getElementById("pages"), link("/", "Cases"), may(me, "analyst") && link("/new", "New", el("span.wide", " investigation")));
  fill(document.getElementById("account"),
    el("span.who.wide", el("b", me.name), " ", me.role),
    tool("theme", "Switch between light and dark", switchTheme),
    tool("exit", "Sign out", signOut));
}

function drawPage() {
  const id = location.pathname.match(/^\/cases\/([^/]+)$/)?.[1];
  if (id) return casePage(main, me, id);
  if (location.pathname === "/") return historyPage(main, me);
  if (location.pathname === "/new") return newPage(main, me);
  throw new Error("There is no page at this address.");
}

try {
  me = await get("/me");
  drawBar();
  await drawPage();
} catch (error) {
  entitle("Not shown");
  fill(main, el("div.card.empty", el("h1", "This page cannot be shown"), el("p", error.message), el("a.button", { href: "/" }, "Go to the cases")));
}

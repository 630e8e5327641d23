// Calls the JSON API. XMLHttpRequest, unlike fetch, reports an upload's progress and
// parses a page without any string passing through innerHTML.
import { size } from "./words.js";

const root = "/api/v1";

// The server's limits. It hangs up on more, and a browser then cannot tell why.
const maxRequest = 4 << 20;
const maxUpload = 1 << 30;

let signIn;

// whenSignedOut names what to wait for before a call that got 401 is made again.
export function whenSignedOut(wait) {
  signIn = wait;
}

function send(method, path, body, { responseType = "json", onprogress, key }) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, root + path);
    request.responseType = responseType;
    if (typeof body === "string") request.setRequestHeader("Content-Type", "application/json");
    if (key) request.setRequestHeader("Idempotency-Key", key);
    if (onprogress) request.upload.onprogress = (event) => onprogress(event.loaded / event.total);
    request.onload = () => resolve(request);
    request.onerror = () => reject(new Error("The server cannot be reached."));
    request.send(body);
  });
}

async function call(method, path, body, options = {}) {
  for (;;) {
    const { status, response } = await send(method, path, body, options);
    if (status < 300 && response) return response;
    if (status !== 401 || path === "/login") {
      const said = response?.error ?? `the server answered with status ${status}`;
      throw new Error(said[0].toUpperCase() + said.slice(1).replace(/\.?$/, "."));
    }
    await signIn();
  }
}

export const get = (path) => call("GET", path);
export const getDocument = (path) => call("GET", path, null, { responseType: "document" });
// post sends a value, or a form from uploadForm. Its options are an idempotency key and onprogress.
export const post = (path, value = {}, options = {}) => call("POST", path, value instanceof FormData ? value : JSON.stringify(value), options);
export const address = (path) => root + path;

export function uploadForm(value, files) {
  const body = new FormData();
  const request = new Blob([JSON.stringify(value)], { type: "application/json" });
  if (request.size > maxRequest) throw new Error(`The text is over the limit of ${size(maxRequest)}. Upload it as a file.`);
  if (files.reduce((sum, file) => sum + file.size, request.size) > maxUpload) throw new Error("The files are over the limit of 1 GiB for one upload.");
  body.append("request", request);
  for (const file of files) body.append("file", file);
  return body;
}

// newKey makes an idempotency key: what is posted twice under one key takes effect once.
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

export function may(me, role) {
  const roles = ["reader", "analyst", "approver"];
  return roles.indexOf(me.role) >= roles.indexOf(role);
}

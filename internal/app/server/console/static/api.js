// Calls the JSON API. XMLHttpRequest, unlike fetch, reports an upload's progress and
// parses a page without any string passing through innerHTML.
const root = "/api/v1";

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
export const post = (path, value = {}, key) => call("POST", path, JSON.stringify(value), { key });
export const upload = (path, form, key, onprogress) => call("POST", path, form, { key, onprogress });
export const address = (path) => root + path;

// newKey makes an idempotency key: what is posted twice under one key takes effect once.
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

export function may(me, role) {
  const roles = ["reader", "analyst", "approver"];
  return roles.indexOf(me.role) >= roles.indexOf(role);
}

// Follows a transcript. The server ends a stream when no run is under way, so this one
// asks again from time to time, and finds what other people have done meanwhile.
import { address } from "./api.js";

const askAgainAfter = 5000;

// follow calls onevent for each event, once and in order, and onpause at each end of the
// stream, with an error if it broke. It returns a function that asks again at once.
export function follow(path, onevent, onpause) {
  let source, timer, seq = 0;

  function open() {
    clearTimeout(timer);
    source?.close();
    source = new EventSource(address(`${path}/events?after=${seq}`));
    source.onmessage = ({ data }) => {
      const event = JSON.parse(data);
      seq = event.seq;
      onevent(event);
    };
    source.addEventListener("end", () => pause());
    source.addEventListener("fault", ({ data }) => pause(new Error(JSON.parse(data).error)));
    source.onerror = () => pause(new Error("The connection to the server was lost. Trying again…"));
  }

  function pause(error) {
    source.close();
    timer = setTimeout(() => document.hidden || open(), askAgainAfter);
    onpause(error);
  }

  // A browser keeps only six connections to a server, so a hidden tab gives its own up.
  document.addEventListener("visibilitychange", () => (document.hidden ? source.close() : open()));
  open();
  return open;
}

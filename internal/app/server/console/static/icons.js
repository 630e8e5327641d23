// Line drawings on a grid of 16.
const ring = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 1 0 0-12.5";
const drawings = {
  incident: "M1.5 8.5h3l2-5.5 3 10 2-4.5h3",
  alert: "M8 1.75l5.25 2v4c0 3-2.1 5.3-5.25 6.5C4.85 13.05 2.75 10.75 2.75 7.75v-4zM8 5.25v3M8 10.5v.01",
  file: "M9 1.75H3.5v12.5h9v-9zM9 1.75v3.5h3.5",
  osint: ring + "M1.75 8h12.5M8 1.75c-3.3 3.3-3.3 9.2 0 12.5c3.3-3.3 3.3-9.2 0-12.5",
  batch: "M8 2l6.25 3.25L8 8.5 1.75 5.25zM1.75 8.25L8 11.5l6.25-3.25M1.75 11.25L8 14.5l6.25-3.25",
  delivery: "M14 2L1.75 6.75l5 2.5 2.5 5zM14 2L6.75 9.25",
  search: "M7 2.25a4.75 4.75 0 1 0 0 9.5a4.75 4.75 0 1 0 0-9.5M10.5 10.5l3.5 3.5",
  plus: "M8 3v10M3 8h10",
  close: "M4 4l8 8M12 4l-8 8",
  left: "M10 3.5L5.5 8l4.5 4.5",
  right: "M6 3.5L10.5 8 6 12.5",
  download: "M8 2v8.5M4.5 7L8 10.5 11.5 7M2.5 13.5h11",
  upload: "M8 10.5V2M4.5 5.5L8 2l3.5 3.5M2.5 13.5h11",
  note: "M2.25 2.75h11.5v8.5H7.5l-3 2.5v-2.5H2.25z",
  theme: ring + "v12.5M8 5l3-2M8 8l5.2-3.4M8 11l6.2-4",
  exit: "M6.5 2.5h-4v11h4M6.5 8H14M11 5l3 3-3 3",
  play: "M5 3l8 5-8 5z",
  thought: "M8 2l1.5 4.5L14 8l-4.5 1.5L8 14l-1.5-4.5L2 8l4.5-1.5z",
  waiting: ring,
  running: "M8 1.75A6.25 6.25 0 1 1 1.75 8",
  passed: ring + "M5.25 8.25l2 2 3.5-4",
  failed: ring + "M5.75 5.75l4.5 4.5M10.25 5.75l-4.5 4.5",
  stopped: ring + "M6.5 5.75v4.5M9.5 5.75v4.5",
  skipped: ring + "M5.25 8h5.5",
  trash: "M2.5 4.25h11M6 4.25V2.25h4v2M3.75 4.25l.75 9.5h7l.75-9.5M6.75 7v4M9.25 7v4",
  closed: "M2 3h12v3H2zM3 6v7.5h10V6M6.5 8.75h3",
  denied: ring + "M3.6 3.6l8.8 8.8",
  expired: ring + "M8 4.5V8l2.5 1.5",
  warning: ring + "M8 4.75v3.75M8 11v.01",
};

// icon is decoration, unless it is given a label.
export function icon(name, label) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("class", "icon is-" + name);
  svg.setAttribute("role", label ? "img" : "presentation");
  if (label) svg.setAttribute("aria-label", label);
  path.setAttribute("d", drawings[name]);
  svg.append(path);
  return svg;
}

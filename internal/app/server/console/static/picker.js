// Gathers files to upload, from the system's chooser or by a drop.
import { button, el, field, fill, toast } from "./dom.js";
import { icon } from "./icons.js";
import { size } from "./words.js";

export function filePicker() {
  const files = [];
  const input = el("input", { type: "file", multiple: true, onchange });
  const zone = el("label.drop", input, icon("upload"), el("span", el("b", "Choose files"), el("span.wide", " or drop them here")));
  const list = el("ul.chosen");

  function onchange() {
    add(input.files);
    input.value = ""; // or choosing a removed file again would be no change
  }

  function add(more) {
    files.push(...more);
    fill(list, files.map((file) => el("li", icon("file"), el("span", file.name), el("span.hint", size(file.size)),
      button(".quiet.square", () => remove(file), icon("close", "Remove " + file.name)))));
  }

  function remove(file) {
    files.splice(files.indexOf(file), 1);
    add([]);
    input.focus();
  }

  // The whole window takes a drop: one that missed would otherwise open a suspect file in the browser.
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type !== "drop" || !zone.isConnected) return;
      if ([...event.dataTransfer.items].some((item) => item.webkitGetAsEntry()?.isDirectory)) toast("A folder cannot be uploaded. Drop the files in it.");
      else add(event.dataTransfer.files);
    });
  }
  function clear() {
    files.length = 0;
    add([]);
  }
  return { files, clear, node: el("div", zone, list) };
}

// pathsField asks for paths, if the server has folders that may be named.
export function pathsField(folders) {
  return folders.length > 0 && field("Paths on the server",
    el("textarea.code", { name: "paths", rows: 1, spellcheck: "false", autocapitalize: "off", autocomplete: "off" }), "One a line, within " + folders.join(" or ") + ".");
}

export const pathsOf = (typed) => typed.split("\n").map((path) => path.trim()).filter(Boolean);

// Files on their way to the service, and back.

import { send } from "./api.js";
import { button, outlet, progress } from "./controls.js";
import { fill, html } from "./dom.js";
import { listing } from "./format.js";
import { recall, remember } from "./memory.js";
import { orAsk } from "./questions.js";

const KINDS = "CSV, Excel, Parquet or STDF, also compressed. Several files are read as one.";
const addresses = new Map();
const underWay = new Map();

/** `take` gets a list of files. */
export function dropZone(prompt, take, { kinds = KINDS, multiple = true } = {}) {
  const title = html.strong(prompt);
  const advice = html.span({ class: "hint" }, `Drop it here, or click to choose. ${kinds}`);
  const input = html.input({ type: "file", multiple, class: "unseen", onchange: () => chosen(input.files) });
  const hover = (over) => (event) => {
    event.preventDefault();
    zone.classList.toggle("over", over);
    if (event.type === "drop") chosen(event.dataTransfer.files);
  };
  const events = { ondragover: hover(true), ondragleave: hover(false), ondrop: hover(false) };
  const zone = html.label({ class: "drop", ...events }, input, title, advice);

  function chosen([...files]) {
    if (!files.length || input.disabled) return;
    fill(title, namesOf(files));
    fill(advice, `${prompt}. Drop another here, or click to choose.`);
    zone.classList.add("filled");
    input.value = ""; // so that the same file, once mended, can be chosen again
    take(files);
  }
  return zone;
}

const namesOf = (files) =>
  listing(
    files.map(({ name }) => name),
    5,
  );

/**
 * A drop zone whose files are answered by `request(files, options)`, after any questions about them.
 * The answer is remembered under `key`, and shown by `present`.
 */
export function fileTask(key, prompt, request, present) {
  const result = outlet();
  const shown = ({ names, answer }) => [html.h2(names), present(answer)];

  function run(files, options = {}) {
    const kept = (answer) => underWay.get(key) === task && remember(key, { names: namesOf(files), answer });
    let task;
    remember(key, null);
    fill(result.element);
    result.answer("Reading the file…", () => {
      task = request(files, options).then(kept);
      underWay.set(key, task);
      return task.then(
        shown,
        orAsk((answer) => run(files, { ...options, ...answer })),
      );
    });
  }

  if (recall(key)) fill(result.element, shown(recall(key)));
  // Someone who looked at another tab meanwhile still gets the answer. A failure needs the file again.
  else if (underWay.has(key))
    result.show("Reading the file…", () => underWay.get(key).then(shown, () => null));
  return [dropZone(prompt, run), result.element];
}

/** An address for fetched bytes. It frees the bytes that last had this purpose. */
export function blobAddress(purpose, blob) {
  URL.revokeObjectURL(addresses.get(purpose));
  return addresses.set(purpose, URL.createObjectURL(blob)).get(purpose);
}

/** A button that saves a reply as a file, since a link could not carry the key. */
export function downloadButton(text, path, name, accept) {
  const save = async () => {
    const blob = await (await send("GET", path(), null, accept)).blob();
    html.a({ href: blobAddress("download", blob), download: name }).click();
  };
  return button(text, () => progress.show(`Preparing ${name}…`, save));
}

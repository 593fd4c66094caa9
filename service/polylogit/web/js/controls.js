// The pieces that views are made of.

import { fill, html } from "./dom.js";

export const hint = (...text) => html.p({ class: "hint" }, text);

export const panel = (title, ...content) => html.section({ class: "panel" }, html.h2(title), content);

export const field = (name, control) => html.label({ class: "field" }, html.span(name), control);

export const button = (text, onclick, attributes) =>
  html.button({ type: "button", onclick, ...attributes }, text);

export const submit = (text, attributes) => html.button({ class: "primary", ...attributes }, text);

export const badge = (text, kind = "") => html.span({ class: `badge ${kind}` }, text);

export const waiting = (text) => html.p({ class: "waiting", role: "status" }, text);

export const notice = (kind, ...content) =>
  html.div({ class: `notice ${kind}`, role: kind === "error" ? "alert" : null }, content);

export const warnings = (texts) => texts.map((text) => notice("warning", text));

export const stat = (name, value, ...notes) =>
  html.div(
    { class: "stat" },
    html.dt(name),
    html.dd({ class: "value" }, value),
    notes.map((note) => note && html.dd(note)),
  );

/** `choices` are pairs of a value and its text. */
export const select = (choices, chosen, attributes = {}) =>
  html.select(
    attributes,
    choices.map(([value, text]) => html.option({ value, selected: value === chosen }, text)),
  );

export function form(action, ...content) {
  const onsubmit = (event) => {
    event.preventDefault();
    action();
  };
  return html.form({ onsubmit }, content);
}

/** Each row starts with its heading. On a phone a row is a block, whose cells are named by `data-name`. */
export function table(kind, names, rows) {
  const row = ([heading, ...cells]) =>
    html.tr(
      html.th({ scope: "row" }, heading),
      cells.map((cell, at) => html.td({ "data-name": names[at + 1] }, cell)),
    );
  const head = html.thead(html.tr(names.map((name) => html.th({ scope: "col" }, name))));
  return html.table({ class: kind }, head, html.tbody(rows.map(row)));
}

/**
 * A place for what is being fetched. `show` waits for `make`, and then shows its result or its error.
 * What is there stays, dimmed, in the meantime, and only the latest call has its say.
 */
export function outlet(element = html.div({ class: "stack", "aria-live": "polite" })) {
  let latest;
  async function show(text, make) {
    const turn = (latest = Symbol());
    if (!element.querySelector(":scope > :not(.notice)")) fill(element, waiting(text));
    element.ariaBusy = "true";
    const content = await make().catch((error) =>
      notice(
        "error",
        html.span(error.message),
        button("Try again", () => show(text, make)),
      ),
    );
    if (turn !== latest) return;
    const focused = element.contains(document.activeElement) && document.activeElement.id;
    fill(element, content).ariaBusy = null;
    if (focused) document.getElementById(focused)?.focus();
  }
  return { element, show };
}

/** A dialog, and whether the user agreed. */
export function ask(title, agree, ...content) {
  const buttons = html.div(
    { class: "row" },
    submit(agree),
    button("Cancel", () => dialog.close()),
  );
  const dialog = html.dialog(
    { "aria-label": title },
    form(() => dialog.close("yes"), html.h2(title), content, buttons),
  );
  document.body.append(dialog);
  dialog.showModal();
  addEventListener("hashchange", () => dialog.close(), { once: true });
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}

export function dropZone(prompt, take) {
  const title = html.strong(prompt);
  const advice = html.span(
    { class: "hint" },
    "Drop it here, or click to choose. CSV, Excel (.xlsx) or Parquet.",
  );
  const input = html.input({ type: "file", class: "unseen", onchange: () => chosen(input.files[0]) });
  const hover = (over) => (event) => {
    event.preventDefault();
    zone.classList.toggle("over", over);
    if (event.type === "drop") chosen(event.dataTransfer.files[0]);
  };
  const events = { ondragover: hover(true), ondragleave: hover(false), ondrop: hover(false) };
  const zone = html.label({ class: "drop", ...events }, input, title, advice);

  function chosen(file) {
    if (!file || input.disabled) return;
    fill(title, file.name);
    fill(advice, "Drop another file here, or click to choose.");
    zone.classList.add("filled");
    input.value = ""; // so that the same file, once mended, can be chosen again
    take(file);
  }
  return zone;
}

const addresses = new Map();

/** An address for fetched bytes. It frees the bytes that last had this purpose. */
export function blobAddress(purpose, blob) {
  URL.revokeObjectURL(addresses.get(purpose));
  return addresses.set(purpose, URL.createObjectURL(blob)).get(purpose);
}

// The pieces that views are made of.

import { fill, html, svg } from "./dom.js";
import { count } from "./format.js";
import { inPageWords } from "./words.js";

const SHOWN_AT_ONCE = 10;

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

export const warnings = (texts) => texts.map((text) => notice("warning", inPageWords(text)));

export const choice = (input, text, note) =>
  html.label({ class: "choice" }, input, html.span(text, note && html.small(` (${note})`)));

/** Pairs of a name and its value. One without a value is left out. */
export const facts = (pairs) =>
  html.dl(
    { class: "facts" },
    pairs.map(([name, value]) => value && [html.dt(name), html.dd(value)]),
  );

/** A bar between two places on a scale from 0 to 1. */
export const bar = (from, to, kind, ...marks) =>
  svg.svg(
    { class: "bar", "aria-hidden": "true" },
    svg.rect({ class: kind, x: `${100 * from}%`, y: 3, width: `${100 * (to - from)}%`, height: 14 }),
    marks,
  );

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

/** A list of tests. A long one shows its first few, with a box to find the others. */
export function findable(names, render) {
  if (names.length <= SHOWN_AT_ONCE) return render(names);
  const list = html.div({ class: "stack" });
  const box = html.input({ type: "search", oninput: () => show(SHOWN_AT_ONCE) });

  function show(most) {
    const found = names.filter((name) => name.toLowerCase().includes(box.value.trim().toLowerCase()));
    const more = () => {
      show(5 * most);
      [...list.querySelectorAll("tbody tr")][most].querySelector("input, button")?.focus();
    };
    fill(
      list,
      found.length ? render(found.slice(0, most)) : hint("No test has such a name."),
      found.length > most && html.div(button(`Show more of ${count(found.length, "test")}`, more)),
    );
  }
  show(SHOWN_AT_ONCE);
  return [field("Find a test", box), list];
}

/**
 * A place for what is being fetched. `show` waits for `make`, and then shows its result or its error.
 * What is there stays, dimmed, in the meantime, and only the latest call has its say.
 * `answer` is for what the user has just asked for, and also scrolls that into view.
 */
export function outlet(element = html.div({ class: "stack", "aria-live": "polite" })) {
  let latest;
  async function show(text, make, reveal = false) {
    const turn = (latest = Symbol());
    if (!element.querySelector(":scope > :not(.notice)")) fill(element, waiting(text));
    element.ariaBusy = "true";
    const content = await make().catch((error) =>
      notice(
        "error",
        html.span(error.message),
        button("Try again", () => show(text, make, reveal)),
      ),
    );
    if (turn !== latest) return;
    const focused = element.contains(document.activeElement) && document.activeElement.id;
    fill(element, content).ariaBusy = null;
    if (focused) document.getElementById(focused)?.focus({ preventScroll: reveal });
    if (reveal) element.firstElementChild?.scrollIntoView({ block: "nearest" });
  }
  return { element, show, answer: (text, make) => show(text, make, true) };
}

/** For what a button has set going. It stays in view wherever the button is, and outlasts a refreshed view. */
export const progress = outlet(document.getElementById("progress"));

/** Buttons that turn the pages of a list that has the newest first. `total` is null if it is not known. */
export function pager(name, offset, size, total, show) {
  const last = total ?? Infinity;
  const turn = (text, to) =>
    button(text, () => show(to), { id: `${name}-${text}`, disabled: to < 0 || to >= last });
  return (
    last > size && html.div({ class: "row" }, turn("Newer", offset - size), turn("Older", offset + size))
  );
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
  // What it says may not hold for the next view.
  addEventListener("leave", () => dialog.close(), { once: true });
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}

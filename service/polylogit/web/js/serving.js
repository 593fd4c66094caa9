// Which version is live. That can change at any time from elsewhere, so it is read again before it is said.

import { all } from "./api.js";
import { field, hint, notice } from "./controls.js";
import { html } from "./dom.js";
import { recall, remember } from "./memory.js";
import { modelPlace } from "./places.js";
import { inPageWords } from "./words.js";

const POLL_MS = 5000;
const watchers = new Map();
let polling = false;

/** Call `read` with each fresh list of models, while `element` is on the page. */
export const onModels = (element, read) => watchers.set(element, read);

export const differ = (one, other) => JSON.stringify(one) !== JSON.stringify(other);

export async function readModels() {
  const models = await all("models", "models").catch((problem) => {
    polling &&= problem.lost; // A key that was declined is not asked for over and over.
    throw problem;
  });
  polling = true;
  for (const [element, read] of watchers) {
    if (element.isConnected) read(models);
    else watchers.delete(element);
  }
  return models;
}

export const readEntry = async (name) => (await readModels()).find((entry) => entry.name === name);

function poll() {
  // A failure is reported by whatever the user does next.
  if (polling && !document.hidden) readModels().catch(() => {});
}
setInterval(poll, POLL_MS);
addEventListener("focus", poll);

export function beforeNewVersion({ name, serving, aliases }) {
  if (aliases.production) {
    return hint(
      `Stations that ask for “${name}” keep ${serving}, which is in production, until you promote the new version.`,
    );
  }
  const promote = html.a({ href: modelPlace(name, "versions") }, "promote the current version");
  return notice(
    "warning",
    html.span(
      html.strong("The new version goes live at once"),
      ` for stations that ask for “${name}”, because none is in production, unless it drops a limit or reads the scores differently. To prevent that, first `,
      promote,
      ".",
    ),
  );
}

export function afterNewVersion(id, serving) {
  const effect =
    serving === id ? "now get this version" : `still get ${serving}; promote this one under Versions`;
  return `Saved as ${id}. Stations that ask for “${id.split(":")[0]}” ${effect}.`;
}

export const changeList = (changes) =>
  html.ul(
    { class: "changes" },
    changes.map((text) => html.li(inPageWords(text))),
  );

/** How a version differs from the live one, starting with what the gate would stop. */
export function differences({ live, changes, gated }) {
  const others = changes.filter((text) => !gated.includes(text));
  return [
    gated.length > 0 &&
      notice(
        "warning",
        html.div(`Beside ${live}, which is live, this could let bad parts pass:`, changeList(gated)),
      ),
    others.length > 0 &&
      html.div(gated.length ? "Also:" : live && `Beside ${live}, which is live:`, changeList(others)),
    changes.length === 0 && hint(`It decides as ${live} does, which is live.`),
  ];
}

/** Who makes a write, and why, for the history. */
export function signature() {
  const by = html.input({ value: recall("by"), maxlength: 200, autocomplete: "name" });
  const note = html.input({ maxlength: 2000, autocomplete: "off" });
  return {
    fields: html.div({ class: "fields" }, field("Note for the history", note), field("Your name", by)),
    read: () => ({ by: remember("by", by.value.trim()), note: note.value.trim() }),
  };
}

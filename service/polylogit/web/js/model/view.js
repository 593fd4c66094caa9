// One model: its heading, and a tab for each thing to do with it.

import { call, modelPath } from "../api.js";
import { badge, notice } from "../controls.js";
import { html } from "../dom.js";
import { modelPlace, trainPlace } from "../places.js";
import { fileTab } from "./file.js";
import { overviewTab } from "./overview.js";
import { partTab } from "./part.js";
import { versionsTab } from "./versions.js";

const TABS = new Map([
  ["", { title: "Overview", content: overviewTab }],
  ["part", { title: "Try a part", content: partTab }],
  ["file", { title: "Decide a file", content: fileTab }],
  ["versions", { title: "Versions" }],
]);

export async function modelView(entry, id, wanted) {
  const tab = TABS.has(wanted) ? wanted : "";
  // A damaged version has no card, and that is just when the list of versions is needed.
  const { card, problem } = await call("GET", modelPath(id)).then(
    (card) => ({ card }),
    (problem) => ({ problem }),
  );
  const link = ([key, { title }]) =>
    html.a({ href: modelPlace(id, key), "aria-current": key === tab && "page" }, title);
  return [
    html.div(
      { class: "heading" },
      html.h1(entry.name, card && [" ", html.span(`version ${card.version}`)]),
      card && standing(card, entry),
      html.a({ class: "button", href: trainPlace(entry.name) }, "Retrain"),
    ),
    html.nav({ class: "tabs", "aria-label": "This model" }, [...TABS].map(link)),
    problem && notice("error", problem.message),
    tab === "versions" ? await versionsTab(entry) : card && TABS.get(tab).content(card, entry),
  ];
}

const standing = ({ id, aliases }, { serving }) => [
  id === serving ? badge("live", "accept") : badge("not live"),
  aliases.map((alias) => badge(alias)),
];

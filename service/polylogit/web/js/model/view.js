// One model: its heading, and a tab for each thing to do with it.

import { call, modelPath } from "../api.js";
import { badge, notice } from "../controls.js";
import { html } from "../dom.js";
import { downloadButton } from "../files.js";
import { lineTab } from "../line/view.js";
import { modelPlace, refresh, trainPlace } from "../places.js";
import { policyTab } from "../policy/editor.js";
import { differ, onModels, readEntry } from "../serving.js";
import { compareTab } from "../versions/compare.js";
import { versionsTab } from "../versions/list.js";
import { evaluateTab } from "./evaluate.js";
import { fileTab } from "./file.js";
import { overviewTab } from "./overview.js";
import { partTab } from "./part.js";
import { testsTab } from "./tests.js";

const TABS = new Map([
  ["line", { title: "Line", content: lineTab }],
  ["", { title: "Overview", content: overviewTab }],
  ["tests", { title: "Tests", content: testsTab }],
  ["policy", { title: "Policy", content: policyTab }],
  ["part", { title: "Try a part", content: partTab }],
  ["file", { title: "Decide a file", content: fileTab }],
  ["evaluate", { title: "Evaluate", content: evaluateTab }],
  ["compare", { title: "Compare", content: compareTab }],
  ["versions", { title: "Versions", content: versionsTab, withoutCard: true }],
]);

/** `address` is a bare name, a version or an alias. */
export async function modelView(entry, address, wanted) {
  const key = TABS.has(wanted) ? wanted : "";
  // A damaged version has no card, and that is just when the list of versions is needed.
  const { card, problem } = await call("GET", modelPath(address)).then(
    (card) => ({ card }),
    (problem) => ({ problem }),
  );
  const heading = html.div(
    { class: "heading" },
    html.h1(entry.name, card && [" ", html.span(`version ${card.version}`)]),
    card && standing(card, entry),
    html.div(
      { class: "row" },
      card &&
        downloadButton("Report", () => modelPath(card.id, "/report"), `${card.name}-${card.version}.html`),
      html.a({ class: "button", href: trainPlace(entry.name) }, "Retrain"),
    ),
  );
  const moved = async () => differ(await readEntry(entry.name), entry);
  const { content, withoutCard } = TABS.get(key);
  const body = (card || withoutCard) && (await content(card, { entry, address, moved }));

  onModels(heading, (models) => {
    const fresh = models.find(({ name }) => name === entry.name);
    const other = fresh?.serving && fresh.serving !== entry.serving;
    if (differ(fresh, entry)) refresh(other && `${fresh.serving} has gone live since this view was opened.`);
  });
  const link = ([tab, { title }]) =>
    html.a({ href: modelPlace(address, tab), "aria-current": tab === key && "page" }, title);
  return [
    heading,
    html.nav({ class: "tabs", "aria-label": "This model" }, [...TABS].map(link)),
    problem && notice("error", problem.message),
    body,
  ];
}

const standing = ({ id, aliases }, { serving }) => [
  id === serving ? badge("live", "accept") : badge("not live"),
  aliases.map((alias) => badge(alias)),
];

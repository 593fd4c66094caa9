// Comparing versions, and choosing the one in production.

import { all, modelPath } from "../api.js";
import { badge, button, hint, table } from "../controls.js";
import { html } from "../dom.js";
import { date, figure, percent, threshold, UNKNOWN, whole } from "../format.js";
import { rateCell } from "../model/rates.js";
import { modelPlace } from "../places.js";
import { historyPanel } from "./history.js";
import { changeProduction } from "./promotion.js";

const NAMES = [
  "Version",
  "Parts",
  "Degree",
  "Threshold",
  "Escapes",
  "Overkill",
  "Review",
  "AUC",
  "Production",
];

export async function versionsTab(_, { entry: { name, serving, aliases } }) {
  const versions = await all(modelPath(name, "/versions"), "versions");
  const live = versions.find(({ id }) => id === serving);

  function promotion({ id, version, error }) {
    if (version === aliases.production) return badge("production");
    if (error) return html.small(error);
    const [text, action] =
      version < live?.version ? ["Roll back", `Roll back to ${id}`] : ["Promote", `Promote ${id}`];
    return button(text, () => changeProduction(action, name, version), { "aria-label": action });
  }

  const follow = "Follow the newest version";
  return [
    aliases.production
      ? html.p(
          `Stations that ask for “${name}” get version ${aliases.production}, whatever is trained later. `,
          button(follow, () => changeProduction(follow, name), { class: "plain" }),
        )
      : html.p(
          `Stations that ask for “${name}” get the newest version as soon as it is saved. Promote one to hold them to it.`,
        ),
    html.div(
      { class: "panel" },
      table(
        "versions",
        NAMES,
        versions.map((entry) => [...cells(entry, serving), promotion(entry)]),
      ),
    ),
    hint(
      "Each version’s rates are from its own held-out parts, with 95% bounds. Where bounds overlap, a difference may be chance.",
    ),
    historyPanel(name),
  ];
}

function cells({ id, version, aliases, created_at, rows, degree, policy, validation }, serving) {
  return [
    [
      html.a({ href: modelPlace(id) }, `Version ${version}`),
      id === serving && badge("live", "accept"),
      aliases.filter((alias) => alias !== "production").map((alias) => badge(alias)),
      created_at && html.small(date(created_at)),
    ],
    whole(rows),
    degree ?? UNKNOWN,
    [
      policy ? threshold(policy.threshold) : UNKNOWN,
      policy?.reject_below < policy?.threshold && html.small(`review from ${threshold(policy.reject_below)}`),
    ],
    rateCell(validation?.escape_rate),
    rateCell(validation?.overkill_rate),
    percent(validation?.review_rate),
    figure(validation?.auc, 3),
  ];
}

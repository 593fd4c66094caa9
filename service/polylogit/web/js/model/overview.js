// Reading a model: how often it errs, where it accepts, and what it is made of.

import { modelPath, send } from "../api.js";
import { blobAddress, field, hint, outlet, panel, select, stat, warnings } from "../controls.js";
import { html } from "../dom.js";
import { bounds, count, date, figure, percent } from "../format.js";
import { tradeOffPanel } from "./trade-off.js";

const REMEDIES = {
  review: "sent to review",
  reject: "rejected",
  extrapolate: "judged by the bare model",
  impute: "filled with the median",
};

export const overviewTab = (card, entry) => [
  warnings(card.warnings),
  rates(card.validation),
  html.div({ class: "pair" }, plotPanel(card), tradeOffPanel(card, entry)),
  html.div(
    { class: "pair" },
    panel("Training", facts(training(card))),
    panel("Policy", facts(policy(card.policy))),
  ),
];

function rates(validation) {
  if (!validation) return hint("This version was not validated, so its escapes and overkill are not known.");
  const rate = (name, meaning, given) =>
    stat(name, percent(given?.value), meaning, given && `95% bounds: ${bounds(given.low, given.high)}`);
  return html.dl(
    { class: "stats" },
    rate("Escapes", "of bad parts are accepted", validation.escape_rate),
    rate("Overkill", "of good parts are rejected", validation.overkill_rate),
    stat("Review", percent(validation.review_rate), "of all parts need a second look"),
  );
}

function plotPanel({ id, features }) {
  const plot = outlet(html.div({ class: "plot" }));
  const choices = [["", "Most influential"], ...features.map((name) => [name, name])];
  const axes = { x: select(choices, "", { onchange: draw }), y: select(choices, "", { onchange: draw }) };

  function draw() {
    const query = new URLSearchParams(
      Object.entries(axes)
        .filter(([, axis]) => axis.value)
        .map(([name, axis]) => [name, axis.value]),
    );
    plot.show("Drawing…", async () => {
      const image = await (await send("GET", modelPath(id, `/plot?${query}`))).blob();
      const alt = `The training parts of ${id}, and the region in which it accepts`;
      return html.img({ src: blobAddress("plot", image), alt });
    });
  }
  draw();
  const pickers =
    features.length > 2 && html.div({ class: "fields" }, field("Across", axes.x), field("Up", axes.y));
  return panel("Where it accepts", pickers, plot.element);
}

const facts = (pairs) =>
  html.dl(
    { class: "facts" },
    pairs.map(([name, value]) => value && [html.dt(name), html.dd(value)]),
  );

const training = ({ training: { rows, accepted }, validation, ...card }) => [
  ["Saved", date(card.created_at)],
  ["Parts", `${count(rows, "part")}, ${percent(accepted / rows)} good`],
  ["Features", card.features.join(", ")],
  [
    "Left out",
    Object.entries(card.ignored)
      .map(([name, why]) => `${name} (${why})`)
      .join(", "),
  ],
  ["Good means", `${card.label ?? "label"} is ${card.labels.accept.join(" or ")}`],
  ["Model", `degree ${card.degree}, ${count(card.terms.length, "term")}, lambda ${figure(card.lambda, 3)}`],
  ["Validation", validation && `${validation.method}; AUC ${figure(validation.auc, 3)}`],
];

function policy({ threshold, reject_below, costs, limits, out_of_range, missing }) {
  const limit = ([name, [low, high]]) =>
    html.div([low, name, high].filter((part) => part != null).join(" ≤ "));
  return [
    ["Accept", `at a probability of ${figure(threshold)} or more`],
    ["Reject", `below ${figure(reject_below)}`],
    [
      "Costs",
      costs &&
        Object.entries(costs)
          .filter(([, cost]) => cost != null)
          .map((pair) => pair.join(" "))
          .join(", "),
    ],
    ["Hard limits", Object.keys(limits).length ? Object.entries(limits).map(limit) : "none"],
    ["Out of range", REMEDIES[out_of_range]],
    ["Missing score", REMEDIES[missing]],
  ];
}

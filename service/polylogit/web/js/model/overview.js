// Reading a model: how often it errs, where it accepts, and what it is made of.

import { facts, panel, warnings } from "../controls.js";
import { html } from "../dom.js";
import { count, date, figure, listing, percent, range, threshold, whole } from "../format.js";
import { tradeOffPanel } from "../policy/trade-off.js";
import { inPageWords, REMEDIES } from "../words.js";
import { plotPanel } from "./plot.js";
import { rates } from "./rates.js";

export const overviewTab = (card) => [
  warnings(card.warnings),
  rates(card.validation),
  html.div({ class: "pair" }, plotPanel(card), tradeOffPanel(card)),
  html.div({ class: "pair" }, panel("Training", facts(training(card))), panel("Policy", facts(policy(card)))),
];

const caught = ({ limits, checks, model }) =>
  `${whole(limits)} stopped by the hard limits, ${whole(checks)} by the checks and ${whole(model)} by the model`;

const training = ({ training: { rows, accepted }, validation, ...card }) => [
  ["Saved", [date(card.created_at), card.by && ` by ${card.by}`]],
  ["Note", card.note],
  ["From", listing(card.source)],
  ["Parts", `${count(rows, "part")}, ${percent(accepted / rows)} good`],
  ["Features", listing(card.features)],
  ["Left out", listing(Object.entries(card.ignored).map(([name, why]) => `${name} (${inPageWords(why)})`))],
  ["Good means", `${card.label ?? "label"} is ${card.labels.accept.join(" or ")}`],
  [
    "Model",
    `${card.basis === "piecewise" ? "piecewise" : `degree ${card.degree}`}, ${count(card.terms.length, "term")}, lambda ${figure(card.lambda, 3)}`,
  ],
  ["Validation", validation && `${validation.method}; AUC ${figure(validation.auc, 3)}`],
  ["Bad parts", validation?.caught && caught(validation.caught)],
];

function policy({ units, policy: { costs, limits, out_of_range, missing, automatic, ...given } }) {
  const limited = Object.entries(limits).map(([name, ends]) => `${name}: ${range(ends, units[name], 15)}`);
  return [
    ["Accept", `at a probability of ${threshold(given.threshold)} or more${automatic ? " (automatic)" : ""}`],
    ["Reject", `below ${threshold(given.reject_below)}`],
    [
      "Costs",
      costs &&
        Object.entries(costs)
          .filter(([, cost]) => cost != null)
          .map((pair) => pair.join(" "))
          .join(", "),
    ],
    ["Hard limits", listing(limited, 8) || "none"],
    ["Out of range", REMEDIES[out_of_range]],
    ["Missing score", REMEDIES[missing]],
  ];
}

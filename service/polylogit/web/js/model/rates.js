// How often a version errs.

import { hint, stat, table } from "../controls.js";
import { html } from "../dom.js";
import { bounds, count, percent, whole } from "../format.js";

const OUTCOMES = { accept: "Accepted", reject: "Rejected", review: "For review" };

/** `expected` has each decision's share in validation. */
export function decisionStats(counts, expected) {
  const total = counts.accept + counts.reject + counts.review;
  return Object.entries(OUTCOMES).map(([decision, name]) =>
    stat(
      name,
      whole(counts[decision]),
      total > 0 && `${percent(counts[decision] / total)} of ${count(total, "part")}`,
      expected && `${percent(expected[decision])} in validation`,
    ),
  );
}

export const rateCell = (rate) => [percent(rate?.value), rate && html.small(bounds(rate.low, rate.high))];

export function rates(validation) {
  if (!validation) return hint("This version was not validated, so its escapes and overkill are not known.");
  const { escape_rate, overkill_rate, review_rate, dppm } = validation;
  const rate = (name, meaning, given, text = percent) =>
    stat(name, text(given?.value), meaning, given && `95% bounds: ${text(given.low)} to ${text(given.high)}`);
  return html.dl(
    { class: "stats" },
    rate("Escapes", "of bad parts are accepted", escape_rate),
    rate("Overkill", "of good parts are rejected", overkill_rate),
    stat("Review", percent(review_rate), "of all parts need a second look"),
    dppm && rate("DPPM", "bad in a million accepted", dppm, (parts) => whole(Math.round(parts))),
  );
}

/** Pairs of a heading and its validation, side by side. */
export const rateTable = (rows) =>
  table(
    "figures",
    ["Version", "Escapes", "Overkill", "Review"],
    rows.map(([heading, validation]) => [
      heading,
      rateCell(validation?.escape_rate),
      rateCell(validation?.overkill_rate),
      percent(validation?.review_rate),
    ]),
  );

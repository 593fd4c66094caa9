// A policy as the text of the editor's controls, and back.

import { typedNumber } from "../format.js";
import { differ } from "../serving.js";

export const NUMBERS = {
  thresholds: { threshold: "Accept from", reject_below: "Reject below" },
  costs: { escape: "Cost of an escape", overkill: "Cost of overkill", review: "Cost of a review" },
};

export const limitKey = (end, feature) => `${end} limit of ${feature}`;

export function asTyped({ automatic, costs, limits, ...rest }) {
  const ends = Object.entries(limits).flatMap(([feature, [low, high]]) => [
    [limitKey("Low", feature), low],
    [limitKey("High", feature), high],
  ]);
  const rule = automatic ? "automatic" : costs ? "costs" : "thresholds";
  const fields = [...Object.entries({ rule, ...rest, ...costs }), ...ends];
  return Object.fromEntries(fields.map(([key, value]) => [key, `${value ?? ""}`]));
}

/** What was typed, as groups of the policy's fields. */
function asFields(typed, scores) {
  const number = (key, name = key) => typedNumber(name, typed[key] ?? "");
  const numbers = Object.entries(NUMBERS[typed.rule] ?? {}).map(([key, name]) => {
    if (key !== "review" && number(key, name) === null) throw new RangeError(`“${name}” needs a number.`);
    return [key, number(key, name)];
  });
  const given = Object.fromEntries(numbers);
  const limits = scores
    .map((feature) => [feature, ["Low", "High"].map((end) => number(limitKey(end, feature)))])
    .filter(([, ends]) => ends.some((end) => end !== null));
  return [
    { automatic: { automatic: true }, thresholds: given, costs: { costs: given } }[typed.rule],
    { limits: Object.fromEntries(limits) },
    { out_of_range: typed.out_of_range },
    { missing: typed.missing },
  ];
}

/** Only what differs is sent, so that the rest does not count as chosen by a person. */
export function asChange(stored, typed, scores) {
  const before = asFields(stored, scores);
  return Object.assign({}, ...asFields(typed, scores).filter((group, at) => differ(group, before[at])));
}

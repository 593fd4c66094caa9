// Why a part got its decision, with the numbers behind that.

import { range, threshold } from "../format.js";

/** `scores` is a map from each feature to the part's score, and `card` is of the version that decided. */
export function reasonOf({ decision, reason }, scores, { policy, units }, ranges) {
  const [accept, reject] = [policy.threshold, policy.reject_below].map(threshold);
  if (!reason) {
    return decision === "accept"
      ? `Parts are accepted from a probability of ${accept}.`
      : `Parts are rejected below a probability of ${reject}.`;
  }
  const [kind, ...rest] = reason.split(":");
  const name = rest.join(":");
  const score = `“${name}” is ${[scores.get(name), units[name]].join(" ").trim()}`;
  const reasons = {
    limit: () => `${score}, which breaks its hard limit: ${range(policy.limits[name], units[name], 15)}.`,
    missing: () => `“${name}” is empty, or could not be read.`,
    out_of_range: () =>
      `“${name}” lies far beyond the parts that the model learnt from: it is ${scores.get(name)}, ` +
      `and they had ${range([ranges[name].low, ranges[name].high], units[name])}.`,
    unseen_category: () => `“${name}” has a value that training never saw.`,
    unusual_combination: () => "Each score is in range, but no training part had them together like this.",
    overflow: () => "The scores are too large to compute with.",
    tester: () => "The tester marked this part as failed or aborted.",
    uncertain: () => `That lies in the review band, from ${reject} to ${accept}.`,
  };
  return reasons[kind]?.() ?? reason;
}

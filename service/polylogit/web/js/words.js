// The service names options as a program gives them. Here they become the page's own words and controls.

export const ROLE_NAMES = {
  keep: "Score",
  optional: "Optional score",
  categorical: "Category",
  label: "Verdict",
  id: "Identifier",
  group: "Lot or wafer",
  sample_weight: "Row weight",
  ignore: "Left out",
};

export const DECISIONS = { accept: "Accept", review: "Review", reject: "Reject" };

export const REMEDIES = {
  review: "sent to review",
  reject: "rejected",
  extrapolate: "judged by the bare model",
  impute: "filled with the median",
};

const CHECKS = { missing: "A part that lacks a score", out_of_range: "A part that is out of range" };
const ROLE = new RegExp(`\\b(?:with|in|as) (${Object.keys(ROLE_NAMES).join("|")})\\b(?:=[^,.;]*)?`, "g");
const PHRASES = [
  [ROLE, (_, option) => `as “${ROLE_NAMES[option]}” under Use`],
  [/ \((?:missing|out_of_range): \w+\)/g, ""],
  [
    /It sets (missing|out_of_range) to (\w+) in place of (\w+)/g,
    (_, check, now, before) => `${CHECKS[check]} is ${REMEDIES[now]}, not ${REMEDIES[before]}`,
  ],
  [/neither accept_label nor reject_label/g, "neither good nor bad"],
  [/reject_label can leave it out/g, "such parts can be left out under Check the columns"],
  [/; and more in limits_not_taken/g, "; the report lists the others"],
  [/; choose some with features, or raise/g, "; leave some out, or raise"],
  [/\baccept_label\b/g, "the value that means good"],
  [/\breject_label\b/g, "the value that means bad"],
  [/\breject_below\b/g, "threshold for rejecting"],
];
// Names from the user's file stand in quotes, and are never reworded.
const QUOTED = /("[^"]*")/;
const CLAUSE = /(?:"[^"]*"|[^.;]|[.;](?! |$))+[.;]? ?/g;
const OPTION = new RegExp(`^Say |\\w=|\\{|\\b(?:accept|reject)_label\\b|${ROLE.source}`);

const reworded = (text) => PHRASES.reduce((result, [phrase, words]) => result.replace(phrase, words), text);

export const inPageWords = (text) =>
  text
    .split(QUOTED)
    .map((part, at) => (at % 2 ? part : reworded(part)))
    .join("");

/** A question up to where it says which option answers it: on the page, a control does. */
export function causeOf(question) {
  const clauses = question.match(CLAUSE);
  const remedy = clauses.findIndex((clause) => OPTION.test(clause.replace(/"[^"]*"/g, "")));
  return clauses
    .slice(0, remedy < 0 ? undefined : remedy)
    .join("")
    .replace(/; $/, ".");
}

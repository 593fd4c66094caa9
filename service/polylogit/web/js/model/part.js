// Trying one part: its decision, the reason, and what each test contributed.

import { call } from "../api.js";
import { field, form, hint, outlet, panel, select, submit } from "../controls.js";
import { html, svg } from "../dom.js";
import { bounds, percent, signed } from "../format.js";

const VERDICTS = { accept: "Accept", reject: "Reject", review: "Review" };
const REASONS = {
  limit: (name) => `“${name}” breaks a hard limit.`,
  missing: (name) => `“${name}” is empty, or is not a plain number such as 0.25.`,
  out_of_range: (name) => `“${name}” lies far beyond the parts that the model learnt from.`,
  unseen_category: (name) => `“${name}” has a value that training never saw.`,
  unusual_combination: () => "Each score is in range, but no training part had them together like this.",
  overflow: () => "The scores are too large to compute with.",
  uncertain: () => "The probability lies in the review band, between the two thresholds.",
};

export function partTab(card) {
  const categories = new Map(Object.entries(card.categories));
  const inputs = card.features.map((name) =>
    categories.has(name)
      ? select(categories.get(name).map((level) => [level, level]))
      : html.input({ autocomplete: "off", spellcheck: "false" }),
  );
  const result = outlet();
  // A decision never stays beside scores that it was not made for.
  const clear = () =>
    result.show("", async () => hint("Type a part’s scores and press Decide to see its decision, and why."));
  clear();

  function decide() {
    const request = {
      model: card.id,
      scores: inputs.map(({ value }) => value.trim() || null),
      explain: true,
    };
    result.show("Deciding…", async () => explained(await call("POST", "predict", request), card.policy));
  }
  const fields = html.div(
    { class: "fields", oninput: clear },
    card.features.map((name, at) => field(name, inputs[at])),
  );
  return html.div(
    { class: "pair even" },
    panel("Scores", form(decide, fields, html.div(submit("Decide")))),
    panel("Decision", result.element),
  );
}

function explained({ decision, probability, reason, interval, baseline, contributions }, policy) {
  const [kind, ...name] = reason?.split(":") ?? [];
  const byThreshold =
    decision === "accept"
      ? `The threshold for accepting is ${percent(policy.threshold)}.`
      : `Parts below ${percent(policy.reject_below)} are rejected.`;
  return [
    html.p({ class: `verdict ${decision}` }, VERDICTS[decision]),
    html.p(
      probability != null && [
        "The probability that it is good is ",
        html.strong(percent(probability)),
        interval ? ` (95% bounds: ${bounds(...interval)}). ` : ". ",
      ],
      reason ? (REASONS[kind]?.(name.join(":")) ?? reason) : byThreshold,
    ),
    contributions && [
      html.h3("What each test contributes"),
      bars(Object.entries(contributions)),
      hint(
        `In log-odds, from ${signed(baseline)} for a part with median scores. Left is towards bad, right towards good.`,
      ),
    ],
  ];
}

function bars(shares) {
  const largest = Math.max(1, ...shares.map(([, share]) => Math.abs(share)));
  const row = ([name, share]) => {
    const width = (50 * Math.abs(share)) / largest;
    const bar = svg.svg(
      { "aria-hidden": "true" },
      svg.rect({
        class: share < 0 ? "reject" : "accept",
        x: `${share < 0 ? 50 - width : 50}%`,
        y: 3,
        width: `${width}%`,
        height: 14,
      }),
      svg.line({ x1: "50%", x2: "50%", y2: "100%" }),
    );
    return [html.dt(name), html.dd(bar, html.span(signed(share)))];
  };
  return html.dl(
    { class: "bars" },
    shares.sort(([, one], [, other]) => Math.abs(other) - Math.abs(one)).map(row),
  );
}

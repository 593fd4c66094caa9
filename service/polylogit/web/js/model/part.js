// Trying one part: its decision, the reason, and what each test contributed.

import { call, modelPath } from "../api.js";
import { bar, button, field, form, hint, notice, outlet, panel, select, submit } from "../controls.js";
import { html, svg } from "../dom.js";
import { bounds, count, listing, measure, percent, range, signed, typedNumber } from "../format.js";
import { recall, remember } from "../memory.js";
import { DECISIONS } from "../words.js";
import { reasonOf } from "./reasons.js";

const MOST_BARS = 12;
const MOST_IN_FULL = 12; // more fields would push the Decide button out of sight

export async function partTab(card, { moved }) {
  const { ranges } = await call("GET", modelPath(card.id, "/ranges"));
  const key = `part:${card.name}`;
  const typed = new Map(recall(key)?.typed);
  const categories = new Map(Object.entries(card.categories));
  const inputs = card.features.map((name, at) =>
    categories.has(name)
      ? select(
          categories.get(name).map((level) => [level, level]),
          typed.get(name),
          { id: `score-${at}` },
        )
      : html.input({
          id: `score-${at}`,
          value: typed.get(name),
          placeholder: range([ranges[name].low, ranges[name].high], card.units[name], 3),
          autocomplete: "off",
          spellcheck: "false",
        }),
  );
  const result = outlet();
  const keep = (asked) =>
    remember(key, { asked, typed: card.features.map((name, at) => [name, inputs[at].value]) });

  /** A decision never stays beside scores that it was not made for. */
  function clear() {
    keep(false);
    result.show("", async () => hint("Type a part’s scores and press Decide to see its decision, and why."));
  }

  function typical() {
    card.features.forEach((name, at) => {
      inputs[at].value = categories.has(name) ? ranges[name].typical : measure(ranges[name].typical);
    });
    clear();
  }

  async function decision() {
    const score = (name, at) =>
      categories.has(name) ? inputs[at].value : typedNumber(`“${name}”`, inputs[at].value);
    let scores;
    try {
      scores = card.features.map(score);
    } catch (error) {
      return notice("error", error.message);
    }
    const reply = await call("POST", "predict", { model: card.id, scores, explain: true, record: false });
    return explained(reply, new Map(card.features.map((name, at) => [name, scores[at]])), card, ranges);
  }

  function decide() {
    keep(true);
    // If another version has gone live, the view is built anew, and then decides.
    result.answer("Deciding…", async () => !(await moved()) && decision());
  }

  if (recall(key)?.asked) result.answer("Deciding…", decision);
  else clear();
  const fields = html.div(
    { class: `fields ${inputs.length > MOST_IN_FULL ? "scrolls" : ""}`, oninput: clear },
    card.features.map((name, at) => field(name, inputs[at])),
  );
  const buttons = html.div(
    { class: "row" },
    submit("Decide", { id: "decide" }),
    button("Fill in a typical part", typical),
  );
  return html.div(
    { class: "pair even" },
    panel("Scores", form(decide, fields, buttons)),
    panel("Decision", result.element),
  );
}

function explained(reply, scores, card, ranges) {
  const { model, decision, probability, interval, baseline, contributions } = reply;
  const empty = card.features.filter((name) => scores.get(name) === null && !card.optional.includes(name));
  return [
    html.div(
      html.p({ class: `verdict ${decision}` }, DECISIONS[decision]),
      html.p(
        probability != null && [
          "The probability that it is good is ",
          html.strong(percent(probability)),
          interval ? ` (95% bounds: ${bounds(...interval)}). ` : ". ",
        ],
        reasonOf(reply, scores, card, ranges),
      ),
      html.small(`Decided by ${model}, as a trial that is not recorded.`),
    ),
    card.policy.missing === "impute" &&
      empty.length > 0 &&
      notice(
        "warning",
        `This version fills each empty score with its training median, here ${listing(
          empty.map((name) => `“${name}”`),
          5,
        )}.`,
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

function bars(all) {
  all.sort(([, one], [, other]) => Math.abs(other) - Math.abs(one));
  const shown = Math.min(MOST_BARS, all.filter(([, share]) => share !== 0).length || Infinity);
  const [shares, rest] = [all.slice(0, shown), all.slice(shown)];
  if (rest.length)
    shares.push([count(rest.length, "other test"), rest.reduce((sum, [, share]) => sum + share, 0)]);
  const largest = Math.max(1, ...shares.map(([, share]) => Math.abs(share)));
  const row = ([name, share]) => {
    const ends = [Math.min(0, share), Math.max(0, share)].map((end) => 0.5 + end / largest / 2);
    const zero = svg.line({ x1: "50%", x2: "50%", y2: "100%" });
    return [
      html.dt(name),
      html.dd({ class: "measured" }, bar(...ends, share < 0 ? "reject" : "accept", zero), signed(share)),
    ];
  };
  return html.dl({ class: "bars" }, shares.map(row));
}

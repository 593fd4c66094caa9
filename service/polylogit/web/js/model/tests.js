// Which tests matter, and how the probability follows each.

import { call, modelPath, query } from "../api.js";
import { axis, chart, legend, shareAxis } from "../chart.js";
import { bar, button, findable, hint, outlet, panel, table } from "../controls.js";
import { html } from "../dom.js";
import { percent, range } from "../format.js";
import { recall, remember } from "../memory.js";
import { DECISIONS } from "../words.js";

export function testsTab(card) {
  const importance = new Map(Object.entries(card.importance ?? {}));
  const share = (name) => importance.get(name) ?? 0;
  const ranked = card.features.toSorted((one, other) => share(other) - share(one));
  const key = `curve:${card.name}`;
  let chosen = ranked.includes(recall(key)) ? recall(key) : ranked[0];
  const curve = outlet();

  async function drawn() {
    const { curves } = await call("GET", modelPath(card.id, `/curves${query({ feature: chosen })}`));
    return curvePanel(curves[0], card.policy);
  }

  function choose(name, pressed) {
    chosen = remember(key, name);
    for (const other of list.querySelectorAll("[aria-pressed]")) other.ariaPressed = other === pressed;
    curve.answer("Drawing…", drawn);
  }

  const row = (name) => [
    button(name, ({ target }) => choose(name, target), {
      class: "plain",
      "aria-pressed": `${name === chosen}`,
    }),
    importance.size > 0 &&
      html.div(
        { class: "measured" },
        bar(0, share(name) / (share(ranked[0]) || 1), "accept"),
        percent(share(name)),
      ),
  ];
  const list = panel(
    "Which tests matter",
    hint("Each test’s share in the model’s answers. Choose one to see its curve."),
    findable(ranked, (shown) => table("importance", ["Test", "Share"], shown.map(row))),
  );
  curve.show("Drawing…", drawn);
  return [
    html.div({ class: "pair even" }, list, html.div({ class: "sticky" }, curve.element)),
    card.formula &&
      html.details(
        { class: "panel" },
        html.summary("The formula, in the scores’ own units"),
        html.pre(card.formula),
      ),
  ];
}

function curvePanel({ feature, unit, scores, probability, decision }, { limits }) {
  const levels = () =>
    table(
      "figures",
      ["Level", "Probability", "Decision"],
      scores.map((level, at) => [level, percent(probability[at]), DECISIONS[decision[at]]]),
    );
  const bands = (pen) =>
    runs(decision).map(([first, last]) =>
      pen.box([scores[first], scores[last + 1] ?? scores[last]], [0, 1], `wash ${decision[first]}`),
    );
  const line = () => [
    chart(
      `The probability that a part is good, along ${feature}`,
      axis(unit ? `${feature} (${unit})` : feature, scores[0], scores.at(-1)),
      shareAxis("Probability that a part is good"),
      (pen) => [bands(pen), pen.line(scores.map((score, at) => [score, probability[at]]))],
    ),
    legend(Object.entries(DECISIONS)),
  ];
  return panel(
    feature,
    typeof scores[0] === "string" ? levels() : line(),
    hint(
      "The other tests are held at their medians.",
      Object.hasOwn(limits, feature) && ` The hard limit is ${range(limits[feature], unit, 15)}.`,
    ),
  );
}

/** The first and last place of each run of equal values. */
function runs(values) {
  const starts = values.flatMap((value, at) => (value === values[at - 1] ? [] : [at]));
  return starts.map((first, at) => [first, (starts[at + 1] ?? values.length) - 1]);
}

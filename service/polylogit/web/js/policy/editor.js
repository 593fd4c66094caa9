// The editor for thresholds, costs, checks and hard limits. It shows the rates before anything is saved.

import { call, modelPath } from "../api.js";
import {
  button,
  choice,
  field,
  findable,
  form,
  hint,
  notice,
  outlet,
  panel,
  select,
  submit,
  table,
  warnings,
} from "../controls.js";
import { html } from "../dom.js";
import { range, threshold } from "../format.js";
import { recall, remember } from "../memory.js";
import { rateTable } from "../model/rates.js";
import { go } from "../places.js";
import { differences } from "../serving.js";
import { REMEDIES } from "../words.js";
import { preview, savePolicy } from "./saving.js";
import { asChange, asTyped, limitKey, NUMBERS } from "./typed.js";

const TYPING_MS = 300;
const RULES = { automatic: "Automatic", thresholds: "Thresholds", costs: "Costs" };
const ADVICE = {
  automatic:
    "A part is accepted if it is no riskier than an untested one, and rejected if it is more likely bad than good.",
  thresholds:
    "Both are probabilities that the part is good, from 0 to 1. A part between the two goes to review.",
  costs:
    "In any one unit; the thresholds with the lowest expected cost follow. Without a cost of review there is no review band.",
};
const CHECKS = {
  out_of_range: ["A part out of range is", ["review", "reject", "extrapolate"]],
  missing: ["A missing score is", ["review", "reject", "impute"]],
};

export async function policyTab(card, { address }) {
  // On the bare name, the service starts from any change that still waits for promotion.
  const [start, { ranges }] = await Promise.all([
    preview(address, {}),
    call("GET", modelPath(card.id, "/ranges")),
  ]);
  const scores = card.features.filter((feature) => !Object.hasOwn(card.categories, feature));
  const stored = asTyped(start.policy);
  // Only the edits are remembered, so that they still apply if another version goes live meanwhile.
  const key = `policy:${address}`;
  const edits = () => recall(key) ?? {};
  const typed = () => ({ ...stored, ...edits() });
  const edited = () => Object.entries(edits()).some(([name, text]) => text !== (stored[name] ?? ""));

  const effect = outlet();
  const save = submit("Save as a new version");
  let timer;

  function edit(name, text) {
    remember(key, { ...edits(), [name]: text });
    effect.element.ariaBusy = "true";
    clearTimeout(timer);
    timer = setTimeout(showEffect, TYPING_MS);
    showControls();
  }

  function showControls() {
    save.disabled = !edited();
    for (const [rule, group] of Object.entries(groups)) group.hidden = rule !== typed().rule;
  }

  const orSayWhy = (make) => async () =>
    make().catch((error) => (error.lost ? Promise.reject(error) : notice("error", error.message)));

  const showEffect = () =>
    effect.show(
      "Working out the rates…",
      orSayWhy(async () =>
        effectOf(start, edited() && (await preview(start.base, asChange(stored, typed(), scores)))),
      ),
    );

  const saveEdits = () =>
    effect.answer(
      "Checking…",
      orSayWhy(async () => {
        const change = asChange(stored, typed(), scores);
        const shown = effectOf(start, await preview(start.base, change));
        savePolicy({ id: start.base, change, title: "Save this policy?", saved: () => remember(key, null) });
        return shown;
      }),
    );

  function discard() {
    remember(key, null);
    go(location.hash);
  }

  const bound = (name) => ({ name, oninput: ({ target }) => edit(name, target.value) });
  const box = (name, attributes) =>
    html.input({ ...bound(name), value: typed()[name], autocomplete: "off", ...attributes });
  const groups = Object.fromEntries(Object.keys(RULES).map((rule) => [rule, ruleFields(rule, box)]));
  const rules = Object.entries(RULES).map(([value, text]) =>
    choice(html.input({ ...bound("rule"), type: "radio", value, checked: value === typed().rule }), text),
  );
  const checks = Object.entries(CHECKS).map(([name, [text, values]]) =>
    field(
      text,
      select(
        values.map((value) => [value, REMEDIES[value]]),
        typed()[name],
        bound(name),
      ),
    ),
  );
  showControls();
  showEffect();

  const editor = html.div(
    { class: "stack" },
    panel(
      "Thresholds",
      html.div({ class: "choices", role: "radiogroup", "aria-label": "How the thresholds are set" }, rules),
      Object.values(groups),
    ),
    panel("Checks", html.div({ class: "fields wide" }, checks)),
    limitsPanel(scores, start.policy.limits, ranges, card.units, box),
  );
  const buttons = html.div({ class: "row" }, save, button("Discard the edits", discard));
  const outcome = html.div({ class: "sticky" }, panel("What it would do", effect.element, buttons));
  return [
    start.base !== card.id &&
      notice("warning", `This starts from ${start.base}, whose policy still waits for promotion.`),
    form(saveEdits, html.div({ class: "pair even" }, editor, outcome)),
  ];
}

const ruleFields = (rule, box) =>
  html.div(
    { class: "stack" },
    NUMBERS[rule] &&
      html.div(
        { class: "fields" },
        Object.entries(NUMBERS[rule]).map(([name, text]) => field(text, box(name))),
      ),
    hint(ADVICE[rule]),
  );

function limitsPanel(scores, limits, ranges, units, box) {
  const row = (feature) => [
    [
      feature,
      html.small(`trained on ${range([ranges[feature].low, ranges[feature].high], units[feature], 4)}`),
    ],
    ...["Low", "High"].map((end) =>
      box(limitKey(end, feature), { "aria-label": limitKey(end, feature), placeholder: "none" }),
    ),
  ];
  const limitedFirst = scores.toSorted(
    (one, other) => Object.hasOwn(limits, other) - Object.hasOwn(limits, one),
  );
  return panel(
    "Hard limits",
    hint("A part beyond a limit is rejected, whatever the model says."),
    findable(limitedFirst, (shown) => table("figures limits", ["Test", "Low", "High"], shown.map(row))),
  );
}

function effectOf(start, changed) {
  const { policy } = changed || start;
  return [
    rateTable([[start.base, start.validation], ...(changed ? [["With the edits", changed.validation]] : [])]),
    html.p(
      `It accepts from ${threshold(policy.threshold)}, and rejects below ${threshold(policy.reject_below)}.`,
    ),
    changed
      ? [warnings(changed.warnings.filter((text) => !start.warnings.includes(text))), differences(changed)]
      : hint(
          "Change anything to see its rates, on held-out parts with 95% bounds. Nothing is stored until you save.",
        ),
  ];
}

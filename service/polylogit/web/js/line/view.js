// The line: first what needs attention, then what it has decided.

import { call, modelPath, query, upload } from "../api.js";
import { field, hint, notice, outlet, panel, select, stat, table, warnings } from "../controls.js";
import { html } from "../dom.js";
import { fileTask } from "../files.js";
import { bounds, count, date, percent, UNKNOWN, whole } from "../format.js";
import { recall, remember } from "../memory.js";
import { decisionStats } from "../model/rates.js";
import { decisionsChart, scoreChart, siteName } from "./charts.js";
import { partsPanel } from "./parts.js";

const POLL_MS = 30_000;
const MOST_ALARMS = 5;
const [FEWEST_CHARTS, MOST_CHARTS] = [2, 6];

export function lineTab(card) {
  const state = outlet(html.div({ class: "stack" }));
  const key = `watched:${card.name}`;
  const scores = card.features.filter((name) => !Object.hasOwn(card.categories, name));

  const show = () =>
    state.show("Loading…", async () => {
      const feature = scores.includes(recall(key)) ? recall(key) : "";
      const monitor = await call("GET", modelPath(card.id, `/monitor${query({ feature })}`));
      if (!monitor.decisions.parts) return idle(card, monitor);
      const choices = [["", "The most moved"], ...scores.map((name) => [name, name])];
      const picker =
        scores.length > FEWEST_CHARTS && select(choices, feature, { id: "watched", onchange: choose });
      return [
        alarmsPanel(monitor),
        html.dl(
          { class: "stats" },
          decisionStats(monitor.decisions, monitor.expected),
          proven(monitor.outcomes),
        ),
        monitor.outcomes.checked > 0 && hint(monitor.outcomes.message),
        html.div(
          { class: "pair" },
          panel("Decisions over time", decisionsChart(monitor)),
          sitesPanel(monitor),
        ),
        scoresPanel(monitor, picker),
      ];
    });

  function choose({ target }) {
    remember(key, target.value);
    show();
  }

  const timer = setInterval(() => {
    if (!state.element.isConnected) clearInterval(timer);
    // Someone who is choosing a score, or reading the further alarms, is not disturbed.
    else if (!document.hidden && !state.element.querySelector("select:focus, details[open]")) show();
  }, POLL_MS);
  show();

  async function addOutcomes(files, options) {
    const joined = await call(
      "POST",
      modelPath(card.name, `/outcomes${query({ by: recall("by") })}`),
      upload(files, options),
    );
    show();
    return joined;
  }
  const generated = card.version === 1 && card.source.includes("generated chips");
  return [
    generated &&
      notice("", "This is the demo. Its parts are generated, and so is the drift on one of its sites."),
    state.element,
    partsPanel(generated ? card.id : card.name),
    panel(
      "Outcomes",
      hint(
        "What recorded parts really proved to be, as from a later test or from returns: each part’s identifier and its verdict.",
      ),
      fileTask(`outcomes:${card.name}`, "A file of outcomes", addOutcomes, joinedOutcomes),
    ),
  ];
}

const idle = ({ id, name }, { notes }) =>
  panel(
    "No parts yet",
    html.p(
      `${id} has decided no part. Once stations ask for “${name}”, this view shows alarms, decisions over time and each score against training.`,
    ),
    notes.map((text) => hint(text)),
  );

function alarmsPanel({ alarms, notes, periods }) {
  const item = ({ message, since }) =>
    html.li(notice("alarm", html.div(message, html.small(`Since about ${date(since)}`))));
  const list = (some) => html.ul({ class: "alarms" }, some.map(item));
  const further = alarms.slice(MOST_ALARMS);
  return panel(
    alarms.length ? count(alarms.length, "alarm") : "No alarms",
    alarms.length > 0 && list(alarms.slice(0, MOST_ALARMS)),
    further.length > 0 && html.details(html.summary(count(further.length, "more alarm")), list(further)),
    hint(`The latest part came on ${date(periods.at(-1).end)}. `, notes.join(" ")),
  );
}

const proven = ({ bad, checked, bad_rate }) =>
  stat(
    "Proven escapes",
    checked ? whole(bad) : UNKNOWN,
    checked ? `of ${count(checked, "accepted part")} with an outcome` : "no accepted part has an outcome",
    bad_rate && `95% bounds: ${bounds(bad_rate.low, bad_rate.high)}`,
  );

function sitesPanel({ sites }) {
  const row = ({ site, parts, reject, review }) => [
    siteName(site),
    whole(parts),
    percent(reject / parts),
    percent(review / parts),
  ];
  return panel("By site", table("figures", ["Site", "Parts", "Rejected", "Review"], sites.map(row)));
}

function scoresPanel(monitor, picker) {
  const alarmed = new Set(monitor.alarms.map(({ feature }) => feature));
  const shown = monitor.features
    .filter(({ feature, series }, at) => series && (at < FEWEST_CHARTS || alarmed.has(feature)))
    .slice(0, MOST_CHARTS);
  return (
    shown.length > 0 &&
    panel(
      "Scores against training",
      picker && html.div({ class: "fields wide" }, field("Show first", picker)),
      html.div(
        { class: "charts" },
        shown.map((score) => scoreChart(score, monitor)),
      ),
      hint(
        "Each line is a site’s mean. The dashed line is training’s mean, and the band reaches one deviation from it.",
      ),
    )
  );
}

const joinedOutcomes = (joined) => [
  warnings(joined.warnings),
  html.p(
    `${count(joined.matched, "outcome")} joined a recorded part, ${whole(joined.unmatched)} found none, and ${whole(joined.ambiguous)} fitted several.`,
  ),
];

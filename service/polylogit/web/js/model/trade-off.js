// Escapes against overkill, with a slider to choose the threshold.

import { call, modelPath } from "../api.js";
import { ask, button, field, hint, outlet, panel, stat } from "../controls.js";
import { fill, html, svg } from "../dom.js";
import { figure, percent } from "../format.js";
import { go, modelPlace } from "../places.js";
import { afterNewVersion, beforeNewVersion } from "../serving.js";

const TITLE = "Escapes against overkill";
const FRAME = { left: 54, right: 342, top: 10, bottom: 200 };
const TICKS = [0, 0.25, 0.5, 0.75, 1];

const across = (share) => FRAME.left + share * (FRAME.right - FRAME.left);
const up = (share) => FRAME.bottom + share * (FRAME.top - FRAME.bottom);

export function tradeOffPanel(card, entry) {
  const points = card.validation?.trade_off ?? [];
  if (!points.length)
    return panel(TITLE, hint("There is no curve, since this version has no held-out rates."));
  const { threshold, reject_below } = card.policy;
  const distances = points.map((point) => Math.abs(point.threshold - threshold));
  const start = distances.indexOf(Math.min(...distances));

  const slider = html.input({ type: "range", max: points.length - 1, value: start, oninput: move });
  const marker = svg.g();
  const readout = html.dl({ class: "stats readout" });
  const saving = outlet();
  const save = button("Save as a new version", () =>
    confirmAndSave(card, entry, points[slider.value], saving),
  );

  function move() {
    const point = points[slider.value];
    const [escapes, overkill] = [point.escape_rate, point.overkill_rate].map(percent);
    fill(
      marker,
      svg.circle({ class: "chosen", cx: across(point.escape_rate), cy: up(point.overkill_rate), r: 6 }),
    );
    fill(
      readout,
      stat("Threshold", figure(point.threshold)),
      stat("Escapes", escapes),
      stat("Overkill", overkill),
    );
    slider.ariaValueText = `${figure(point.threshold)}: escapes ${escapes}, overkill ${overkill}`;
    save.disabled = point.threshold === threshold && reject_below === threshold;
  }
  move();
  return panel(
    TITLE,
    chart(points, marker),
    field("Threshold (higher is stricter)", slider),
    readout,
    reject_below < threshold &&
      hint("These figures are for the threshold alone, without this version’s review band."),
    html.div(save),
    saving.element,
  );
}

async function confirmAndSave(card, entry, point, saving) {
  const { threshold, reject_below, costs } = card.policy;
  const agreed = await ask(
    `Save threshold ${figure(point.threshold)}?`,
    "Save",
    html.p(
      `This makes a new version with the weights of ${card.id}.`,
      reject_below < threshold && " It has no review band: every part below the threshold is rejected.",
      costs && " The threshold replaces the costs.",
    ),
    beforeNewVersion(entry),
  );
  if (!agreed) return;
  saving.show("Saving…", async () => {
    const saved = await call("POST", modelPath(card.id, "/policy"), { threshold: point.threshold });
    go(modelPlace(saved.id), afterNewVersion(saved));
  });
}

function chart(points, marker) {
  const { left, right, top, bottom } = FRAME;
  const tick = (share) => [
    svg.path({ class: "grid", d: `M${left} ${up(share)}H${right}M${across(share)} ${top}V${bottom}` }),
    svg.text({ x: across(share), y: bottom + 18 }, `${100 * share}%`),
    svg.text({ x: left - 7, y: up(share) + 4, class: "end" }, `${100 * share}%`),
  ];
  return svg.svg(
    {
      class: "chart",
      viewBox: "0 0 360 240",
      role: "img",
      "aria-label": "Escapes and overkill at each threshold",
    },
    TICKS.map(tick),
    svg.text({ x: across(0.5), y: bottom + 36 }, "Escapes"),
    svg.text({ transform: `translate(10 ${up(0.5)}) rotate(-90)` }, "Overkill"),
    svg.polyline({
      points: points.map((point) => [across(point.escape_rate), up(point.overkill_rate)]).join(" "),
    }),
    marker,
  );
}

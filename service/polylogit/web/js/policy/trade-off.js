// Escapes against overkill, with a slider to choose the threshold.

import { chart, shareAxis } from "../chart.js";
import { button, field, hint, panel, stat } from "../controls.js";
import { fill, html } from "../dom.js";
import { percent, threshold } from "../format.js";
import { savePolicy } from "./saving.js";

const TITLE = "Escapes against overkill";

export function tradeOffPanel({ id, policy, validation }) {
  const curve = validation?.trade_off ?? [];
  if (!curve.length)
    return panel(TITLE, hint("There is no curve, since this version has no held-out rates."));
  const banded = policy.reject_below < policy.threshold;
  const stored = {
    threshold: policy.threshold,
    escape_rate: validation.escape_rate.value,
    overkill_rate: validation.overkill_rate.value,
  };
  const points = [stored, ...curve.filter((point) => banded || point.threshold !== stored.threshold)];
  points.sort((one, other) => one.threshold - other.threshold);

  const slider = html.input({
    type: "range",
    max: points.length - 1,
    value: points.indexOf(stored),
    oninput: move,
  });
  const overkills = shareAxis("Overkill", Math.max(0.01, ...points.map((point) => point.overkill_rate)));
  const picture = html.div();
  const readout = html.dl({ class: "stats readout" });
  const save = button("Save as a new version", () => {
    const chosen = points[slider.value].threshold;
    const remark = [
      banded && "It has no review band: every part below the threshold is rejected. ",
      policy.costs && "The threshold replaces the costs.",
    ];
    savePolicy({ id, change: { threshold: chosen }, title: `Save threshold ${chosen}?`, remark });
  });

  function move() {
    const point = points[slider.value];
    const [escapes, overkill] = placeOf(point).map(percent);
    fill(
      picture,
      chart("Escapes and overkill at each threshold", shareAxis("Escapes"), overkills, (pen) => [
        pen.line(curve.map(placeOf)),
        pen.dot(...placeOf(point)),
      ]),
    );
    const chosen = threshold(point.threshold);
    fill(readout, stat("Threshold", chosen), stat("Escapes", escapes), stat("Overkill", overkill));
    slider.ariaValueText = `${chosen}: escapes ${escapes}, overkill ${overkill}`;
    save.disabled = point === stored;
  }
  move();
  return panel(
    TITLE,
    picture,
    field("Threshold (higher is stricter)", slider),
    readout,
    banded && hint("This version’s review band keeps it off the curve, which is for one threshold alone."),
    html.div(save),
  );
}

const placeOf = (point) => [point.escape_rate, point.overkill_rate];

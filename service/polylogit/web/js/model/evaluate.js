// Measuring a version on parts whose verdicts are known.

import { call, modelPath, upload } from "../api.js";
import { hint, table, warnings } from "../controls.js";
import { html } from "../dom.js";
import { fileTask } from "../files.js";
import { count, whole } from "../format.js";
import { DECISIONS } from "../words.js";
import { rates } from "./rates.js";

export function evaluateTab(card, { address, moved }) {
  async function evaluate(files, options) {
    const evaluation = await call("POST", modelPath(address, "/evaluate"), upload(files, options));
    await moved();
    return evaluation;
  }
  return [
    hint(
      "Measure escapes and overkill on parts that the model has not seen, such as a fresh lot with its verdicts.",
    ),
    fileTask(`evaluate:${card.name}`, "A file of parts with their verdicts", evaluate, evaluated),
  ];
}

function evaluated(evaluation) {
  const { counts, rows, model } = evaluation;
  const row = (name, given) => [name, ...Object.keys(DECISIONS).map((decision) => whole(given[decision]))];
  return [
    warnings(evaluation.warnings),
    rates(evaluation),
    counts &&
      html.div(
        { class: "panel" },
        table(
          "figures",
          ["Parts", ...Object.values(DECISIONS)],
          [row("Good", counts.good), row("Bad", counts.bad)],
        ),
      ),
    hint(`${model} on ${count(rows, "part")}. Nothing was stored or recorded.`),
  ];
}

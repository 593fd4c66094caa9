// What would change if another version took over from the live one.

import { all, call, modelPath, query, upload } from "../api.js";
import { button, field, hint, outlet, panel, select, table, warnings } from "../controls.js";
import { fill, html } from "../dom.js";
import { fileTask } from "../files.js";
import { count, percent, whole } from "../format.js";
import { rateCell } from "../model/rates.js";
import { differences } from "../serving.js";
import { DECISIONS } from "../words.js";

const MOST_FLIPPED = 10;

export async function compareTab(card, { entry: { name, serving } }) {
  const versions = await all(modelPath(name, "/versions"), "versions");
  const others = versions.filter(({ id, error }) => id !== serving && !error);
  if (!others.length)
    return hint(`There is no version to compare with ${serving}. Retrain, or save another policy.`);
  const picker = select(
    others.map(({ id, version }) => [id, `Version ${version}`]),
    card.id,
    { onchange: show },
  );
  const body = html.div({ class: "stack" });

  function show() {
    const id = picker.value;
    const path = modelPath(id, `/compare${query({ with: serving })}`);
    const [changes, recorded] = [outlet(), outlet()];
    changes.show("Loading…", async () => differences(await call("GET", modelPath(id, "/changes"))));
    const replay = () =>
      recorded.answer("Deciding the recorded parts again…", async () => compared(await call("GET", path)));
    const onFiles = (files, options) => call("POST", path, upload(files, options));
    fill(
      body,
      panel("What changes", changes.element),
      panel("On the recorded parts", html.div(button("Compare on the record", replay)), recorded.element),
      panel(
        "On a file",
        fileTask(`compare:${id}:${serving}`, "A file of parts, with or without verdicts", onFiles, compared),
      ),
    );
  }
  show();
  return [html.div({ class: "fields wide" }, field(`In place of ${serving}, which is live`, picker)), body];
}

function compared({ before, after, parts, verdicts, flips, flipped, ...rest }) {
  const side = ({ model, decisions, escapes, overkill, escape_rate, overkill_rate }) => [
    model,
    ...Object.keys(DECISIONS).map((decision) => whole(decisions[decision] ?? 0)),
    [whole(escapes), escape_rate && html.small(percent(escape_rate.value), rateCell(escape_rate)[1])],
    [whole(overkill), overkill_rate && html.small(percent(overkill_rate.value), rateCell(overkill_rate)[1])],
  ];
  const kinds = Object.entries(flips).filter(([, flipping]) => flipping > 0);
  const total = kinds.reduce((sum, [, flipping]) => sum + flipping, 0);
  const kind = ([key, flipping]) => html.li(`${whole(flipping)} from ${key.replace("_to_", " to ")}`);
  const answer = ({ decision, probability }) => [
    DECISIONS[decision],
    probability !== null && html.small(percent(probability)),
  ];
  const flip = (part) => [
    part.id ?? `Row ${part.row}`,
    answer(part.before),
    answer(part.after),
    part.outcome ?? "unknown",
  ];
  return [
    warnings(rest.warnings),
    html.div(
      html.strong(`${after.model} decides ${whole(total)} of ${count(parts, "part")} otherwise.`),
      ` A verdict is known for ${verdicts ? whole(verdicts) : "none"}.`,
      total > 0 && html.ul({ class: "changes" }, kinds.map(kind)),
    ),
    table(
      "figures",
      ["Version", ...Object.values(DECISIONS), "Escapes", "Overkill"],
      [before, after].map(side),
    ),
    total > 0 && [
      html.h3(total > MOST_FLIPPED ? `The ${MOST_FLIPPED} that matter most` : "Those parts"),
      table(
        "figures",
        ["Part", before.model, after.model, "Proved"],
        flipped.slice(0, MOST_FLIPPED).map(flip),
      ),
    ],
  ];
}

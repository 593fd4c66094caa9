// Training: a file, a look at its columns, and a name.

import { all, call, upload } from "../api.js";
import { dropZone, field, form, hint, notice, outlet, panel, submit, warnings } from "../controls.js";
import { fill, html } from "../dom.js";
import { go, modelPlace } from "../places.js";
import { orAsk, questionForm } from "../questions.js";
import { afterNewVersion, beforeNewVersion } from "../serving.js";
import { columnTable, reading, withAnswer } from "./columns.js";
import { startTraining } from "./job.js";

const NAME_PATTERN = "[a-zA-Z0-9][a-zA-Z0-9_\\-]{0,63}";

const nameFrom = (file) =>
  file.name
    .toLowerCase()
    .replace(/\.[^.]*$/, "")
    .match(/[a-z0-9_]+/g)
    ?.join("-")
    .replace(/^[_-]+/, "")
    .slice(0, 64) ?? "";

export function trainView(models, givenName) {
  const steps = outlet(html.div({ class: "stack" }));
  const settings = settingsFields(models, givenName, () => lastOptions && inspect(lastOptions));
  let file, lastReading, lastOptions;

  function inspect(options) {
    lastOptions = options;
    const answer = (given) => inspect(withAnswer(options, given));
    const reads = (found) => [
      found.questions.length > 0 && questionForm(found.questions, answer),
      panel(
        "Check the columns",
        reading(found, options, inspect),
        warnings(found.warnings),
        columnTable(found, options, inspect),
      ),
      found.questions.length === 0 &&
        trainPanel(settings, () => upload(file, { ...options, ...settings.read() }), answer),
    ];
    const read = (found) => (lastReading = () => reads(found))();
    // A change that is refused leaves the columns as they were, so that another can be tried.
    const refused = (problem) =>
      lastReading && !problem.questions?.length
        ? [notice("error", problem.message), lastReading()]
        : orAsk(answer)(problem);
    const body = () => upload(file, { ...options, name: settings.retrains() });
    steps.show("Reading the file…", () => call("POST", "inspect", body()).then(read, refused));
  }

  const zone = dropZone("A file of past parts", (chosen) => {
    [file, lastReading, lastOptions] = [chosen, null, null];
    settings.suggest(nameFrom(file));
    fill(steps.element);
    inspect({});
  });
  return [
    html.h1(givenName ? `Train a new version of ${givenName}` : "Train a model"),
    hint(
      "Give it one row for each part: the part’s test scores, and a column with its verdict, such as PASS or FAIL.",
    ),
    zone,
    steps.element,
  ];
}

/**
 * They outlive each new reading of the file, so that nothing typed is lost.
 * A retrain reads the file as the live version did, so `reread` is called when the name starts or stops being a model's.
 */
function settingsFields(models, givenName, reread) {
  const effect = html.div({ class: "stack" });
  const name = html.input({
    id: "name",
    value: givenName,
    required: true,
    pattern: NAME_PATTERN,
    title: "Letters, digits, - and _",
    autocapitalize: "off",
    oninput: tell,
  });
  const degree = html.input({ type: "number", min: 1, max: 12, placeholder: "auto" });
  const lambda = html.input({ type: "number", min: 0, step: "any", placeholder: "auto" });
  let suggested = "";
  let retrained;

  function tell() {
    const entry = models.find((model) => model.name === name.value.toLowerCase());
    if (entry?.name !== retrained) {
      retrained = entry?.name;
      reread();
    }
    fill(
      effect,
      entry && [
        hint(`This adds a version to “${entry.name}”, with the live version’s policy, label and column roles.`),
        beforeNewVersion(entry),
      ],
    );
  }
  return {
    fields: [
      html.div(
        { class: "fields" },
        field("Model name", name),
        field("Degree", degree),
        field("Lambda", lambda),
      ),
      hint(
        "Left on auto, degree (how far the boundary may bend) and lambda (how firmly it is smoothed) are chosen for you.",
      ),
      effect,
    ],
    read: () => ({
      name: name.value.toLowerCase(),
      degree: degree.value || null,
      lambda: lambda.value || null,
    }),
    retrains: () => retrained,
    suggest(text) {
      if (name.value === suggested) name.value = suggested = text;
      tell();
    },
  };
}

function trainPanel(settings, body, answer) {
  const status = html.div({ class: "stack" });
  const start = submit("Train", { id: "next" });

  async function train() {
    const { name } = settings.read();
    const job = startTraining(body());
    // All that could change the file or its options is locked until the job ends.
    const locked = [...status.closest("#view").querySelectorAll("input, select, button")];
    locked.forEach((control) => (control.disabled = true));
    fill(status, job.element);
    job.cancel.focus();
    try {
      const id = await job.ended;
      if (id) await open(id, name);
      else fill(status, notice("", "The training was cancelled, and no model was stored."));
    } catch (problem) {
      fill(
        status,
        problem.questions?.length
          ? questionForm(problem.questions, answer)
          : notice("error", problem.message),
      );
    }
    locked.forEach((control) => (control.disabled = false));
    start.focus();
  }

  async function open(id, name) {
    const { serving } = (await all("models", "models")).find((entry) => entry.name === name);
    // Someone who has gone on to another view is left there.
    if (status.isConnected) go(modelPlace(id), afterNewVersion({ id, name, serving }));
  }
  return panel("Name it and train", form(train, settings.fields, html.div(start)), status);
}

// Training: files, a look at their columns, and a name.

import { call, uniqueText, upload } from "../api.js";
import { ask, button, form, hint, notice, outlet, panel, submit, warnings } from "../controls.js";
import { fill, html } from "../dom.js";
import { dropZone } from "../files.js";
import { go, modelPlace } from "../places.js";
import { orAsk, questionForm } from "../questions.js";
import { afterNewVersion, beforeNewVersion, differ, readModels } from "../serving.js";
import { columnTable, reading, withAnswer } from "./columns.js";
import { CANCELLED, failureOf, following, jobsPanel, startJob, TOO_LATE } from "./job.js";
import { departuresOf, settingsFields } from "./settings.js";

export async function trainView(models, givenName) {
  const steps = outlet(html.div({ class: "stack" }));
  const settings = settingsFields(models, givenName, () => asked && inspect(asked));
  const last = html.div({ class: "stack" });
  // `asked` are the options last sent, `shown` is the reading on the screen, and `pending` the one on its way.
  let files, verdicts, asked, shown, pending, training;

  const answer = (given) => inspect(withAnswer(asked, given));

  async function settled() {
    const before = asked;
    let awaited;
    while (awaited !== pending) {
      awaited = pending;
      await awaited;
    }
    return asked === before && shown?.options === asked && shown.ready && shown;
  }

  function inspect(options) {
    asked = options;
    if (!files) return;
    const given = { ...options, verdicts };
    async function read() {
      const found = await call("POST", "inspect", upload(files, { ...given, name: settings.entry()?.name }));
      const { texts, policy } = await departuresOf(settings.entry(), found.columns, options);
      if (turn !== pending) return;
      const ready = !found.questions.length && !lackingClass(found);
      shown = { found, options, ready, body: () => upload(files, { ...given, policy, ...settings.read() }) };
      settings.depart(texts);
      if (ready !== last.hasChildNodes()) fill(last, ready && training);
      return columnsOf(shown, answer, inspect);
    }
    // A change that is refused leaves the columns as they were, so that another can be tried.
    function refused(problem) {
      if (turn !== pending) return;
      if (!shown || problem.questions?.length) {
        fill(last);
        return orAsk(answer)(problem);
      }
      asked = shown.options;
      return [notice("error", problem.message), columnsOf(shown, answer, inspect)];
    }
    const turn = steps.show("Reading the file…", () => read().catch(refused));
    pending = turn;
  }

  function restart() {
    shown = null;
    training = trainPanel(settings, answer, settled);
    fill(steps.element);
    fill(last);
    inspect({});
  }
  const zone = dropZone("A file of past parts", (chosen) => {
    files = chosen;
    settings.suggest(files[0]);
    restart();
  });
  function askForVerdicts({ target }) {
    const take = (chosen) => {
      verdicts = chosen;
      restart();
    };
    const kinds = "It has each part’s identifier and its verdict, as from a final test or from returns.";
    const second = dropZone("A file of verdicts", take, { kinds, multiple: false });
    target.parentElement.replaceWith(second);
    second.control.focus();
  }
  const heading = html.h1(givenName ? `Train a new version of ${givenName}` : "Train a model");
  const jobs = await jobsPanel();
  settings.watch(heading);
  return [
    heading,
    hint(
      "Give it a tester’s datalog, or one row for each part: the part’s test scores, and a column with its verdict, such as PASS or FAIL.",
    ),
    zone,
    html.div(button("The verdicts are in another file", askForVerdicts, { class: "plain" })),
    steps.element,
    last,
    jobs,
  ];
}

const lackingClass = ({ classes }) => classes && (!classes.accept ? "good" : !classes.reject && "bad");

const columnsOf = ({ found, options }, answer, change) => [
  found.questions.length > 0 && questionForm(found.questions, answer, found.columns),
  lackingClass(found) &&
    notice(
      "error",
      `There are no ${lackingClass(found)} parts here, and training needs both kinds. Add some, or choose another column as the verdict.`,
    ),
  panel(
    "Check the columns",
    reading(found, options, change),
    warnings(found.warnings),
    columnTable(found, options, change),
  ),
];

/** `settled` waits for any reading that is on its way, and gives it if it can be trained on. */
function trainPanel(settings, answer, settled) {
  const status = html.div({ class: "stack" });
  const start = submit("Train", { id: "next" });
  let once = uniqueText();

  /** Whether the user has seen what this does to the stations, as things are now. */
  async function informed() {
    const seen = settings.entry();
    await readModels();
    const entry = settings.entry();
    if (!entry || !differ(entry, seen)) return true;
    const lead = html.p(`“${entry.name}” has changed meanwhile, and ${entry.serving} is live.`);
    return ask("Train all the same?", "Train", lead, beforeNewVersion(entry));
  }

  async function run(body) {
    const progress = following(startJob(body, { ...settings.signed(), once }), "Sending the file…");
    fill(status, progress.element);
    progress.cancel.focus();
    const job = await progress.ended;
    once = uniqueText(); // Only a training whose end is unknown is the same one when sent again.
    if (job?.state === "failed") throw failureOf(job);
    if (job?.state === "cancelled") return notice("", CANCELLED);
    // Someone who has gone on to another view is left there.
    if (job && status.isConnected) {
      go(
        modelPlace(job.model),
        (job.tooLate ? TOO_LATE : "") + afterNewVersion(job.model, job.standing.serving),
      );
    }
  }

  function answered(given) {
    fill(status);
    answer(given);
  }

  async function train() {
    let found;
    try {
      start.disabled = true;
      const reading = (await settled()) && (await informed()) && (await settled());
      if (reading) {
        found = reading.found;
        fill(status, await locked(() => run(reading.body())));
      }
    } catch (problem) {
      fill(
        status,
        problem.questions?.length
          ? questionForm(problem.questions, answered, found.columns)
          : notice("error", problem.message),
      );
    }
    start.disabled = false;
    start.focus();
    status.scrollIntoView({ block: "nearest" });
  }
  return panel("Name it and train", form(train, settings.fields, html.div(start)), status);
}

/** All that could change the files or their options is locked until the work ends. */
async function locked(work) {
  const controls = [...document.querySelectorAll("#view :is(input, select, button):enabled:not(.jobs *)")];
  controls.forEach((control) => (control.disabled = true));
  return work().finally(() => controls.forEach((control) => (control.disabled = false)));
}

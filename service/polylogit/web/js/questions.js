// The service's questions about a file, as forms whose answers are options.

import { choice, form, hint, notice, submit } from "./controls.js";
import { html } from "./dom.js";
import { count, listing } from "./format.js";
import { causeOf, inPageWords } from "./words.js";

const TITLES = {
  label: "Which column holds the verdict?",
  accept_label: "Which value means that a part is good?",
  reject_label: "Which values mean that a part is bad? Parts with any other are left out.",
  ignore: "Should these columns be used?",
  "policy.missing": "What should be done about the gaps?",
  header: "Does the first row name the columns?",
  sheet: "Which sheet holds the parts?",
  encoding: "How is the file’s text encoded?",
  decimal: "Which mark stands before the decimals?",
  delimiter: "What stands between the columns?",
  shape: "What is one row?",
  id: "Which column identifies each part?",
};
const ANSWERS = {
  header: { true: "Yes", false: "No, it is a part" },
  shape: { long: "One test of a part", wide: "A part, to be judged alone" },
  decimal: { ".": "A point, as in 1.25", ",": "A comma, as in 1,25" },
};

/**
 * One question at a time, since an answer may settle the others. `answer` takes the options to add.
 * `columns` are the file's, where it has been read that far.
 */
export function questionForm([question, ...later], answer, columns = []) {
  if (!question.choices.length) return notice("error", inPageWords(question.question));
  const kind =
    question.option === "policy.missing" ? aboutGaps : question.alternative ? eitherWay : amongChoices;
  const { groups, read } = kind(question, columns);
  const element = form(
    () => answer(read()),
    html.fieldset(html.legend(TITLES[question.option] ?? "Which of these is meant?"), groups),
    html.div(
      { class: "row" },
      submit("Answer", { id: "next" }),
      later.length > 0 && hint(`${count(later.length, "more question")} to come.`),
    ),
  );
  element.className = "question";
  return element;
}

/** For `catch`: a problem that has questions is asked, and any other is thrown on. */
export const orAsk = (answer) => (problem) => {
  if (!problem.questions?.length) throw problem;
  return questionForm(problem.questions, answer);
};

function amongChoices({ question, option, choices, several }) {
  const inputs = choices.map(() =>
    html.input({ type: several ? "checkbox" : "radio", name: option, required: true }),
  );
  // Of several boxes, any one will do.
  const onchange = () => inputs.forEach((input) => (input.required = !inputs.some(({ checked }) => checked)));
  const labels = choices.map(({ value, count: rows, note }, at) =>
    choice(inputs[at], ANSWERS[option]?.[value] ?? `${value}`, note ?? (rows && count(rows, "row"))),
  );
  function read() {
    const values = choices.filter((_, at) => inputs[at].checked).map(({ value }) => value);
    return { [option]: several ? values : values[0] };
  }
  return { groups: [hint(causeOf(question)), html.div({ class: "choices", onchange }, labels)], read };
}

/** The columns with the most gaps go first, and the service asks again if that was not enough. */
function aboutGaps({ question }, columns) {
  const features = columns.filter(({ role }) => role === "score" || role === "category");
  const most = Math.max(1, ...features.map(({ gaps }) => gaps));
  const worst = features.filter(({ gaps }) => gaps > most / 2).map(({ name }) => name);
  const named = listing(worst, 5);
  const ways = [
    [{ ignore: worst }, `Leave out ${named}`, "stations need not run that"],
    [
      { optional: worst },
      `Let a good part lack ${named}`,
      "a hard limit still applies where there is a score",
    ],
    [
      { policy: { missing: "impute" } },
      "Fill each gap with the median",
      "stations will too, and can then accept a part that lacks any score",
    ],
  ].slice(worst.length > 0 && worst.length < features.length ? 0 : -1);
  const inputs = ways.map(() => html.input({ type: "radio", name: "gaps", required: true }));
  const labels = ways.map(([, text, note], at) => choice(inputs[at], text, note));
  return {
    groups: [hint(causeOf(question)), html.div({ class: "choices" }, labels)],
    read: () => ways[inputs.findIndex(({ checked }) => checked)][0],
  };
}

function eitherWay({ option, alternative, choices }) {
  const used = choices.map((_, at) => html.input({ type: "radio", name: `column-${at}` }));
  const groups = choices.map(({ value, note }, at) =>
    html.div(
      { class: "choices", role: "radiogroup", "aria-label": value },
      html.p(html.strong(value), ` ${inPageWords(note)}.`),
      choice(html.input({ type: "radio", name: `column-${at}`, checked: true }), "Leave out"),
      choice(used[at], "Use anyway"),
    ),
  );
  const names = (wanted) => choices.filter((_, at) => used[at].checked === wanted).map(({ value }) => value);
  return { groups, read: () => ({ [option]: names(false), [alternative]: names(true) }) };
}

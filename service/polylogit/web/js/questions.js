// The service's questions about a file, as forms whose answers are options.

import { form, hint, notice, submit } from "./controls.js";
import { html } from "./dom.js";
import { count } from "./format.js";

const TITLES = {
  label: "Which column holds the verdict?",
  accept_label: "Which value means that a part is good?",
  reject_label: "Which values mean that a part is bad?",
  ignore: "Should these columns be used?",
  "policy.missing": "What should be done about the gaps?",
  header: "Does the first row name the columns?",
  sheet: "Which sheet holds the parts?",
  encoding: "How is the file’s text encoded?",
};
const HEADER = { true: "Yes", false: "No, it is a part" };

/** One question at a time, since an answer may settle the others. `answer` takes the options to add. */
export function questionForm([question, ...later], answer) {
  if (!question.choices.length) return notice("error", question.question);
  const { groups, read } = (question.alternative ? eitherWay : amongChoices)(question);
  const element = form(
    () => answer(read()),
    html.fieldset(html.legend(TITLES[question.option] ?? question.option), groups),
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

const choice = (input, text, note) =>
  html.label({ class: "choice" }, input, html.span(text, note && html.small(` (${note})`)));

function amongChoices({ question, option, choices, several }) {
  const inputs = choices.map(() =>
    html.input({ type: several ? "checkbox" : "radio", name: option, required: true }),
  );
  // Of several boxes, any one will do.
  const onchange = () => inputs.forEach((input) => (input.required = !inputs.some(({ checked }) => checked)));
  const labels = choices.map(({ value, count: rows, note }, at) =>
    choice(
      inputs[at],
      option === "header" ? HEADER[value] : `${value}`,
      note ?? (rows && count(rows, "row")),
    ),
  );
  function read() {
    const values = choices.filter((_, at) => inputs[at].checked).map(({ value }) => value);
    const [name, part] = option.split(".");
    const value = several ? values : values[0];
    return { [name]: part ? { [part]: value } : value };
  }
  return { groups: [hint(question), html.div({ class: "choices", onchange }, labels)], read };
}

function eitherWay({ option, alternative, choices }) {
  const used = choices.map((_, at) => html.input({ type: "radio", name: `column-${at}` }));
  const groups = choices.map(({ value, note }, at) =>
    html.div(
      { class: "choices", role: "radiogroup", "aria-label": value },
      html.p(html.strong(value), ` ${note}.`),
      choice(html.input({ type: "radio", name: `column-${at}`, checked: true }), "Leave out"),
      choice(used[at], "Use anyway"),
    ),
  );
  const names = (wanted) => choices.filter((_, at) => used[at].checked === wanted).map(({ value }) => value);
  return { groups, read: () => ({ [option]: names(false), [alternative]: names(true) }) };
}

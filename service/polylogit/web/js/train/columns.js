// How a file's columns are read, and the options that change it.

import { button, hint, select, table } from "../controls.js";
import { html } from "../dom.js";
import { count, figure } from "../format.js";
import { inPageWords, ROLE_NAMES } from "../words.js";

const OPTIONS = {
  score: "keep",
  optional: "optional",
  category: "categorical",
  label: "label",
  id: "id",
  group: "group",
  sample_weight: "sample_weight",
  ignored: "ignore",
};
const MOST_IN_FULL = 25; // more columns would push the Train button far out of sight
const MOST_STRAYS = 4; // more bad verdicts than these are bin codes, not slips of the pen
const LISTS = ["keep", "optional", "categorical", "ignore"];

/** The options with an answer added. Lists of columns grow; anything else is replaced. */
export function withAnswer(options, answer) {
  const grown = LISTS.map((option) => [option, [options[option] ?? [], answer[option] ?? []].flat()]);
  return { ...options, ...answer, ...Object.fromEntries(grown) };
}

function withRole(options, column, role) {
  const freed = { ...options };
  for (const option of Object.values(OPTIONS)) {
    if (LISTS.includes(option)) freed[option] = options[option]?.filter((name) => name !== column.name);
    else if (options[option] === column.name) delete freed[option];
  }
  if (role === "label" || column.role === "label") freed.accept_label = freed.reject_label = null;
  return withAnswer(freed, { [OPTIONS[role]]: column.name });
}

/** The service reports these two roles as a column that is left out, and as a score. */
const roleOf = ({ name, role }, { id, optional }) =>
  name === id ? "id" : optional?.includes(name) ? "optional" : role;

const rounded = (text) => (Number.isFinite(Number(text)) ? figure(Number(text), 7) : text);

/** `change` takes the new options. */
export function columnTable({ columns }, options, change) {
  const roles = Object.entries(OPTIONS).map(([role, option]) => [role, ROLE_NAMES[option]]);
  const row = (column, at) => [
    column.name,
    [
      column.examples.map(column.role === "score" ? rounded : String).join(", "),
      column.gaps > 0 && html.small(count(column.gaps, "gap")),
    ],
    [
      select(roles, roleOf(column, options), {
        id: `role-${at}`,
        "aria-label": `Use of ${column.name}`,
        onchange: ({ target }) => change(withRole(options, column, target.value)),
      }),
      column.reason && !options.ignore?.includes(column.name) && html.small(inPageWords(column.reason)),
    ],
  ];
  const listed = table("columns", ["Column", "Examples", "Use"], columns.map(row));
  return columns.length > MOST_IN_FULL ? html.div({ class: "scrolls" }, listed) : listed;
}

export function reading({ rows, labels }, options, change) {
  const size = `${count(rows, "row")}.`;
  if (!labels) return hint(size);
  const { accept, reject } = labels;
  const swap = () => change({ ...options, accept_label: reject, reject_label: accept });
  const leaveOut = (value) => {
    const without = {
      ...options,
      accept_label: accept,
      reject_label: reject.filter((other) => other !== value),
    };
    return [" ", button(`Leave out parts marked ${value}`, () => change(without), { class: "plain" })];
  };
  return html.p(
    `${size} A part is good if its verdict is `,
    html.strong(accept.join(", ")),
    reject.length > 0 && [
      ", and bad if it is ",
      html.strong(reject.join(", ")),
      ". ",
      button("Swap good and bad", swap, { id: "swap", class: "plain" }),
    ],
    reject.length > 1 && reject.length <= MOST_STRAYS && reject.map(leaveOut),
  );
}

// The record: the latest parts, or one that is found by its identifier.

import { call, modelPath, query } from "../api.js";
import { badge, field, form, hint, outlet, pager, panel, select, submit } from "../controls.js";
import { html } from "../dom.js";
import { downloadButton } from "../files.js";
import { date, measure, percent } from "../format.js";
import { recall, remember } from "../memory.js";
import { reasonOf } from "../model/reasons.js";
import { DECISIONS } from "../words.js";

const PAGE = 8;

/** `model` is a name, for all its versions, or one version. */
export function partsPanel(model) {
  const key = `search:${model}`;
  const id = html.input({ type: "search", value: recall(key)?.id, maxlength: 256, spellcheck: "false" });
  const decision = select([["", "Any"], ...Object.entries(DECISIONS)], recall(key)?.decision);
  const list = outlet();
  const wanted = () => ({ model, ...recall(key) });

  async function page(offset) {
    const { decisions, total } = await call("GET", `decisions${query({ ...wanted(), limit: PAGE, offset })}`);
    if (!decisions.length) {
      return hint(
        wanted().id
          ? `No such part with the identifier “${wanted().id}” is recorded.`
          : "No such part is recorded. Only parts with an identifier are.",
      );
    }
    return [
      html.ul(
        { class: "parts" },
        decisions.map((part, at) => html.li(recorded(part, at === 0 && Boolean(wanted().id)))),
      ),
      pager("parts", offset, PAGE, total, turn),
    ];
  }
  const turn = (offset) => list.answer("Searching…", () => page(offset));

  function search() {
    remember(key, { id: id.value.trim(), decision: decision.value });
    turn(0);
  }
  list.show("Loading…", () => page(0));
  const download = downloadButton(
    "Download as CSV",
    () => `decisions${query(wanted())}`,
    `${model.replace(":", "-")}-decisions.csv`,
    "text/csv",
  );
  return panel(
    "Find a part",
    form(
      search,
      html.div(
        { class: "search" },
        field("Identifier", id),
        field("Decision", decision),
        submit("Find"),
        download,
      ),
    ),
    list.element,
  );
}

/** A part's line, which opens on its reason and scores. */
function recorded(part, open) {
  const { id, time, model, decision, lot, wafer, site, outcome } = part;
  const body = outlet(html.div({ class: "stack" }));
  const place = Object.entries({ lot, wafer, site }).flatMap(([tag, text]) =>
    text === null ? [] : `${tag} ${text}`,
  );
  const ontoggle = ({ target }) => target.open && body.show("Loading…", () => explained(part));
  return html.details(
    { open, ontoggle },
    html.summary(
      html.span(id),
      badge(DECISIONS[decision], decision),
      outcome && badge(`proved ${outcome}`),
      html.small([date(time), model, ...place].join(" · ")),
    ),
    body.element,
  );
}

async function explained(part) {
  const scores = new Map(Object.entries(part.scores));
  // The record outlasts a version, and then only the bare reason is known.
  const version = await Promise.all(
    ["", "/ranges"].map((rest) => call("GET", modelPath(part.model, rest))),
  ).catch(() => null);
  const [card, { ranges } = {}] = version ?? [];
  const score = ([name, value]) =>
    html.div(
      html.dt(name),
      html.dd(typeof value === "number" ? measure(value, card?.units[name], 15) : (value ?? "empty")),
    );
  return [
    html.p(
      part.probability !== null && `The probability that it is good was ${percent(part.probability)}. `,
      card ? reasonOf(part, scores, card, ranges) : part.reason,
    ),
    html.div(
      { class: "scrolls", tabindex: 0, role: "group", "aria-label": "Scores" },
      html.dl({ class: "scores" }, [...scores].map(score)),
    ),
  ];
}

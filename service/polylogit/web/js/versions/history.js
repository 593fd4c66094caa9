// Every write to a name: when, who and why.

import { call, modelPath, query } from "../api.js";
import { badge, hint, outlet, pager, panel, table, warnings } from "../controls.js";
import { html } from "../dom.js";
import { count, date, UNKNOWN } from "../format.js";
import { changeList } from "../serving.js";

const PAGE = 25;
const EVENTS = {
  trained: ({ version }) => `Version ${version} was trained`,
  policy_changed: ({ version, base }) => `Version ${version} changed the policy of version ${base}`,
  imported: ({ version }) => `Version ${version} was imported`,
  promoted: ({ version, alias }) => `Version ${version} became “${alias}”`,
  alias_deleted: ({ version, alias }) => `Version ${version} ceased to be “${alias}”`,
  deleted: ({ version }) => `Version ${version} was deleted`,
};

export function historyPanel(name) {
  const list = outlet(html.div({ class: "stack" }));
  const show = (offset) =>
    list.show("Loading…", async () => {
      const path = modelPath(name, `/history${query({ limit: PAGE, offset })}`);
      const { events, total, unreadable } = await call("GET", path);
      if (!total) return hint("Nothing has been written since the service began to keep a history.");
      return [
        unreadable > 0 && warnings([`${count(unreadable, "damaged line")} of the history cannot be shown.`]),
        table("events", ["When", "What", "Who and why"], events.map(row)),
        pager("history", offset, PAGE, total, show),
      ];
    });
  show(0);
  return panel("History", list.element);
}

const row = (event) => [
  date(event.time),
  [
    EVENTS[event.event]?.(event) ?? event.event,
    event.serving !== event.previous &&
      event.serving && [" ", badge(`version ${event.serving} went live`, "accept")],
    event.forced && [" ", badge("forced", "reject")],
    event.changes.length > 0 && changeList(event.changes),
  ],
  [event.by ?? (!event.note && UNKNOWN), event.note && html.small(event.note)],
];

// Shows the list of models, and the view that the address names.

import { notice, outlet, progress } from "./controls.js";
import { fill, html } from "./dom.js";
import { modelView } from "./model/view.js";
import { here, modelPlace, takeNews } from "./places.js";
import { differ, onModels, readModels } from "./serving.js";
import { trainView } from "./train/view.js";

const byId = (id) => document.getElementById(id);
const view = outlet(byId("view"));
let listed;
let loading = 0;

async function currentView() {
  const [section, given = "", tab = given ? "" : "line"] = here();
  const models = await readModels();
  const id = section === "train" ? "" : given || models[0]?.name;
  const entry = id && models.find(({ name }) => name === id.toLowerCase().split(/[:@]/)[0]);
  listModels(models, entry?.name);
  onModels(byId("models"), (fresh) => differ(fresh, listed) && listModels(fresh, entry?.name));
  document.title = `${id || "Train a model"} · polylogit`;
  if (!id) return trainView(models, given);
  if (entry) return modelView(entry, id, tab);
  return [
    html.h1("No such model"),
    html.p(`There is no model named “${id}”. Pick one from the list, or train one.`),
  ];
}

function listModels(models, current) {
  listed = models;
  const item = (entry) =>
    html.li(
      html.a(
        { href: modelPlace(entry.name), "aria-current": entry.name === current && "true" },
        html.span(entry.name),
        html.small(entry.serving ? `v${entry.serving.split(":")[1]}` : "damaged"),
      ),
    );
  fill(byId("models"), models.length ? models.map(item) : html.li({ class: "hint" }, "No models yet."));
  // On a phone the list scrolls sideways.
  const link = byId("models").querySelector("[aria-current]");
  byId("models").scrollLeft = link ? link.offsetLeft - byId("models").offsetLeft : 0;
}

async function load(news) {
  fill(byId("news"), news && notice("done", news));
  loading++;
  dispatchEvent(new Event("leave"));
  await view.show("Loading…", currentView);
  loading--;
}

async function show(event) {
  fill(progress.element);
  await load(takeNews());
  // The link that was followed is gone, so the keyboard starts again at the top of the new view.
  const heading = view.element.querySelector("h1");
  if (event && heading && !view.element.contains(document.activeElement)) {
    heading.tabIndex = -1;
    heading.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
}

addEventListener("hashchange", show);
addEventListener("refresh", ({ detail }) => loading || load(detail));
// A file dropped beside its zone would replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
show();

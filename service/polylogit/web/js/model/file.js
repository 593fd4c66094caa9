// Deciding a whole file.

import { send, upload } from "../api.js";
import { blobAddress, dropZone, hint, outlet, stat, warnings } from "../controls.js";
import { fill, html } from "../dom.js";
import { count, percent } from "../format.js";
import { orAsk } from "../questions.js";

const OUTCOMES = { accept: "Accepted", reject: "Rejected", review: "For review" };

export function fileTab(card) {
  const result = outlet();

  function decide(file, options) {
    fill(result.element);
    result.show("Deciding…", () =>
      send("POST", "predict", upload(file, options), "text/csv").then(
        (response) => decided(response, file),
        orAsk((answer) => decide(file, { ...options, ...answer })),
      ),
    );
  }
  return [
    hint(
      `The file needs these columns: ${card.features.join(", ")}. It comes back with each part’s decision beside it.`,
    ),
    dropZone("A file of parts to decide", (file) => decide(file, { model: card.id })),
    result.element,
  ];
}

async function decided(response, file) {
  const header = (name) => JSON.parse(response.headers.get(`polylogit-${name}`));
  const counts = header("decisions");
  const total = Object.values(counts).reduce((sum, parts) => sum + parts, 0);
  const outcome = ([decision, name]) =>
    stat(
      name,
      counts[decision].toLocaleString("en"),
      total > 0 && `${percent(counts[decision] / total)} of ${count(total, "part")}`,
    );
  const download = `${file.name.replace(/\.[^.]*$/, "")}-decided.csv`;
  const href = blobAddress("decided file", await response.blob());
  return [
    warnings(header("warnings") ?? []),
    html.dl({ class: "stats" }, Object.entries(OUTCOMES).map(outcome)),
    html.div(html.a({ class: "button primary", href, download }, `Download ${download}`)),
  ];
}

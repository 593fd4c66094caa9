// Deciding a whole file.

import { call, modelPath, send, upload } from "../api.js";
import { choice, hint, warnings } from "../controls.js";
import { html } from "../dom.js";
import { blobAddress, fileTask } from "../files.js";
import { listing } from "../format.js";
import { recall, remember } from "../memory.js";
import { decisionStats } from "./rates.js";

const MOST_KEPT_BYTES = 2 ** 21; // a browser gives a tab about 5 MB to keep across a reload

export function fileTab(card, { entry, address, moved }) {
  const key = `record:${address}`;
  const record = html.input({
    type: "checkbox",
    checked: recall(key) ?? card.id === entry.serving,
    onchange: () => remember(key, record.checked),
  });

  async function decide(files, options) {
    const { id } = await call("GET", modelPath(address));
    const response = await send(
      "POST",
      "predict",
      upload(files, { ...options, model: id, record: record.checked }),
      "text/csv",
    );
    const header = (name) => JSON.parse(response.headers.get(`polylogit-${name}`));
    const blob = await response.blob();
    const small = blob.size <= MOST_KEPT_BYTES;
    const text = small
      ? new TextDecoder("utf-8", { ignoreBOM: true }).decode(await blob.arrayBuffer())
      : null;
    const name = `${files[0].name.replace(/\.[^.]*$/, "")}-decided.csv`;
    await moved();
    return { id, name, blob, text, counts: header("decisions"), notes: header("warnings") ?? [] };
  }
  return [
    hint(
      `The file needs these columns: ${listing(card.features)}. It comes back with each part’s decision beside it.`,
    ),
    html.div(
      { class: "choices" },
      choice(record, "These are the line’s parts", "they go into its record and monitor; untick for a trial"),
    ),
    fileTask(`file:${card.name}`, "A file of parts to decide", decide, decided),
  ];
}

function decided({ id, name, blob, text, counts, notes }) {
  const content = blob instanceof Blob ? blob : text && new Blob([text], { type: "text/csv" });
  return [
    warnings(notes),
    html.dl({ class: "stats" }, decisionStats(counts)),
    html.div(
      { class: "row" },
      content
        ? html.a(
            { class: "button primary", href: blobAddress("decided", content), download: name },
            `Download ${name}`,
          )
        : hint("The decided file was too large to keep across a reload; drop it again to download it."),
      hint(`Decided by ${id}.`),
    ),
  ];
}

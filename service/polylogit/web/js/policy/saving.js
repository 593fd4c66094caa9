// Storing a changed policy as a new version, once the user has seen what it does.

import { call, modelPath, patiently, query, uniqueText } from "../api.js";
import { ask, progress } from "../controls.js";
import { html } from "../dom.js";
import { go, modelPlace } from "../places.js";
import { afterNewVersion, beforeNewVersion, differences, readEntry, signature } from "../serving.js";

export const preview = (id, change) => call("POST", modelPath(id, "/policy/preview"), change);

/** `saved` is called once the version is stored. */
export function savePolicy({ id, change, title, remark, saved }) {
  progress.show("Checking…", async () => {
    const [entry, effect] = await Promise.all([readEntry(id.split(":")[0]), preview(id, change)]);
    const signed = signature();
    const lead = html.p(`This makes a new version from ${id}, with the same weights. `, remark);
    if (!(await ask(title, "Save", lead, differences(effect), beforeNewVersion(entry), signed.fields)))
      return;

    const path = modelPath(id, `/policy${query({ ...signed.read(), once: uniqueText() })}`);
    progress.show("Saving…", async () => {
      const card = await patiently(() => call("POST", path, change));
      saved?.();
      go(modelPlace(card.id), afterNewVersion(card.id, card.serving));
    });
  });
}

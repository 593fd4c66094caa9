// Changing the version that stations get.

import { call, modelPath, query, send } from "../api.js";
import { ask, notice, progress } from "../controls.js";
import { html } from "../dom.js";
import { go, modelPlace } from "../places.js";
import { changeList, differences, readEntry, signature } from "../serving.js";

/** Once the user agrees, point production at `version`, or with none remove it. */
export function changeProduction(action, name, version) {
  progress.show("Checking…", async () => {
    const id = `${name}:${version ?? (await readEntry(name)).newest}`;
    const found = await call("GET", modelPath(id, "/changes"));
    const effect = html.p(`Stations that ask for “${name}” get ${id} from their next part on.`);
    const signed = signature();
    if (!(await ask(`${action}?`, "Confirm", effect, differences(found), signed.fields))) return;

    const path = (force) => modelPath(name, `/aliases/production${query({ ...signed.read(), force })}`);
    const write = (force) => (version ? send("PUT", path(force), { version }) : send("DELETE", path(force)));
    if (!(await pastTheGate(write, id))) return notice("", "Nothing was changed.");
    const { serving } = await readEntry(name);
    go(modelPlace(name, "versions"), `Stations that ask for “${name}” now get ${serving}.`);
  });
}

/** Force is used only on changes that the user has `agreed` to, since the live version may move meanwhile. */
async function pastTheGate(write, id, agreed = []) {
  try {
    return await write(false);
  } catch (problem) {
    const { changes } = problem;
    if (!changes?.length) throw problem;
    if (changes.every((text) => agreed.includes(text))) return write(true);
    const lead = html.p(`Beside the live version, ${id} could let bad parts pass:`);
    const yes = await ask("This changes the line", "Go live anyway", lead, changeList(changes));
    return yes && pastTheGate(write, id, changes);
  }
}

// One training, from the upload to its end.

import { call, Problem } from "../api.js";
import { button } from "../controls.js";
import { fill, html } from "../dom.js";

const POLL_MS = 250;
const STATES = { queued: "Waiting for its turn…", running: "Training…" };

/** `ended` gives the new version's id, or null if it was cancelled. */
export function startTraining(body) {
  const bar = html.progress({ "aria-label": "Training" });
  const state = html.span({ role: "status" }, "Sending the file…");
  const cancel = button("Cancel", () => {
    cancel.disabled = true;
    fill(state, "Cancelling…");
  });

  async function follow() {
    let job = await call("POST", "train?wait=false", body);
    while (job.state in STATES) {
      if (!cancel.disabled && state.textContent !== STATES[job.state]) fill(state, STATES[job.state]);
      if (job.progress > 0) bar.value = job.progress;
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      const look = () => call("GET", `jobs/${job.id}`);
      // A job that has just ended refuses to be cancelled, and the user should see how it ended.
      job = await (cancel.disabled ? call("DELETE", `jobs/${job.id}`).catch(look) : look());
    }
    if (job.state === "failed") throw new Problem(job.problem ?? { detail: job.error });
    return job.model;
  }
  return { element: html.div({ class: "progress" }, state, bar, cancel), cancel, ended: follow() };
}

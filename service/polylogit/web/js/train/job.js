// Trainings: starting one, following any to its end, and listing the recent ones.

import { call, patiently, pause, Problem, query } from "../api.js";
import { button, notice, panel } from "../controls.js";
import { fill, html } from "../dom.js";
import { date } from "../format.js";
import { modelPlace } from "../places.js";
import { causeOf } from "../words.js";

const POLL_MS = 250;
const STATES = { queued: "Waiting for its turn…", running: "Training…" };
const LOST = "The service cannot be reached. Still trying…";
const MOST_ENDED = 5;
export const CANCELLED = "The training was cancelled, and no model was stored.";
export const TOO_LATE = "It was too late to cancel. ";

const recentJobs = async () => (await call("GET", "jobs")).jobs;

/** Send a training. If the reply is lost, the job may exist all the same, and is found by `write.once`. */
export async function startJob(body, write) {
  try {
    return await call("POST", `train${query({ ...write, wait: false })}`, body);
  } catch (problem) {
    const started = problem.lost && (await patiently(recentJobs)).find(({ once }) => once === write.once);
    if (!started) throw problem;
    return started;
  }
}

/** A job's progress. `ended` gives the job as it ended, or null once nobody can see it. */
export function following(starting, text) {
  const bar = html.progress({ "aria-label": "Training" });
  const state = html.span({ role: "status" }, text);
  const say = (words) => state.textContent !== words && fill(state, words);
  const cancel = button("Cancel", () => {
    cancel.disabled = true;
    say("Cancelling…");
  });
  const element = html.div({ class: "progress" }, state, bar, cancel);

  async function follow() {
    let job = await starting;
    const look = () => call("GET", `jobs/${job.id}`);
    // A job that has just ended refuses to be cancelled, and the user should see how it ended.
    const next = () => (cancel.disabled ? call("DELETE", `jobs/${job.id}`).catch(look) : look());
    while (job.state in STATES) {
      if (!cancel.disabled) say(STATES[job.state]);
      if (job.progress > 0) bar.value = job.progress;
      await pause(POLL_MS);
      if (!element.isConnected && !cancel.disabled) return null;
      job = await patiently(next, () => {
        say(LOST);
        return element.isConnected;
      });
    }
    return { ...job, tooLate: cancel.disabled && job.state === "succeeded" };
  }
  return { element, cancel, ended: follow() };
}

export const failureOf = (job) => new Problem(job.problem ?? { detail: job.error });

/** The trainings that wait or run, and the latest that have ended, whoever started them. */
export async function jobsPanel() {
  const jobs = (await recentJobs()).filter((job, at) => job.state in STATES || at < MOST_ENDED);
  return jobs.length > 0 && panel("Recent trainings", html.ul({ class: "jobs" }, jobs.map(jobItem)));
}

function jobItem(job) {
  const progress = following(job);
  const status = html.div(progress.element);
  progress.ended.then(
    (ended) => ended && fill(status, outcome(ended)),
    (problem) => fill(status, notice("error", problem.message)),
  );
  return html.li(html.div(html.strong(job.name ?? "A training"), html.small(date(job.created_at))), status);
}

function outcome(job) {
  if (job.state === "cancelled") return CANCELLED;
  if (job.state === "succeeded") {
    return [job.tooLate && TOO_LATE, "Saved as ", html.a({ href: modelPlace(job.model) }, job.model), "."];
  }
  const { message, questions } = failureOf(job);
  const why = questions.length
    ? `${causeOf(questions[0].question)} Drop the file again to settle that.`
    : message;
  return [html.strong({ class: "reject" }, "It failed. "), why];
}

// Comparing versions, and choosing the one in production.

import { all, modelPath, send } from "../api.js";
import { ask, badge, button, hint, notice, outlet, table } from "../controls.js";
import { html } from "../dom.js";
import { bounds, date, figure, percent, UNKNOWN } from "../format.js";
import { go, modelPlace } from "../places.js";

const NAMES = [
  "Version",
  "Parts",
  "Degree",
  "Threshold",
  "Escapes",
  "Overkill",
  "Review",
  "AUC",
  "Production",
];

export async function versionsTab({ name, serving, aliases }) {
  const versions = await all(modelPath(name, "/versions"), "versions");
  const live = versions.find(({ id }) => id === serving);
  const status = outlet();

  /** Once the user agrees, the bare name comes to mean `id`. */
  async function change(action, id, method, body) {
    const effect = `Stations that ask for “${name}” get ${id} from their next part on.`;
    if (!(await ask(`${action}?`, "Confirm", html.p(effect)))) return;
    status.show("Saving…", async () => {
      const write = (query = "") => send(method, modelPath(name, `/aliases/production${query}`), body);
      try {
        await write();
      } catch (problem) {
        if (!problem.changes?.length) throw problem;
        const changes = html.ul(problem.changes.map((text) => html.li(text)));
        const lead = html.p(`Beside the live version, ${id} could let bad parts pass:`);
        if (!(await ask("This changes the line", "Go live anyway", lead, changes))) {
          return notice("", "Nothing was changed.");
        }
        await write("?force=true");
      }
      go(modelPlace(name, "versions"), `Stations that ask for “${name}” now get ${id}.`);
    });
  }

  function promotion({ id, version, error }) {
    if (version === aliases.production) return badge("production");
    if (error) return html.small(error);
    const [text, action] =
      version < live?.version ? ["Roll back", `Roll back to ${id}`] : ["Promote", `Promote ${id}`];
    return button(text, () => change(action, id, "PUT", { version }), { "aria-label": action });
  }

  const follow = "Follow the newest version";
  return [
    aliases.production
      ? html.p(
          `Stations that ask for “${name}” get version ${aliases.production}, whatever is trained later. `,
          button(follow, () => change(follow, versions[0].id, "DELETE"), { class: "plain" }),
        )
      : html.p(
          `Stations that ask for “${name}” get the newest version as soon as it is saved. Promote one to hold them to it.`,
        ),
    status.element,
    html.div(
      { class: "panel" },
      table(
        "versions",
        NAMES,
        versions.map((entry) => [...cells(entry, serving), promotion(entry)]),
      ),
    ),
    hint(
      "Each version’s rates are from its own held-out parts, with 95% bounds. Where bounds overlap, a difference may be chance.",
    ),
  ];
}

function cells({ id, version, aliases, created_at, rows, degree, policy, validation }, serving) {
  const rate = (given) => [percent(given?.value), given && html.small(bounds(given.low, given.high))];
  return [
    [
      html.a({ href: modelPlace(id) }, `Version ${version}`),
      id === serving && badge("live", "accept"),
      aliases.filter((alias) => alias !== "production").map((alias) => badge(alias)),
      created_at && html.small(date(created_at)),
    ],
    rows?.toLocaleString("en") ?? UNKNOWN,
    degree ?? UNKNOWN,
    [
      figure(policy?.threshold),
      policy?.reject_below < policy?.threshold && html.small(`review from ${figure(policy.reject_below)}`),
    ],
    rate(validation?.escape_rate),
    rate(validation?.overkill_rate),
    percent(validation?.review_rate),
    figure(validation?.auc, 3),
  ];
}

// What a new version does to the line: the bare name means it at once, unless one is in production.

import { hint, notice } from "./controls.js";
import { html } from "./dom.js";
import { modelPlace } from "./places.js";

export function beforeNewVersion({ name, serving, aliases }) {
  if (aliases.production) {
    return hint(
      `Stations that ask for “${name}” keep ${serving}, which is in production, until you promote the new version.`,
    );
  }
  const promote = html.a({ href: modelPlace(name, "versions") }, "promote the current version");
  return notice(
    "warning",
    html.span(
      html.strong("The new version goes live at once"),
      ` for stations that ask for “${name}”, because none is in production, unless it drops a limit or reads the scores differently. To prevent that, first `,
      promote,
      ".",
    ),
  );
}

export function afterNewVersion({ id, name, serving }) {
  const effect =
    serving === id ? "now get this version" : `still get ${serving}; promote this one under Versions`;
  return `Saved as ${id}. Stations that ask for “${name}” ${effect}.`;
}

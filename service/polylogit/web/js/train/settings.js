// A training's name and settings, and what it will mean for the stations.

import { call, modelPath } from "../api.js";
import { field, hint, notice } from "../controls.js";
import { fill, html } from "../dom.js";
import { listing } from "../format.js";
import { beforeNewVersion, differ, onModels, signature } from "../serving.js";

const NAME = /^[a-z0-9][a-z0-9_-]{0,63}$/;
const RULE = "A name needs a letter from a to z or a digit.";

/** The nearest name that the service takes: “Prüfung 7” becomes “prufung-7”. */
function nameFrom(text) {
  const lower = text.trim().toLowerCase();
  if (NAME.test(lower)) return lower;
  const unaccented = lower.replaceAll("ß", "ss").normalize("NFKD").replace(/\p{M}/gu, "");
  return (unaccented.match(/[a-z0-9][a-z0-9_]*/g) ?? []).join("-").slice(0, 64);
}

/** A retrain reads the file as the live version did, so `reread` is called when that is another one. */
export function settingsFields(models, givenName, reread) {
  const [spelling, effect] = [html.div({ class: "stack" }), html.div({ class: "stack" })];
  const name = html.input({ value: givenName, required: true, autocapitalize: "off", oninput: tell });
  const numbers = {
    select: html.input({ type: "number", min: 1, placeholder: "all" }),
    degree: html.input({ type: "number", min: 1, max: 12, placeholder: "auto" }),
    lambda: html.input({ type: "number", min: 0, step: "any", placeholder: "auto" }),
  };
  const signed = signature();
  const entry = () => models.find((model) => model.name === nameFrom(name.value));
  let [suggested, retrained, departures] = ["", entry()?.serving, []];

  function tell() {
    const stored = nameFrom(name.value);
    name.setCustomValidity(stored ? "" : RULE);
    fill(spelling, stored !== name.value && hint(stored ? `Stations will ask for it as “${stored}”.` : RULE));
    if (entry()?.serving !== retrained) {
      retrained = entry()?.serving;
      reread();
    }
    const but = departures.length ? ", except as follows" : "";
    fill(
      effect,
      entry() &&
        hint(
          `This adds a version to “${stored}”, with the policy, label and column roles of ${retrained}${but}.`,
        ),
      departures.map((text) => notice("warning", text)),
      entry() && beforeNewVersion(entry()),
    );
  }

  return {
    fields: [
      html.div(
        { class: "fields" },
        field("Model name", name),
        field("Most tests to use", numbers.select),
        field("Degree", numbers.degree),
        field("Lambda", numbers.lambda),
      ),
      spelling,
      hint(
        "Left on auto, degree (how far the boundary may bend) and lambda (how firmly it is smoothed) are chosen for you.",
      ),
      signed.fields,
      effect,
    ],
    read: () => ({
      name: nameFrom(name.value),
      ...Object.fromEntries(Object.entries(numbers).map(([option, { value }]) => [option, value])),
    }),
    signed: signed.read,
    entry,
    watch: (element) =>
      onModels(element, (fresh) => {
        if (!differ(fresh, models)) return;
        models = fresh;
        tell();
      }),
    depart(texts) {
      departures = texts;
      tell();
    },
    suggest(file) {
      if (name.value === suggested)
        name.value = suggested = nameFrom(file.name.replace(/(\.[a-z]\w*)+$/i, ""));
      retrained = entry()?.serving;
    },
  };
}

/** The policy to train with, and in sentences how that and these columns depart from the live version. */
export async function departuresOf(entry, columns, { policy, optional }) {
  const live = entry && (await call("GET", modelPath(entry.name)));
  const texts = [];
  if (policy?.missing === "impute" && live?.policy.missing !== "impute") {
    texts.push(
      "Stations will fill a missing score with its median, so they can accept a part that lacks one.",
    );
  }
  if (optional?.length) texts.push(`Stations can accept a part that lacks ${listing(optional)}.`);
  const used = columns.filter(({ role }) => role === "score" || role === "category");
  const names = new Set(used.map(({ name }) => name));
  const unused = new Set(columns.map(({ name }) => name).filter((name) => !names.has(name)));
  const lost = live?.features.filter((name) => unused.has(name)) ?? [];
  if (lost.length) texts.push(`It no longer reads or checks ${listing(lost)}, and has no hard limit there.`);
  const limits = Object.entries(live?.policy.limits ?? {});
  const kept = limits.filter(([name]) => !unused.has(name));
  return {
    texts,
    policy: kept.length < limits.length ? { ...policy, limits: Object.fromEntries(kept) } : policy,
  };
}

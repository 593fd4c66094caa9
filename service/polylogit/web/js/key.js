// The API key. It is kept until the tab closes, and travels only in a header.

import { ask, field, notice } from "./controls.js";
import { html } from "./dom.js";

const ITEM = "polylogit-key";
const forget = document.getElementById("forget");
let asking = null;

export const storedKey = () => sessionStorage.getItem(ITEM);

/** Whether the user gave a key. Requests that are refused together share one dialog. */
export function askForKey(refusal) {
  asking ??= dialog(refusal).finally(() => (asking = null));
  return asking;
}

async function dialog(refusal) {
  const input = html.input({ type: "password", required: true, pattern: "[ -~]+", autocomplete: "off" });
  const given = await ask(
    "This service needs its key",
    "Continue",
    html.p(
      "Run ",
      html.code("polylogit key"),
      " on the service’s machine to see it. It is kept until this tab closes.",
    ),
    refusal && notice("error", refusal),
    field("API key", input),
  );
  if (given) sessionStorage.setItem(ITEM, input.value.trim());
  else sessionStorage.removeItem(ITEM);
  forget.hidden = !given;
  return given;
}

forget.hidden = !storedKey();
forget.addEventListener("click", () => {
  sessionStorage.clear(); // Scores and decided files go with the key.
  location.reload();
});

// Numbers and dates as the page shows them.

export const UNKNOWN = "–";

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const figure = (number, digits = 4) =>
  number == null ? UNKNOWN : `${Number(number.toPrecision(digits))}`;

/** A threshold keeps its digits, however close to 1 it is. */
export const threshold = (number) => figure(number, number < 1 ? 4 + Math.floor(-Math.log10(1 - number)) : 1);

export const whole = (number) => number?.toLocaleString("en") ?? UNKNOWN;

export const measure = (number, unit, digits = 6) => [figure(number, digits), unit].filter(Boolean).join(" ");

/** Either end may be open. */
export function range([low, high], unit, digits) {
  if (high == null) return `at least ${measure(low, unit, digits)}`;
  return `${low == null ? "at most" : `${measure(low, null, digits)} to`} ${measure(high, unit, digits)}`;
}

export function listing(items, most = 10) {
  const more = items.length - most;
  return items.slice(0, most).join(", ") + (more > 0 ? ` and ${whole(more)} more` : "");
}

/** A typed number, or null for none. Anything else is an error that says how to write it. */
export function typedNumber(name, typed) {
  const text = typed.trim().replace("−", "-");
  if (!text) return null;
  if (/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text) && Number.isFinite(Number(text)))
    return Number(text);
  const advice = text.includes(",")
    ? "Use a point for decimals, as in 1.81, and nothing between thousands."
    : "Write it as 0.25 or 2.5e-7, without a unit.";
  throw new RangeError(`${name} is “${text}”, which is not a plain number. ${advice}`);
}

export const signed = (number) => `${number < 0 ? "−" : "+"}${Math.abs(number).toFixed(2)}`;

/** Rounding never turns a small risk into none. */
export function percent(share) {
  if (share == null) return UNKNOWN;
  if (share > 0.999 && share < 1) return ">99.9%";
  if (share > 0 && share < 0.00001) return "<0.001%";
  return `${share < 0.01 || share === 1 ? figure(100 * share, 2) : (100 * share).toFixed(1)}%`;
}

export const bounds = (low, high) => `${percent(low)} to ${percent(high)}`;

export const date = (text) =>
  new Date(text).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

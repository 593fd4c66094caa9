// Numbers and dates as the page shows them.

export const UNKNOWN = "–";

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const figure = (number, digits = 4) =>
  number == null ? UNKNOWN : `${Number(number.toPrecision(digits))}`;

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

// Charts whose marks stretch to any width, while their text keeps its size.

import { html, svg } from "./dom.js";
import { figure } from "./format.js";

const MOST_TICKS = 4;

/** Round numbers within a range. */
function roundTicks(low, high) {
  const rough = (high - low) / MOST_TICKS;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 2.5, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, at) => (first + at) * step);
}

export const axis = (
  title,
  low,
  high,
  text = (value) => figure(value, 7),
  ticks = roundTicks(low, high),
) => ({
  title,
  ticks,
  text,
  place: (value) => (100 * (value - low)) / (high - low),
});

export const shareAxis = (title, high = 1) => axis(title, 0, high, (share) => `${figure(100 * share, 3)}%`);

/** `draw` gets the pens, which take values on the two axes, and returns the marks. */
export function chart(label, across, up, draw) {
  const [x, y] = [across.place, (value) => 100 - up.place(value)];
  const pens = {
    line: (points, kind = "") =>
      svg.polyline({ class: `line ${kind}`, points: points.map(([a, b]) => [x(a), y(b)]).join(" ") }),
    dot: (a, b, kind = "") => svg.path({ class: `dot ${kind}`, d: `M${x(a)} ${y(b)}h0.001` }),
    box: ([left, right], [bottom, top], kind) =>
      svg.rect({ class: kind, x: x(left), y: y(top), width: x(right) - x(left), height: y(bottom) - y(top) }),
  };
  const grid = svg.path({ class: "grid", d: up.ticks.map((tick) => `M0 ${y(tick)}H100`).join("") });
  return html.div(
    { class: "chart" },
    html.small(up.title),
    svg.svg(
      { role: "img", "aria-label": label },
      svg.svg({ viewBox: "0 0 100 100", preserveAspectRatio: "none" }, grid, draw(pens)),
      across.ticks.map((tick) => svg.text({ x: `${x(tick)}%`, y: "100%", dy: 18 }, across.text(tick))),
      up.ticks.map((tick) => svg.text({ class: "end", x: -7, y: `${y(tick)}%`, dy: 4 }, up.text(tick))),
    ),
    html.small(across.title),
  );
}

/** Pairs of a colour's class and its meaning. */
export const legend = (keys) =>
  html.p(
    { class: "legend" },
    keys.map(([kind, text]) => html.small({ class: kind }, text)),
  );

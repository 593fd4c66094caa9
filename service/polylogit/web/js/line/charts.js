// The line over time.

import { axis, chart, legend, shareAxis } from "../chart.js";
import { html } from "../dom.js";
import { listing } from "../format.js";

const TICKS = [0.12, 0.5, 0.88];
const WEEK_MS = 7 * 86_400_000;

export const siteName = (site) => (site === null ? "No site" : `Site ${site}`);

/** Older periods hold more parts. Each is drawn as wide as the next, so that the latest show best. */
function timeline(periods) {
  const times = periods.map(({ start }) => new Date(start));
  const [hours, days] = [
    { hour: "2-digit", minute: "2-digit" },
    { day: "numeric", month: "short" },
  ];
  const oneDay = times[0].toDateString() === times.at(-1).toDateString();
  const style = oneDay ? hours : times.at(-1) - times[0] < WEEK_MS ? { weekday: "short", ...hours } : days;
  const text = (place) => times[Math.floor(place)].toLocaleString("en-GB", style);
  const ticks = [...new Set(TICKS.map((share) => Math.floor(share * periods.length) + 0.5))];
  return axis("Time (compressed to the left)", 0, periods.length, text, ticks);
}

export function decisionsChart({ periods }) {
  const tops = periods.map(({ parts, accept }) => (parts ? 1 - accept / parts : 0));
  const bars = (pen) =>
    periods.map(({ parts, reject }, at) => {
      const [ends, rejected] = [[at + 0.08, at + 0.92], parts ? reject / parts : 0];
      return [
        pen.box(ends, [0, rejected], "reject"),
        pen.box(ends, [rejected, Math.max(rejected, tops[at])], "review"),
      ];
    });
  const up = shareAxis("Parts that were not accepted", Math.min(1, 1.15 * Math.max(...tops) || 0.01));
  return [
    chart("The share of parts rejected and sent to review, over time", timeline(periods), up, bars),
    legend([
      ["reject", "Rejected"],
      ["review", "For review"],
    ]),
  ];
}

export function scoreChart({ feature, unit, mean, deviation, series }, { periods, sites, alarms }) {
  const own = alarms.filter((alarm) => alarm.feature === feature);
  const alarmed = sites.map(({ site }) => own.some((alarm) => alarm.site === null || alarm.site === site));
  const values = [mean - deviation, mean + deviation, ...series.flat().filter((value) => value !== null)];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const margin = (high - low || Math.abs(high) || 1) / 10;
  const all = [0, periods.length];

  function marks(pen) {
    const line = (means, site) => {
      const points = means.flatMap((value, at) => (value === null ? [] : [[at + 0.5, value]]));
      const kind = alarmed[site] ? "reject" : "quiet";
      return points.length === 1 ? pen.dot(...points[0], kind) : pen.line(points, kind);
    };
    return [
      pen.box(all, [mean - deviation, mean + deviation], "wash accept"),
      pen.line(
        all.map((end) => [end, mean]),
        "usual",
      ),
      series.map(line),
    ];
  }
  const key = (kind, wanted) => [
    kind,
    listing(
      sites.filter((_, at) => alarmed[at] === wanted).map(({ site }) => siteName(site)),
      4,
    ),
  ];
  const up = axis(unit ? `Mean, in ${unit}` : "Mean", low - margin, high + margin);
  return html.div(
    html.h3(feature),
    chart(`The mean of ${feature} on each site, over time`, timeline(periods), up, marks),
    legend([key("reject", true), key("quiet", false)].filter(([, text]) => text)),
  );
}

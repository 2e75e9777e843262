// The reports' charts. Each stands above a table with the same figures.

import { number, percent } from "../lib/format.js";
import { html } from "../lib/preact.js";
import { axis, BLUE, GREY, hover, INK, ORANGE, Plot, plain, ticks, whiskers } from "./plot.js";

const DOTTED = { mode: "lines", line: { color: GREY, dash: "dot", width: 1.5 }, hoverinfo: "skip" };
const CURRENT = { mode: "markers+text", marker: { color: INK, symbol: "diamond", size: 11 }, cliponaxis: false };

export function CalibrationChart({ bins, titles }) {
  const [x, y] = [bins.map((bin) => bin.predicted), bins.map((bin) => bin.observed)];
  const ends = [Math.min(...x, ...y), Math.max(...x, ...y)];
  const texts = bins.map(
    (bin) => `Predicted ${number(bin.predicted)}, observed ${number(bin.observed)}, ${bin.rows} rows`,
  );
  const traces = [
    { ...DOTTED, x: ends, y: ends },
    { x, y, mode: "lines+markers", line: { color: BLUE }, ...hover(texts) },
  ];
  const layout = { xaxis: axis(titles[0], { nticks: 5 }), yaxis: axis(titles[1]) };
  return html`<${Plot} label="Calibration. ${texts.join(". ")}" height=${300} traces=${traces} layout=${layout} />`;
}

/** One figure along the favourable rate. A click picks that point's threshold. */
export function ThresholdChart({ cutoffs, title, figureOf, isShare, chosen, onPick }) {
  const write = isShare ? percent : number;
  const points = (own) => ({
    x: own.map((cutoff) => cutoff.approval_rate),
    y: own.map(figureOf),
    customdata: own.map((cutoff) => cutoff.threshold),
    ...hover(
      own.map(
        (cutoff) =>
          `Threshold ${cutoff.threshold}: ${percent(cutoff.approval_rate)} favourable, ${write(figureOf(cutoff))}`,
      ),
    ),
  });
  const traces = [
    { ...points(cutoffs), mode: "lines+markers", line: { color: BLUE }, marker: { size: 4 } },
    { ...points(cutoffs.filter((cutoff) => cutoff.is_current)), ...CURRENT, text: "Now", textposition: "top left" },
  ];
  const line = { type: "line", x0: chosen, x1: chosen, yref: "paper", y0: 0, y1: 1, line: { color: ORANGE, width: 2 } };
  const layout = {
    xaxis: axis("Favourable rate", { tickformat: ".0%", range: [0, 1.02] }),
    yaxis: axis("", isShare ? { tickformat: ".0%", rangemode: "tozero" } : {}),
    shapes: chosen == null ? [] : [line],
  };
  return html`
    <div>
      <p class="axis-title">${title}</p>
      <${Plot} label="${title}, by favourable rate" height=${250} traces=${traces} layout=${layout} onPick=${onPick} />
    </div>
  `;
}

/** The side of each point on which its label is clear of the earlier ones', or undefined if neither is. */
function labelSides(points) {
  const span = (values) => Math.max(...values) - Math.min(...values) || 1;
  const across = span(points.flatMap((point) => point.ratio_interval ?? [point.ratio]));
  const up = span(points.map((point) => point.accuracy));
  const taken = [];
  return points.map(({ ratio, accuracy }) => {
    const placeOf = (side) => [ratio / across, accuracy / up + (side === "top" ? 0.06 : -0.06)];
    const isClear = ([x, y]) => taken.every((other) => Math.abs(x - other[0]) > 0.1 || Math.abs(y - other[1]) > 0.07);
    const side = ["top", "bottom"].find((each) => isClear(placeOf(each)));
    if (side) taken.push(placeOf(side));
    return side;
  });
}

/** A click picks that point's index in the frontier. */
export function FrontierChart({ report, names, onPick }) {
  const points = (own) => {
    const [x, y] = [own.map((point) => point.ratio), own.map((point) => point.accuracy)];
    return {
      x,
      y,
      error_x: whiskers(
        x,
        own.map((point) => point.ratio_interval),
      ),
      textposition: "top center",
    };
  };
  const indices = report.frontier.map((_, index) => index);
  const sides = labelSides([report.current, ...report.frontier]).slice(1);
  const traces = [
    { ...points([report.current]), ...CURRENT, text: "Now", hoverinfo: "skip" },
    {
      ...points(report.frontier),
      mode: "markers+text",
      marker: { color: BLUE, size: 11 },
      cliponaxis: false,
      text: indices.map((index) => (sides[index] ? String(index + 1) : "")),
      textposition: sides.map((side) => `${side ?? "top"} center`),
      customdata: indices,
      ...hover(names.map((name, index) => `${index + 1}. ${plain(name)}`)),
    },
  ];
  const layout = {
    xaxis: axis("Ratio of favourable rates"),
    yaxis: axis(report.metric_name),
    margin: { t: 24, r: 16, b: 8, l: 8 },
  };
  return html`
    <${Plot}
      label="Accuracy against the ratio of favourable rates"
      height=${320}
      traces=${traces}
      layout=${layout}
      onPick=${onPick}
    />
  `;
}

/** One metric by month, with its intervals. Months that raised an alarm are crosses. */
export function MonthlyChart({ periods, metric, title, reference }) {
  const monthOf = ({ period }) => 12 * Number(period.slice(0, 4)) + Number(period.slice(5));
  const [x, y] = [periods.map(monthOf), periods.map((period) => period.metrics[metric] ?? null)];
  const hasAlarm = periods.map((period) => period.alarms.length > 0);
  const traces = [
    reference != null && { ...DOTTED, x: [x[0] - 0.5, x.at(-1) + 0.5], y: [reference, reference] },
    {
      x,
      y,
      mode: "lines+markers",
      line: { color: BLUE },
      marker: {
        size: 10,
        color: hasAlarm.map((is) => (is ? ORANGE : BLUE)),
        symbol: hasAlarm.map((is) => (is ? "x" : "circle")),
      },
      error_y: whiskers(
        y,
        periods.map((period) => period.intervals[metric]),
      ),
      ...hover(periods.map((period, index) => `${period.period}: ${number(y[index])}`)),
    },
  ];
  const labelled = periods.filter((_, index) => index % Math.ceil(periods.length / 14) === 0);
  const months = ticks(
    labelled.map(monthOf),
    labelled.map((period) => period.period),
  );
  const layout = { xaxis: axis("", months), yaxis: axis(title) };
  return html`<${Plot} label="${title} by month" height=${280} traces=${traces.filter(Boolean)} layout=${layout} />`;
}

const LEGEND = { showlegend: true, legend: { orientation: "h", y: 1, yanchor: "bottom" } };
const STYLES = [{ color: BLUE }, { color: ORANGE, dash: "dash" }, { color: INK, dash: "dot" }];

/** Up to three named lines over the same `x`. */
function namedLines(x, series) {
  return series.map(([name, y], place) => ({
    x,
    y,
    name: plain(name),
    mode: "lines+markers",
    line: STYLES[place],
    marker: { size: 5 },
    ...hover(y.map((value) => `${plain(name)}: ${number(value)}`)),
  }));
}

/** Acting on everyone soon does far more harm than good, so the axis stops a little below zero. */
export function NetBenefitChart({ points }) {
  const column = (key) => points.map((point) => point[key]);
  const traces = namedLines(column("threshold"), [
    ["Acting on those flagged", column("model")],
    ["Acting on everyone", column("everyone")],
  ]);
  const top = Math.max(0.001, ...column("model"), ...column("everyone"));
  const layout = {
    ...LEGEND,
    xaxis: axis("Act from a risk of", { tickformat: ".0%" }),
    yaxis: axis("Net benefit", { range: [Math.min(-0.15 * top, ...column("model")), 1.05 * top] }),
  };
  return html`<${Plot} label="Net benefit, by the risk at which to act" height=${300} traces=${traces} layout=${layout} />`;
}

export function DoubleLiftChart({ lift: { bins, column: incumbent } }) {
  const column = (key) => bins.map((bin) => bin[key]);
  const x = bins.map((_, place) => place + 1);
  const traces = namedLines(x, [
    ["This version", column("model")],
    [incumbent, column("incumbent")],
    ["Actual", column("actual")],
  ]);
  const ratios = bins.map((bin) => bin.ratio.toFixed(2));
  const layout = { ...LEGEND, xaxis: axis(`This version over ${incumbent}`, ticks(x, ratios)), yaxis: axis("") };
  return html`<${Plot} label="Double lift" height=${320} traces=${traces} layout=${layout} />`;
}
